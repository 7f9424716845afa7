import math
import pickle
from concurrent.futures import ThreadPoolExecutor

import pytest

from dat_integrations.judges import CrossEncoderJudge
from dat_integrations.judges.local_model import ENGLISH_EMBEDDER, ENGLISH_JUDGE

QUERY = "What is the capital of France?"
PASSAGES = ["Paris is the capital of France.", "France borders Spain.", "Cats purr.", ""]


@pytest.fixture(scope="module")
def judge():
    return CrossEncoderJudge()


@pytest.fixture(scope="module")
def plain():
    from sentence_transformers import CrossEncoder

    return CrossEncoder(ENGLISH_JUDGE)


def test_a_model_from_a_folder_grades_five_times_the_sigmoid_of_its_logit(plain, tmp_path):
    plain.save_pretrained(str(tmp_path))
    logits = plain.predict([(QUERY, passage) for passage in PASSAGES])
    expected = [5 / (1 + math.exp(-logit)) for logit in logits]
    grades = CrossEncoderJudge(tmp_path, int8=False).grade(QUERY, PASSAGES)
    assert grades == pytest.approx(expected, rel=1e-3)


def test_8_bit_arithmetic_barely_moves_a_logit(judge, plain):
    logits = [math.log(grade / (5 - grade)) for grade in judge.grade(QUERY, PASSAGES)]
    assert logits == pytest.approx(plain.predict([(QUERY, p) for p in PASSAGES]), abs=0.25)


def test_a_grade_depends_neither_on_other_passages_nor_on_other_threads(judge):
    with ThreadPoolExecutor(4) as pool:
        alone = list(pool.map(lambda passage: judge.grade(QUERY, [passage])[0], PASSAGES))
    assert alone == pytest.approx(judge.grade(QUERY, PASSAGES), rel=1e-4)


@pytest.mark.parametrize("repeats", [90, 5000])
def test_an_answer_beyond_the_models_window_is_found(judge, repeats):
    filler = "The garden needs water in the summer. " * repeats
    without, answered = judge.grade(QUERY, [filler, filler + PASSAGES[0]])
    assert without < 0.5
    assert answered > 10 * without


def test_any_text_can_be_graded(judge):
    damaged = judge.grade("capital \ud800 " * 9000, ["Cats \udfff purr."])
    assert damaged == judge.grade("capital ? " * 200, ["Cats ? purr."])
    assert judge.grade(QUERY, []) == []


def test_a_copy_carries_no_model_and_keeps_its_key(judge):
    judge.load()
    pickled = pickle.dumps(judge)
    assert len(pickled) < 1000
    assert pickle.loads(pickled).key == judge.key != CrossEncoderJudge(int8=False).key


def test_an_embedding_model_is_refused_rather_than_given_a_random_head():
    with pytest.raises(ValueError, match="is not a cross-encoder"):
        CrossEncoderJudge(ENGLISH_EMBEDDER).load()

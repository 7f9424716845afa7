import json
import random

import pytest

from dat_integrations.judges.excerpt import excerpt
from tests import needs

FILLER = "The harbour was busy and the weather stayed mild all season. "


def test_a_passage_that_fits_is_untouched():
    assert excerpt("anything", " Short.\n", 8) == " Short.\n"


@pytest.mark.parametrize("before", [0, 1, 70, 200])
@pytest.mark.parametrize(
    ("query", "filler", "answer"),
    [
        ("Who built the harbour lighthouse?", FILLER, "A mason built the lighthouse in 1823. "),
        ("燈塔是誰建造的？", "港口整個季節都很繁忙，天氣一直很溫和。", "燈塔由一位石匠建造。"),
        ("ERR-4021", "status=ok;", "ERR-4021=disk-full;"),
    ],
    ids=["English", "Chinese", "no spaces"],
)
def test_the_answer_is_kept_wherever_it_stands(query, filler, answer, before):
    assert answer.strip() in excerpt(query, filler * before + answer + filler * (200 - before), 300)


def test_a_rare_term_outweighs_repeats_of_a_common_one():
    passage = "harbour " * 300 + FILLER * 50 + "The lighthouse is red. " + FILLER * 50
    assert "lighthouse" in excerpt("harbour lighthouse", passage, 200)


def test_with_nothing_in_common_the_opening_is_kept():
    assert excerpt("zebra", FILLER * 50, 100) == (FILLER * 2)[:98] + "…"


def test_an_excerpt_is_one_stretch_of_the_passage_within_the_limit():
    rng = random.Random(0)
    words = ["cat", "dog. ", " ", "\n", "燈塔", "。", "x" * 90, "\ud800", "é"]
    for _ in range(500):
        passage, limit = "".join(rng.choices(words, k=rng.randint(0, 200))), rng.randint(0, 400)
        kept = excerpt(" ".join(rng.sample(words, 2)), passage, limit)
        assert min(len(passage), limit - 2) <= len(kept) <= limit
        assert kept.strip("…") in passage


@pytest.mark.parametrize(
    ("name", "limit"), [("squad/dev-v1.1.json", 2000), ("drcd/DRCD_dev.json", 600)]
)
def test_real_answers_survive_in_passages_many_times_too_long(name, limit):
    rng, kept = random.Random(0), 0
    articles = json.loads(needs.data(name).read_text(encoding="utf-8"))["data"]
    articles = [article["paragraphs"][:15] for article in articles if article["paragraphs"][8:]]
    for paragraphs in rng.choices(articles, k=100):
        question = rng.choice([one for paragraph in paragraphs for one in paragraph["qas"]])
        passage = "\n".join(paragraph["context"] for paragraph in paragraphs)
        kept += question["answers"][0]["text"] in excerpt(question["question"], passage, limit)
    assert kept >= 85

import json
import random

import pytest

from dat_integrations.core.errors import InputError
from dat_integrations.tuning.readers.datasets import read_dataset, sample
from tests import needs

HEADER = "query-id\tcorpus-id\tscore\n"


@pytest.fixture
def beir(tmp_path):
    (tmp_path / "qrels").mkdir()
    (tmp_path / "corpus.jsonl").write_text('{"_id": "a", "text": "A"}\n{"_id": "b", "text": "B"}\n')
    queries = [{"_id": 2, "text": "two"}, {"_id": "1", "text": "one"}, {"_id": "3", "text": "no"}]
    (tmp_path / "queries.jsonl").write_text("\n".join(map(json.dumps, queries)))
    (tmp_path / "qrels" / "test.tsv").write_text(HEADER + "1\ta\t2\n1\tb\t1\n2\tb\t0\n")
    return tmp_path


def test_a_beir_folder_gives_graded_labels_in_the_order_of_its_queries(beir):
    dataset = read_dataset(beir)
    assert dataset.queries == [("2", "two", {"b": 0}), ("1", "one", {"a": 2, "b": 1})]
    assert ([passage.id for passage in dataset.passages], dataset.unlabelled) == (["a", "b"], 1)


def test_the_split_is_the_named_one_or_test_or_dev_or_the_only_one(beir):
    def texts(split=None):
        return [query.text for query in read_dataset(beir, split).queries]

    qrels = beir / "qrels"
    (qrels / "Dev.tsv").write_text(HEADER + "3\ta\t1\n")
    (qrels / "train.tsv").write_text(HEADER + "1\ta\t1\n")
    assert (texts(), texts("train")) == (["two", "one"], ["one"])
    (qrels / "test.tsv").rename(qrels / "mine.tsv")
    assert texts() == ["no"]
    (qrels / "Dev.tsv").unlink()
    with pytest.raises(InputError, match="choose with --split from mine, train"):
        texts()
    (qrels / "mine.tsv").unlink()
    assert texts() == ["one"]


def test_labels_for_ids_that_the_set_lacks_give_a_warning(beir, caplog):
    (beir / "qrels" / "test.tsv").write_text(HEADER + "1\ta\t1\n1\tgone\t1\n9\ta\t1\n")
    assert read_dataset(beir).queries == [("1", "one", {"a": 1, "gone": 1})]
    assert "queries.jsonl lacks 1 of the 2 labelled queries, such as '9'" in caplog.text
    assert "corpus.jsonl lacks 1 of the 2 labelled documents, such as 'gone'" in caplog.text


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("qrels/test.tsv", HEADER + "1\tx\t1\n", "none of the labelled documents, such as 'x'"),
        ("qrels/test.tsv", HEADER + "q1\ta\t1\n", "none of the labelled queries, such as 'q1'"),
        ("queries.jsonl", '\n{"text": "one"}', 'line 2: a query needs an "_id"'),
        ("queries.jsonl", '{"_id": 1, "text": null}', 'line 1: a query needs its "text"'),
        ("queries.jsonl", '{"_id": 1, "text": "a"}\n{"_id": "1", "text": "b"}', "line 2: the id"),
        ("queries.jsonl", None, "there is no queries.jsonl here"),
        ("qrels/test.tsv", None, "the folder is empty"),
    ],
)
def test_a_broken_folder_is_refused_with_the_cause(beir, name, content, message):
    (beir / name).unlink()
    if content is not None:
        (beir / name).write_text(content)
    with pytest.raises(InputError, match=message):
        read_dataset(beir)


def test_a_squad_question_without_an_answer_is_unlabelled(tmp_path):
    qas = [{"id": "x", "question": "Who?"}, {"id": "y", "question": "No?", "is_impossible": True}]
    data = [{"title": "T", "paragraphs": [{"context": "Text.", "qas": qas}]}]
    (tmp_path / "set.json").write_text(json.dumps({"data": data}))
    dataset = read_dataset(tmp_path / "set.json")
    assert (dataset.queries, dataset.unlabelled) == ([("x", "Who?", {"T#1": 1})], 1)


def test_scifact_has_its_published_size():
    dataset = read_dataset(needs.data("scifact"))
    labels = sum(len(query.gains) for query in dataset.queries)
    assert (len(dataset.passages), len(dataset.queries), labels) == (5183, 300, 339)


def test_a_draw_is_the_start_of_one_seeded_shuffle():
    shuffled = list(range(100))
    random.Random(7).shuffle(shuffled)
    assert [sample(range(100), limit, 7) for limit in (5, 500)] == [shuffled[:5], shuffled]
    assert sample(range(100), None, 7) == list(range(100))

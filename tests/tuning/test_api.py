import subprocess
import sys
import zlib

import numpy as np
import pytest

from dat_integrations import Hit, tuning
from dat_integrations.core.errors import InputError
from dat_integrations.tuning import evaluate, tune, tune_without_labels
from tests.loopback import LoopbackServer, passages_in, query_in
from tests.tuning.scenes import Judge, labelled, prose, scene

CHUNKS = [
    ("cats", "The cat sleeps on the windowsill."),
    ("cats", "The cat hunts at night."),
    ("dogs", "A dog barks at the postman."),
    ("disks", "ERR-4021 means the disk is full."),
]
# By meaning the first is about cats, but its only keyword is in the dog's passage.
LABELS = {"feline kitten postman": "cats", "ERR-4021": "disks", "cat": ["cats"]}


def embed(text):
    vector = [0.01] * 512
    for word in text.lower().replace("feline", "cat").replace("kitten", "cat").split():
        vector[zlib.crc32(word.strip(".").encode()) % 512] += 1
    return vector


def langchain(url):
    from langchain_core.documents import Document
    from langchain_core.embeddings import Embeddings
    from langchain_openai import ChatOpenAI

    from dat_integrations.langchain import DATRetriever

    class Words(Embeddings):
        def embed_documents(self, texts):
            return list(map(embed, texts))

        def embed_query(self, text):
            return embed(text)

    documents = [Document(text, metadata={"source": source}) for source, text in CHUNKS]
    model = ChatOpenAI(model="tiny-judge", base_url=url, api_key="sk-not-a-real-key")
    retriever = DATRetriever.from_documents(documents, Words(), judge=model)
    return retriever, retriever.sparse


def llama_index(url):
    from llama_index.core import Document, VectorStoreIndex
    from llama_index.core.embeddings import MockEmbedding
    from llama_index.core.schema import NodeRelationship, TextNode
    from llama_index.llms.openai import OpenAI

    from dat_integrations.llama_index import DATRetriever

    class Words(MockEmbedding):
        def _get_text_embedding(self, text):
            return embed(text)

        _get_query_embedding = _get_text_embedding

    def node(source, text):
        parent = Document(id_=source).as_related_node_info()
        return TextNode(text=text, relationships={NodeRelationship.SOURCE: parent})

    index = VectorStoreIndex([node(*chunk) for chunk in CHUNKS], embed_model=Words(512))
    llm = OpenAI(model="gpt-4o-mini", api_base=url, api_key="sk-not-a-real-key")
    retriever = DATRetriever.from_index(index, judge=llm)
    return retriever, retriever.sparse


@pytest.fixture(params=[langchain, llama_index])
def framework(request, tmp_path, monkeypatch):
    def reply(prompt):
        word = "cat" if "feline" in query_in(prompt) else query_in(prompt)
        return " ".join("5" if word in text else "0" for text in passages_in(prompt))

    monkeypatch.setenv("DAT_CACHE_DIR", str(tmp_path))
    with LoopbackServer(reply) as server:
        yield *request.param(server.url), server


def test_a_frameworks_retriever_is_tuned_without_its_judge_and_chunks_count_once(framework):
    retriever, _, server = framework
    report = tune(retriever, LABELS, metric="ndcg@10")
    assert report.curve[0][1] == pytest.approx((2 + 1 / np.log2(3)) / 3)
    assert (report.best_value, report.curve[-1][1], server.count) == (1, 1, 0)
    assert report.best_alpha > 0.5


def test_a_frameworks_retriever_is_evaluated_beside_todays(framework):
    retriever, keywords, server = framework
    report = evaluate(retriever, LABELS, baseline=keywords)
    assert report.methods["baseline"]["ndcg@10"] == pytest.approx(2 / 3)
    assert report.methods["dat"]["ndcg@10"] == 1
    assert report.methods["dat"]["tokens"] == {
        "input": 120 * server.count,
        "output": 3 * server.count,
    }
    paid = server.count
    evaluate(retriever, LABELS)
    assert server.count == paid


def test_a_frameworks_retriever_is_tuned_without_labels_by_a_named_judge(framework):
    report = tune_without_labels(framework[0], list(LABELS))
    assert report.best_alpha > 0.5
    assert "tiny-judge" in prose(report) or "gpt-4o-mini" in prose(report)
    assert "sk-not" not in prose(report)


def test_a_label_may_be_a_passages_text(framework):
    assert tune(framework[0], {"ERR-4021": CHUNKS[3][1]}).best_value == 1


def test_labels_that_name_no_hit_are_an_error_that_shows_both_namings(framework):
    with pytest.raises(
        InputError, match=r"A label reads 'disks\.md', while a hit goes by.*'disks'"
    ):
        evaluate(framework[0], {"ERR-4021": "disks.md"})
    assert framework[2].count == 0


def test_a_document_as_a_label_is_refused_and_not_read_as_a_list(framework):
    retriever, keywords, _ = framework
    (hit,) = retriever._ask_other(keywords, "ERR-4021")
    with pytest.raises(TypeError, match="name a document by its id or its text"):
        tune(retriever, {"ERR-4021": hit})


@pytest.mark.parametrize(
    "queries",
    [
        {"dense_right 1": "good"},
        {"dense_right 1": ["good", "good"]},
        {"dense_right 1": {"good"}},
        {"dense_right 1": {"good": np.int64(2), "bad": 0, "x": -1}},
        {"dense_right 1": np.array(["good"])},
        [("dense_right 1", "good passage")],
        [("dense_right 1", {"bad": False}), ("dense_right 1", {"good": np.True_})],
    ],
)
def test_labels_may_take_any_natural_form(queries):
    report = tune(scene(), queries, metric="p@1")
    assert (report.queries, report.best_alpha, report.best_value) == (1, 0.9, 1)


@pytest.mark.parametrize("label", [7, 7.0, np.int64(7), "7"])
def test_a_number_names_the_hit_with_that_id(label):
    retriever = scene().with_children(dense=lambda query: [Hit("7", "seven", 1)])
    assert tune(retriever, {"empty 1": label}).best_value == 1


def test_queries_without_labels_are_skipped_and_not_asked():
    retriever, blank = scene(), {"lost 1": [], "lost 2": None, "lost 3": float("nan"), "lost 4": ""}
    assert tune(retriever, {"agreed 1": "good", **blank}).skipped == 4
    assert list(retriever._dense.asked) == ["agreed 1"]


def test_labels_that_mostly_name_no_hit_give_a_warning():
    assert "For 3 of 4 queries no label" in tune(scene(), labelled(agreed=1, lost=3)).warnings[0]


@pytest.mark.parametrize("run", [tune, evaluate])
@pytest.mark.parametrize(
    ("queries", "options", "message"),
    [
        (["agreed 1"], {}, "use tune_without_labels"),
        ({}, {}, "no query has a label"),
        ({"agreed 1": {"good": "high"}}, {}, "'high', which is not a number"),
        ([("agreed 1", {"good": 1}), ("agreed 1", {"good": 2})], {}, "two different gains"),
        ({"agreed 1": "good"}, {"metric": "map"}, "not a metric"),
        ({"agreed 1": "good"}, {"concurrency": 65}, "from 1 to 64"),
    ],
)
def test_a_mistake_is_named_before_any_child_is_asked(run, queries, options, message):
    retriever = scene()
    with pytest.raises((TypeError, ValueError), match=message):
        run(retriever, queries, **options)
    assert not retriever._dense.asked


def test_another_kind_of_retriever_is_told_how_to_get_in():
    with pytest.raises(TypeError, match="must be a DATRetriever or a DAT, not a Judge"):
        tune(Judge(), {"q": "a"})


def test_the_public_names_are_these():
    functions = ["evaluate", "read_check", "tune", "tune_without_labels"]
    reports = ["CheckReport", "EvaluationReport", "TuningReport", "UnlabelledReport"]
    assert [getattr(tuning, name).__name__ for name in tuning.__all__] == reports + functions


@pytest.mark.parametrize(
    ("code", "absent"),
    [
        ("import dat_integrations.cli.evaluate, dat_integrations.cli.tune_unlabelled", "numpy"),
        ("from dat_integrations.tuning import *", "langchain_core llama_index torch matplotlib"),
    ],
)
def test_an_import_loads_no_more_than_it_needs(code, absent):
    script = f"{code}; import sys; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", script], text=True).split()
    assert set(absent.split()).isdisjoint(loaded)

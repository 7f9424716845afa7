"""The retriever as an object: its results, its options and its copies."""

import copy
import json
import pickle
import subprocess
import sys

import numpy as np
import pytest
from langchain_core.documents import Document
from langchain_core.language_models import FakeListChatModel
from langchain_core.runnables import ConfigurableField, ConfigurableFieldSingleOption

import dat_integrations.langchain
from dat_integrations.langchain import DATRetriever
from dat_integrations.policies import Fixed
from tests.conformance.corpus import Witness
from tests.conformance.langchain import Scripted
from tests.langchain.fixtures import KEY, QUERY, alone, disagreeing, hybrid, scripted, store, texts


def alpha(found):
    return found[0].metadata["dat_alpha"]


def test_the_public_names():
    assert dat_integrations.langchain.__all__ == ["DATRetriever", "as_judge"]
    assert set(DATRetriever.model_fields) - {"name", "tags", "metadata"} == {
        *("dense", "sparse", "judge", "k", "policy", "prior_alpha", "judge_timeout"),
        *("on_judge_error", "on_child_error", "child_k", "id_key", "judge_text"),
        *("dense_score", "sparse_score", "annotate"),
    }


def test_importing_loads_neither_langchain_community_nor_the_embedded_indexes():
    code = "import sys, dat_integrations.langchain; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert not {"langchain_community", "bm25s", "llama_index"} & set(loaded)


def test_results_carry_the_score_alpha_reason_and_any_grade(call):
    common = {"dat_alpha": 0.8, "dat_reason": "judged"}
    assert [document.metadata for document in call(disagreeing(), "invoke", "q")] == [
        {"score": 2, "dat_score": 0.8, **common, "dat_grade": 3},
        {"score": 1, "dat_score": 0.2, **common, "dat_grade": 1},
        {"score": 1, "dat_score": 0.0, **common},
    ]


def test_without_annotation_results_equal_the_childs_documents(call):
    child = Scripted(docs=[Document("a", id="7", metadata={"page": 1})])
    assert call(alone(child, annotate=False), "invoke", "q") == child.docs


@pytest.mark.parametrize("annotate", [True, False])
def test_changing_a_result_leaves_the_childs_document_alone(annotate):
    child = scripted("a", source=[{"tags": ["x"]}])
    (result,) = alone(child, annotate=annotate).invoke("q")
    result.page_content = result.metadata["new"] = "changed"
    result.metadata["source"]["tags"].append("y")
    assert child.docs == [Document("a", metadata={"source": {"tags": ["x"]}})]


def test_numpy_numbers_come_out_as_plain_ones():
    child = scripted("a", "b", score=np.array([2, 1], dtype=np.float32))
    retriever = disagreeing(dense=child, judge=Witness(np.float32(3), np.int64(1)))
    assert json.loads(json.dumps(retriever.invoke("q")[0].metadata))["score"] == 2


def test_a_grade_from_an_earlier_query_is_not_passed_off_as_this_ones():
    assert "dat_grade" not in alone(disagreeing()).invoke("q")[0].metadata


def test_a_document_subclass_survives():
    class Page(Document):
        number: int

    assert alone(Scripted(docs=[Page("a", number=3)])).invoke("q")[0].number == 3


@pytest.mark.parametrize(
    ("wrong", "message"),
    [
        ({"k": 0}, "k must be a whole number"),
        ({"k": 2.5}, "k must be a whole number"),
        ({"annotate": "no"}, "annotate must be True or False"),
        ({"sparse_score": 1}, "sparse_score must be"),
        ({"dense": store()}, "as_retriever"),
        ({"dense": len}, "RunnableLambda"),
        ({"judge": scripted()}, "is a retriever"),
        ({"weights": [0.5, 0.5]}, "weights"),
    ],
)
def test_a_wrong_argument_says_what_would_be_right(wrong, message):
    with pytest.raises((TypeError, ValueError), match=message):
        disagreeing(**wrong)


def test_neither_an_error_nor_the_repr_shows_the_judge():
    judge = FakeListChatModel(responses=[KEY])
    with pytest.raises(ValueError, match="jugde") as caught:
        disagreeing(jugde=judge)
    assert KEY[:5] not in str(caught.value) + repr(disagreeing(judge=judge))


def test_a_wrong_query_or_k_in_a_call_is_refused(call):
    with pytest.raises(TypeError, match="must be a str, not a dict"):
        call(disagreeing(), "invoke", {"question": "q"})
    with pytest.raises(ValueError, match="k must be"):
        call(disagreeing(), "invoke", "q", k=-1)


def test_judge_text_that_returns_no_text_is_refused(call):
    with pytest.raises(TypeError, match="judge_text must return a str"):
        call(disagreeing(judge_text=lambda d: d.metadata.get("title")), "invoke", "q")


def test_an_assigned_option_takes_effect():
    retriever = disagreeing()
    retriever.judge = FakeListChatModel(responses=["0 5"])
    assert alpha(retriever.invoke("q")) == 0
    retriever.policy, retriever.k, retriever.dense = Fixed(0.9), 1, scripted("z")
    assert (alpha(retriever.invoke("q")), texts(retriever.invoke("q"))) == (0.9, ["z"])


@pytest.mark.parametrize("change", [{"prior_alpha": 2}, {"judge": None}, {"prior_alfa": 0.2}])
def test_a_wrong_assignment_or_update_raises_and_changes_nothing(change):
    retriever, ((name, value),) = disagreeing(), change.items()
    with pytest.raises(ValueError, match=name):
        setattr(retriever, name, value)
    with pytest.raises(ValueError, match=name):
        retriever.model_copy(update=change)
    assert (retriever.prior_alpha, alpha(retriever.invoke("q"))) == (0.5, 0.8)


def test_a_copy_with_an_update_leaves_the_original_alone():
    retriever = disagreeing()
    updated, assigned = retriever.model_copy(update={"policy": Fixed(0.1)}), copy.copy(retriever)
    assigned.policy = Fixed(0.2)
    assert [alpha(one.invoke("q")) for one in (retriever, updated, assigned)] == [0.8, 0.1, 0.2]


@pytest.mark.parametrize(
    "duplicate",
    [
        copy.copy,
        copy.deepcopy,
        lambda retriever: retriever.model_copy(deep=True),
        lambda retriever: pickle.loads(pickle.dumps(retriever)),
    ],
)
@pytest.mark.parametrize("judge", [Witness(), FakeListChatModel(responses=["3 1"])])
def test_a_used_retriever_can_be_copied_and_pickled(call, duplicate, judge):
    for retriever in (hybrid(judge=judge), disagreeing(judge=judge)):
        expected = call(retriever, "invoke", QUERY)
        assert call(duplicate(retriever), "invoke", QUERY) == expected


def test_a_deep_copy_calls_its_own_judge():
    retriever = disagreeing()
    twin = copy.deepcopy(retriever)
    twin.invoke("q")
    assert (len(retriever.judge.calls), len(twin.judge.calls)) == (0, 1)


def test_the_retrievers_own_options_can_be_set_for_one_call(call):
    fields = {name: ConfigurableField(id=name) for name in ("k", "policy")}
    retriever = disagreeing().configurable_fields(**fields)
    config = {"configurable": {"k": 1, "policy": Fixed(0.1)}}
    assert texts(call(retriever, "invoke", "q", config)) == ["b"]
    assert call(retriever, "explain", "q", config).alpha == 0.1
    assert texts(call(retriever.with_children(sparse=scripted("z")), "invoke", "q", config)) == [
        "z"
    ]
    assert texts(call(retriever, "invoke", "q")) == ["a", "b", "c"]


def test_options_set_for_one_call_keep_the_judges_failure_state(call, model, server):
    server.fault = 401
    retriever = disagreeing(judge=model).configurable_fields(prior_alpha=ConfigurableField(id="p"))
    for step in range(20):
        config = {"configurable": {"p": step / 20}}
        assert alpha(call(retriever.with_config(config), "invoke", "q")) == step / 20
    assert server.count < 12


def test_judges_chosen_for_one_call_each_keep_their_own_failure_state():
    judges = {"good": Witness(), "bad": Witness(7)}
    choice = ConfigurableFieldSingleOption(id="judge", options=judges, default="good")
    retriever = disagreeing().configurable_fields(judge=choice)
    for name in ["good", "bad"] * 20:
        retriever.invoke("q", {"configurable": {"judge": name}})
    assert len(judges["good"].calls) == 20
    assert 0 < len(judges["bad"].calls) < 12


def test_the_tuner_gets_deepened_children_and_every_name_of_a_document():
    retriever = hybrid(id_key="key")
    candidates = retriever._ask_children(QUERY)
    assert (len(candidates.dense), retriever.judge.calls) == (18, [])
    first = retriever._ask_other(retriever.dense, QUERY)[0]
    assert retriever._hit_id(first) == candidates.dense.ids[0] == first.metadata["key"]
    labelled = Document("text", id="own", metadata={"key": 7, "source": "a.md"})
    assert set(retriever._labels(labelled)) == {"own", "7", "a.md", "text"}

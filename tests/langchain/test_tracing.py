"""What callbacks, event streams and LangGraph see."""

import uuid
from typing import TypedDict

import numpy as np
import pytest
from langchain_core.callbacks import get_usage_metadata_callback
from langchain_core.documents import Document
from langchain_core.language_models import FakeListChatModel
from langchain_openai import ChatOpenAI
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.graph import START, StateGraph

from dat_integrations.judges import CachedJudge
from dat_integrations.langchain import as_judge
from tests.conformance.corpus import Witness
from tests.langchain.fixtures import KEY, QUERY, Runs, disagreeing, hybrid, scripted, texts


def tree(run):
    return {child.name: tree(child) for child in run.child_runs}


@pytest.mark.parametrize("method", ["invoke", "explain"])
def test_children_and_judge_are_child_runs_with_the_calls_tags(call, model, method):
    runs, run_id = Runs(), uuid.uuid4()
    config = {"callbacks": [runs], "tags": ["mine"], "metadata": {"user": 7}}
    retriever = hybrid(sparse=scripted("z"), judge=CachedJudge(as_judge(model)))
    call(retriever, method, QUERY, {**config, "run_name": "search", "run_id": run_id})
    (root,) = runs.traced_runs
    assert (root.name, root.id) == ("search", run_id)
    assert tree(root) == {"VectorStoreRetriever": {}, "Scripted": {}, "judge": {"ChatOpenAI": {}}}
    assert all("mine" in run.tags and run.metadata["user"] == 7 for run in runs.all())
    by_name = {run.name: run for run in runs.all()}
    assert {"dense", "InMemoryVectorStore"} <= set(by_name["VectorStoreRetriever"].tags)
    assert (
        by_name["VectorStoreRetriever"].metadata["ls_vector_store_provider"]
        == "InMemoryVectorStore"
    )
    assert "sparse" in by_name["Scripted"].tags


def test_a_judge_that_is_no_chat_model_is_a_run_too(call):
    runs = Runs()
    call(disagreeing(), "invoke", "q", {"callbacks": [runs]})
    (judge,) = (run for run in runs.all() if run.name == "judge")
    assert (judge.inputs, judge.outputs["grades"]) == (
        {"query": "q", "passages": ["a", "b"]},
        [3, 1],
    )


def test_a_failed_judges_run_shows_the_cause_but_no_key(call):
    class Leaky:
        def grade(self, query, passages):
            raise PermissionError("refused sk-0123456789abcdef")

    runs = Runs()
    call(disagreeing(judge=Leaky()), "invoke", "q", {"callbacks": [runs]})
    (error,) = (run.error for run in runs.all() if run.error)
    assert "refused" in error
    assert "0123456789abcdef" not in error


def test_each_decision_is_a_custom_event_of_its_run(call):
    runs = Runs()
    call(disagreeing(), "invoke", "q", {"callbacks": [runs]})
    ((name, decision, run_id),) = runs.events
    assert (name, run_id) == ("dat_decision", runs.traced_runs[0].id)
    assert (decision.query, decision.alpha, texts(decision.hits)) == ("q", 0.8, ["a", "b", "c"])


def test_the_judges_tokens_are_counted_by_langchains_own_meter(model):
    with get_usage_metadata_callback() as meter:
        disagreeing(judge=model).invoke("q")
    assert meter.usage_metadata["judge"]["total_tokens"] == 123


async def test_an_event_stream_has_the_decision_and_none_of_the_judges_tokens(server):
    model = ChatOpenAI(model="judge", base_url=server.url, api_key=KEY, streaming=True)
    events = [event async for event in disagreeing(judge=model).astream_events("q")]
    kinds = {event["event"]: event for event in events}
    assert kinds["on_custom_event"]["data"].alpha == 0.8
    assert "on_chat_model_end" in kinds
    assert "on_chat_model_stream" not in kinds


class State(TypedDict, total=False):
    question: str
    found: list[Document]
    answer: str


def graph(retriever, asynchronous=False, **options):
    def search(state):
        return {"found": retriever.invoke(state["question"])}

    async def asearch(state):
        return {"found": await retriever.ainvoke(state["question"])}

    def answer(state):
        return {"answer": FakeListChatModel(responses=["because"]).invoke("why").content}

    steps = [("search", asearch if asynchronous else search), ("answer", answer)]
    return StateGraph(State).add_sequence(steps).add_edge(START, "search").compile(**options)


@pytest.mark.parametrize("fake", [False, True])
async def test_only_the_answer_is_in_a_langgraph_message_stream(model, fake):
    retriever = disagreeing(judge=FakeListChatModel(responses=["3 1"]) if fake else model)
    question = {"question": "q"}
    in_turn = list(graph(retriever).stream(question, stream_mode="messages"))
    awaited = [
        one async for one in graph(retriever, True).astream(question, stream_mode="messages")
    ]
    assert graph(retriever).invoke(question)["found"][0].metadata["dat_reason"] == "judged"
    for stream in (in_turn, awaited):
        assert "".join(message.content for message, _ in stream) == "because"


def test_results_survive_a_langgraph_checkpoint():
    dense = scripted("a", "b", score=np.array([2, 1], dtype=np.float32))
    retriever = disagreeing(dense=dense, judge=Witness(np.float32(3), np.float64(1)))
    app, thread = (
        graph(retriever, checkpointer=InMemorySaver()),
        {"configurable": {"thread_id": "1"}},
    )
    app.invoke({"question": "q"}, thread)
    assert app.get_state(thread).values["found"] == retriever.invoke("q")

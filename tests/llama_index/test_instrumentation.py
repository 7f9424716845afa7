import json

import pytest
from llama_index.core.callbacks import CallbackManager, CBEventType, LlamaDebugHandler
from llama_index.core.instrumentation import get_dispatcher
from llama_index.core.instrumentation.event_handlers import BaseEventHandler
from llama_index.core.instrumentation.span_handlers import SimpleSpanHandler
from llama_index.core.llms import MockLLM
from llama_index.llms.openai import OpenAI

from dat_integrations.llama_index import DATRetriever, DecisionEvent
from tests.llama_index.parts import SPLIT_QUERY, TEXTS, Scripted, hybrid, make_index


@pytest.fixture
def events(monkeypatch):
    seen = []

    class Handler(BaseEventHandler):
        def handle(self, event, **kwargs):
            if isinstance(event, DecisionEvent):
                seen.append(event)

    monkeypatch.setattr(get_dispatcher(), "event_handlers", [Handler()])
    return seen


@pytest.fixture
def spans(monkeypatch):
    handler = SimpleSpanHandler()
    monkeypatch.setattr(get_dispatcher(), "span_handlers", [handler])
    return handler


def owners_under(owner, spans):
    """The classes whose spans are direct children of this class's spans."""
    pairs = [(span.id_.split(".")[0], span.parent_id or "") for span in spans]
    return {name for name, parent in pairs if parent.startswith(owner) and name != owner}


def test_each_query_sends_one_decision_from_its_own_span(run, events):
    retriever = hybrid()
    run.retrieve(retriever, SPLIT_QUERY)
    decision = run.explain(retriever, "postman")
    retriever._ask_children("the tuner's query")
    assert [event.decision.reason for event in events] == ["judged", "agreed"]
    assert events[1].decision is decision
    assert all(event.span_id.startswith("DATRetriever.") for event in events)


def test_an_event_serialises_for_an_exporter(events):
    hybrid().retrieve(SPLIT_QUERY)
    decision = json.loads(events[0].model_dump_json())["decision"]
    assert decision["grades"] == {TEXTS["cat"]: 5, TEXTS["dog"]: 1}
    assert events[0].model_dump()["class_name"] == "DecisionEvent"


def test_children_and_any_judge_are_child_spans(run, spans):
    run.retrieve(hybrid(), SPLIT_QUERY)
    children = owners_under("DATRetriever", spans.completed_spans)
    assert children == {"VectorIndexRetriever", "BM25Retriever", "DATJudge"}
    names = [span.id_.partition("-")[0] for span in spans.completed_spans]
    assert sum(name in ("DATRetriever.retrieve", "DATRetriever.aretrieve") for name in names) == 1


def test_an_llm_is_a_span_under_the_judges_and_a_failure_drops_that(run, spans):
    assert run.explain(hybrid(judge=MockLLM(max_tokens=1)), SPLIT_QUERY).reason == "judge_failed"
    assert owners_under("DATJudge", spans.completed_spans) == {"MockLLM"}
    assert owners_under("DATRetriever", spans.dropped_spans) == {"DATJudge"}


def test_callback_handlers_see_the_children_nested_in_the_query(run):
    handler = LlamaDebugHandler(print_trace_on_end=False)
    callbacks = CallbackManager([handler])
    index = make_index(callback_manager=callbacks)
    run.retrieve(DATRetriever.from_index(index, judge=Scripted()), SPLIT_QUERY)
    assert len(handler.get_event_pairs(CBEventType.RETRIEVE)) == 3
    (query,) = callbacks.trace_map["root"]
    assert len(callbacks.trace_map[query]) == 2


def test_unread_callback_records_do_not_grow_with_queries(run):
    llm = MockLLM(max_tokens=1)
    retriever = hybrid(judge=llm)
    parts = [retriever, retriever.dense, retriever.dense._embed_model, retriever.sparse, llm]
    for _ in range(7):
        run.retrieve(retriever, SPLIT_QUERY)
    assert max(sum(map(len, part.callback_manager.trace_map.values())) for part in parts) <= 3


def test_a_key_that_the_server_echoes_reaches_no_span(run, server, spans):
    server.fault, key = 401, "an-unusual-credential"
    run.retrieve(hybrid(judge=OpenAI("gpt-4o", api_base=server.url, api_key=key)), SPLIT_QUERY)
    errors = {span.id_.split(".")[0]: span.metadata["error"] for span in spans.dropped_spans}
    assert errors.keys() == {"OpenAI", "DATJudge"}
    assert all("401" in error and key not in error for error in errors.values())

"""Chat models as judges. The conformance suite has ChatOpenAI's faults."""

import pickle
import subprocess
import sys
import textwrap
import time

import pytest
from langchain.chat_models import init_chat_model
from langchain_core.language_models import FakeListChatModel, FakeListLLM, GenericFakeChatModel
from langchain_core.messages import AIMessage
from langchain_core.output_parsers import StrOutputParser
from langchain_core.runnables import ConfigurableField, RunnableLambda
from langchain_openai import ChatOpenAI

from dat_integrations.judges import CachedJudge, ChatJudge
from dat_integrations.langchain import as_judge
from tests.langchain.fixtures import KEY, Runs, disagreeing

WRAPPERS = {
    "plain": lambda model: model,
    "bind": lambda model: model.bind(seed=1),
    "retry": lambda model: model.with_retry(stop_after_attempt=1),
    "fallbacks": lambda model: model.with_fallbacks([model]).with_config(tags=["mine"]),
    "parser": lambda model: model | StrOutputParser(),
    "configurable": lambda model: model.configurable_fields(seed=ConfigurableField(id="seed")),
}
wrapped = pytest.mark.parametrize("wrap", WRAPPERS.values(), ids=WRAPPERS)


def openai(**settings):
    settings = {"model": "a", "api_key": KEY, "base_url": "http://127.0.0.1:1/v1", **settings}
    return ChatOpenAI(**settings)


@wrapped
def test_runnables_over_a_chat_model_are_judges(call, model, wrap):
    assert call(disagreeing(judge=wrap(model)), "explain", "q").grades == {"a": 3, "b": 1}


@pytest.mark.parametrize(
    "judge", [FakeListLLM(responses=["3 1"]), RunnableLambda(lambda prompt: "3 1")]
)
def test_so_is_any_runnable_that_answers_in_text(call, judge):
    assert call(disagreeing(judge=judge), "explain", "q").alpha == 0.8


def test_a_runnable_with_a_grade_method_is_a_judge_as_it_is():
    class Grader(RunnableLambda):
        def grade(self, query, passages):
            return [0, 5]

    assert disagreeing(judge=Grader(str)).explain("q").alpha == 0


def test_a_fallback_answers_when_the_first_model_fails(call, model, server):
    server.fault = 401
    judge = model.with_fallbacks([FakeListChatModel(responses=["0 5"])])
    assert call(disagreeing(judge=judge), "explain", "q").alpha == 0


def test_a_calls_config_chooses_the_judges_model(call, model, server):
    judge = model.configurable_fields(model_name=ConfigurableField(id="grader"))
    retriever = disagreeing(judge=judge)
    call(retriever, "invoke", "q", {"configurable": {"grader": "large"}})
    assert server.requests[0]["model"] == "large"
    assert [spec.id for spec in retriever.config_specs] == ["grader"]


def test_a_model_from_init_chat_model_is_a_judge(call, server):
    settings = {"base_url": server.url, "api_key": KEY, "configurable_fields": ["model"]}
    retriever = disagreeing(judge=init_chat_model("openai:small", **settings))
    assert call(retriever, "explain", "q").grades == {"a": 3, "b": 1}


def test_no_setting_is_sent_that_the_user_did_not_make(call, model, server):
    call(disagreeing(judge=model), "invoke", "q")
    call(disagreeing(judge=model.bind(temperature=0)), "invoke", "q")
    plain, bound = (set(request) - {"model", "messages", "stream"} for request in server.requests)
    assert (plain, bound) == (set(), {"temperature"})


def test_the_prompt_can_be_replaced(model, server):
    as_judge(model, prompt="Mine: {query}\n{passages}").grade("why", ["a", "b"])
    assert server.prompts[0].startswith("Mine: ")


@pytest.mark.parametrize(
    "content",
    [
        [{"type": "text", "text": "3"}, {"type": "text", "text": "1"}],
        [{"type": "reasoning", "reasoning": "5 5 perhaps"}, {"type": "text", "text": "3 1"}],
        "<think>4 or 5?</think>3 1",
        "4 or 5?</think>\n3 1",
    ],
)
def test_content_blocks_and_reasoning_are_read_with_care(content):
    model = GenericFakeChatModel(messages=iter([AIMessage(content)]))
    assert as_judge(model).grade("q", ["a", "b"]) == [3, 1]


def test_the_users_model_keeps_its_own_state_and_is_not_changed():
    model = FakeListChatModel(responses=["1 1", "2 2", "3 3"])
    judge, fields = as_judge(model), set(vars(model))
    assert [judge.grade("q", ["a", "b"])[0] for _ in range(2)] == [1, 2]
    assert (model.invoke("next").content, fields) == ("3 3", set(vars(model)) - {"_serialized"})


def test_the_cache_key_follows_the_model_and_its_settings():
    judges = [
        as_judge(openai()),
        as_judge(openai(), prompt="{query} {passages}"),
        as_judge(openai(model="b")),
        as_judge(openai(temperature=0.5)),
        as_judge(openai(max_tokens=9)),
        as_judge(openai(base_url="http://127.0.0.1:2/v1")),
        as_judge(openai(extra_body={"top_k": 3})),
        as_judge(openai().bind(seed=1)),
        as_judge(openai().bind(seed=2)),
        as_judge(openai().with_fallbacks([openai(model="b")])),
        as_judge(openai().with_fallbacks([openai(model="c")])),
    ]
    assert len({judge.key for judge in judges} - {None}) == len(judges)


def test_the_cache_key_ignores_secrets_and_how_calls_are_made():
    first = openai(default_headers={"X-Api-Key": "first-secret"})
    second = openai(default_headers={"X-Api-Key": "other"}, api_key="new", timeout=3, tags=["x"])
    assert as_judge(first).key == as_judge(second).key


def test_a_model_that_cannot_be_told_in_advance_has_no_cache_key():
    assert as_judge(RunnableLambda(lambda prompt: "3 1")).key is None
    assert as_judge(WRAPPERS["configurable"](openai())).key is None


def test_a_model_chosen_for_each_call_is_not_cached_in_a_file(tmp_path):
    with pytest.raises(ValueError, match="cannot tell which model"):
        CachedJudge(as_judge(WRAPPERS["configurable"](openai())), tmp_path / "grades.db")


def test_a_judge_comes_back_as_it_is():
    judge = as_judge(openai())
    assert as_judge(judge) is judge


def test_a_models_own_method_reports_tokens_and_is_told_apart_in_a_file(server, tmp_path):
    def grade(name):
        judge = ChatJudge(openai(model=name, base_url=server.url).invoke)
        return CachedJudge(judge, tmp_path / "grades.db").grade("q", ["a", "b"])

    assert grade("a").usage.input_tokens == 120
    assert [grade("a").cached, grade("b").cached] == [True, False]


def test_a_persistent_cache_serves_a_model_that_is_built_again(server, tmp_path):
    for _ in range(2):
        judge = CachedJudge(as_judge(openai(base_url=server.url)), tmp_path / "grades.db")
        assert disagreeing(judge=judge).explain("q").alpha == 0.8
    assert server.count == 1


@wrapped
def test_an_echoed_key_reaches_no_callback_or_trace(call, model, server, wrap):
    server.fault, runs = 401, Runs()
    call(disagreeing(judge=wrap(model)), "invoke", "q", {"callbacks": [runs]})
    assert "401" in str(runs.failures[0])
    seen = [(run.error, run.inputs, run.outputs, run.extra, run.serialized) for run in runs.all()]
    assert KEY not in str((seen, runs.failures, runs.events))


@wrapped
def test_an_abandoned_request_ends_by_itself(model, server, wrap):
    server.fault = "hang"
    assert disagreeing(judge=wrap(model), judge_timeout=0.2).explain("q").reason == "judge_failed"
    deadline = time.monotonic() + 20
    while server.unanswered or not server.count:
        assert time.monotonic() < deadline
        time.sleep(0.01)


def test_the_models_own_shorter_timeout_stands(server):
    server.fault = "hang"
    judge = openai(base_url=server.url, timeout=0.05, max_retries=0)
    assert "Request timed out" in disagreeing(judge=judge, judge_timeout=20).explain("q").error


@wrapped
def test_only_a_truly_async_model_gives_an_async_judge(wrap):
    assert hasattr(as_judge(wrap(openai())), "agrade")
    if wrap is not WRAPPERS["configurable"]:
        assert not hasattr(as_judge(wrap(FakeListChatModel(responses=[""]))), "agrade")


def test_a_hung_sync_model_does_not_keep_an_async_program_from_exiting():
    code = """
        import asyncio
        from langchain_core.language_models import FakeListChatModel
        from langchain_core.runnables import RunnableLambda
        from dat_integrations.langchain import DATRetriever

        dense, sparse = RunnableLambda(lambda q: ["a"]), RunnableLambda(lambda q: ["b"])
        judge = FakeListChatModel(responses=["3 1"], sleep=600)
        retriever = DATRetriever(dense=dense, sparse=sparse, judge=judge, judge_timeout=0.1)
        print(asyncio.run(retriever.aexplain("q")).reason)
    """
    command = [sys.executable, "-c", textwrap.dedent(code)]
    assert subprocess.check_output(command, text=True, timeout=60) == "judge_failed\n"


def test_the_judge_pickles_if_its_model_does():
    judge = as_judge(FakeListChatModel(responses=["3 1"]))
    assert pickle.loads(pickle.dumps(judge)).grade("q", ["a", "b"]) == [3, 1]


@wrapped
def test_the_judges_repr_names_its_model(wrap):
    assert repr(as_judge(wrap(openai()))).startswith("as_judge(ChatOpenAI, model='a'")


def test_what_is_not_a_model_is_refused():
    with pytest.raises(TypeError, match="chat model, not a str"):
        as_judge("gpt-4o")

import asyncio
import copy
import pickle
import time
import traceback

import openai
import pytest
from llama_index.core.base.llms.types import ThinkingBlock
from llama_index.core.llms import (
    ChatMessage,
    ChatResponse,
    CompletionResponse,
    CustomLLM,
    LLMMetadata,
    TextBlock,
)
from llama_index.core.llms.callbacks import llm_chat_callback, llm_completion_callback
from llama_index.llms.openai import OpenAI, OpenAIResponses
from llama_index.llms.openai_like import OpenAILike

from dat_integrations.core.judge import JudgeError, Usage
from dat_integrations.llama_index import DATRetriever, as_judge
from tests.llama_index.parts import SPLIT_QUERY, Scripted, hybrid, make_index, on_a_loop
from tests.loopback import passages_in, query_in

KEY = "an-unusual-credential"


def gpt(url="http://127.0.0.1/v1", **settings):
    return OpenAI(**{"model": "gpt-4o-mini", "api_base": url, "api_key": KEY, **settings})


def compatible(url):
    return OpenAILike(model="local", api_base=url, api_key=KEY, is_chat_model=True)


def unshared(url):
    return gpt(url, reuse_client=False)


each_llm = pytest.mark.parametrize("make", [gpt, compatible, unshared])


class Local(CustomLLM):
    """Answers "5 1", unless it is blocking an event loop."""

    name: str = "local"

    @property
    def metadata(self):
        return LLMMetadata(model_name=self.name)

    @llm_completion_callback()
    def complete(self, prompt, formatted=False, **kwargs):
        return CompletionResponse(text="blocked" if on_a_loop() else "5 1")

    def stream_complete(self, prompt, formatted=False, **kwargs):
        raise NotImplementedError


class AwaitingABlock(Local):
    @llm_chat_callback()
    async def achat(self, messages, **kwargs):
        return ChatResponse(message=ChatMessage(content=(await self.acomplete("")).text))


def answering(*blocks, **response):
    class Answering(Local):
        def chat(self, messages, **kwargs):
            return ChatResponse(message=ChatMessage(blocks=list(blocks)), **response)

    return as_judge(Answering())


def eventually(condition):
    deadline = time.monotonic() + 10
    while not condition() and time.monotonic() < deadline:
        time.sleep(0.01)
    return condition()


@each_llm
def test_an_llm_grades_over_http_and_reports_its_tokens(run, server, make):
    decision = run.explain(hybrid(judge=make(server.url)), SPLIT_QUERY)
    assert (decision.alpha, decision.reason, decision.usage) == (1.0, "judged", Usage(120, 3))


def test_the_request_holds_nothing_that_the_llm_would_not_send_itself(server):
    llm = gpt(server.url)
    llm.chat([ChatMessage(content="hello")])
    hybrid(judge=llm).retrieve(SPLIT_QUERY)
    own, judging = ({**request, "messages": None} for request in server.requests)
    assert judging == own


def test_braces_and_a_lone_surrogate_are_only_text(server):
    judge = as_judge(gpt(server.url))
    assert judge.grade("{query} {", ["{0} {context_str}", "broken \ud800"]) == [5, 1]
    assert query_in(server.prompts[0]) == "{query} {"
    assert passages_in(server.prompts[0])[0] == "{0} {context_str}"


def test_the_prompt_can_be_replaced(server):
    as_judge(gpt(server.url), prompt="As a lawyer: {query} {passages}").grade("q", ["a", "b"])
    assert server.prompts[0].startswith("As a lawyer: ")


def test_a_judge_comes_back_as_it_is_and_takes_no_prompt():
    judge = Scripted()
    assert as_judge(judge) is judge
    with pytest.raises(TypeError, match="already a judge"):
        as_judge(judge, prompt="{query} {passages}")
    with pytest.raises(TypeError, match="chat model, not a str"):
        as_judge("gpt-4o")


@pytest.mark.parametrize("reply", [None, "", {"choices": []}])
def test_a_reply_without_content_is_a_failure_not_a_grade(run, server, reply):
    server.reply = reply
    decision = run.explain(hybrid(judge=gpt(server.url)), SPLIT_QUERY)
    assert (decision.reason, decision.grades) == ("judge_failed", {})


def test_thinking_is_skipped_and_text_blocks_stay_apart():
    judge = answering(ThinkingBlock(content="1 2"), TextBlock(text="3"), TextBlock(text="4"))
    assert judge.grade("q", ["a", "b"]) == [3, 4]
    with pytest.raises(JudgeError):
        answering(ThinkingBlock(content="1 2")).grade("q", ["a", "b"])


@pytest.mark.parametrize(
    ("response", "usage"),
    [
        ({"raw": {"usage": {"input_tokens": 9, "output_tokens": 2}}}, Usage(9, 2)),
        ({"additional_kwargs": {"prompt_tokens": 9, "completion_tokens": 2}}, Usage(9, 2)),
        ({"raw": {"usage": None}}, None),
    ],
)
def test_usage_is_read_where_a_model_reports_it(response, usage):
    assert answering(TextBlock(text="3"), **response).grade("q", ["a"]).usage == usage


@pytest.mark.parametrize("kind", [Local, AwaitingABlock])
async def test_a_model_whose_achat_only_blocks_runs_off_the_loop(kind):
    assert not hasattr(as_judge(kind()), "agrade")
    assert (await hybrid(judge=kind()).aexplain(SPLIT_QUERY)).reason == "judged"


@each_llm
def test_one_500_costs_one_request_and_the_llm_keeps_its_retries(run, server, make):
    server.fault, llm = 500, make(server.url)
    assert "500" in run.explain(hybrid(judge=llm), SPLIT_QUERY).error
    assert (server.count, llm.max_retries) == (1, 3)


def test_an_abandoned_request_is_closed(run, server):
    retriever = hybrid(judge=gpt(server.url))
    run.explain(retriever, SPLIT_QUERY)
    server.fault, retriever.judge_timeout = "hang", 1
    assert run.explain(retriever, SPLIT_QUERY).reason == "judge_failed"
    assert eventually(lambda: (server.count, server.unanswered) == (2, 0))


async def test_cancelling_a_query_closes_the_judges_request(server):
    server.fault = "hang"
    retriever = hybrid(judge=compatible(server.url), judge_timeout=60)
    query = asyncio.create_task(retriever.aretrieve(SPLIT_QUERY))
    assert await asyncio.to_thread(eventually, lambda: server.unanswered == 1)
    query.cancel()
    assert await asyncio.to_thread(eventually, lambda: server.unanswered == 0)


@each_llm
def test_it_works_in_one_event_loop_after_another(server, make):
    llm = make(server.url)
    asyncio.run(llm.achat([ChatMessage(content="The application's own call")]))
    retriever = hybrid(judge=llm)
    assert [asyncio.run(retriever.aexplain(SPLIT_QUERY)).error for _ in range(3)] == [None] * 3


def test_a_loops_client_is_closed_with_it_unless_it_is_the_users(server):
    own = openai.DefaultAsyncHttpxClient()
    ours, theirs = as_judge(gpt(server.url)), as_judge(gpt(server.url, async_http_client=own))
    for judge in (ours, ours, theirs):
        asyncio.run(judge.agrade("q", ["a", "b"]))
    kept = ours._caller._async_clients._loops.values()
    assert ([one.client.is_closed() for one in kept], own.is_closed) == ([True], False)


def test_a_judge_text_that_gives_no_text_is_an_error_and_not_the_judges_fault(run):
    with pytest.raises(TypeError, match="judge_text must return a str"):
        run.retrieve(hybrid(judge_text=lambda node: node.metadata.get("absent")), SPLIT_QUERY)


def test_the_users_own_http_clients_are_used(run, server):
    headers = {"x-route": "ours"}
    llm = gpt(
        server.url,
        http_client=openai.DefaultHttpxClient(headers=headers),
        async_http_client=openai.DefaultAsyncHttpxClient(headers=headers),
    )
    run.retrieve(hybrid(judge=llm), SPLIT_QUERY)
    assert server.headers[0]["x-route"] == "ours"


def test_the_responses_api_is_asked_once_with_the_querys_timeout(run, server):
    sent = []

    def record(request):
        sent.append(request.extensions["timeout"]["read"])
        request.url = request.url.copy_with(path="/v1/chat/completions")

    async def arecord(request):
        record(request)

    server.fault = 500
    llm = OpenAIResponses(
        api_base=server.url,
        api_key=KEY,
        http_client=openai.DefaultHttpxClient(event_hooks={"request": [record]}),
        async_http_client=openai.DefaultAsyncHttpxClient(event_hooks={"request": [arecord]}),
    )
    assert "500" in run.explain(hybrid(judge=llm, judge_timeout=7), SPLIT_QUERY).error
    assert sent == [7]


def test_a_key_that_the_server_echoes_is_hidden(run, server, caplog):
    server.fault = 401
    with pytest.raises(JudgeError, match="401") as raised:
        run.retrieve(hybrid(judge=gpt(server.url), on_judge_error="raise"), SPLIT_QUERY)
    assert "401" in caplog.text
    assert KEY not in caplog.text + "".join(traceback.format_exception(raised.value))


def test_the_cache_key_follows_what_can_change_a_grade():
    judges = [
        as_judge(gpt()),
        as_judge(gpt(), prompt="{query} {passages}"),
        as_judge(gpt("http://127.0.0.1/other")),
        as_judge(gpt(model="gpt-4o")),
        as_judge(gpt(temperature=0.7)),
        as_judge(gpt(max_tokens=5)),
        as_judge(gpt(additional_kwargs={"seed": 1})),
        as_judge(Local()),
        as_judge(Local(name="other")),
    ]
    assert len({judge.key for judge in judges}) == len(judges)


def test_the_cache_key_ignores_secrets_and_transport():
    other = gpt(api_key="rotated", timeout=5, max_retries=9, default_headers={"x-auth": "secret"})
    assert as_judge(other).key == as_judge(gpt()).key


@pytest.mark.parametrize("clone", [copy.deepcopy, lambda it: pickle.loads(pickle.dumps(it))])
def test_a_used_retriever_can_be_copied_and_its_llm_still_works(run, server, clone):
    llm, hello = gpt(server.url), [ChatMessage(content="hello")]
    llm.chat(hello)
    retriever = DATRetriever.from_index(make_index(), judge=llm)
    run.retrieve(retriever, SPLIT_QUERY)
    other = clone(retriever)
    assert run.explain(other, SPLIT_QUERY).reason == "judged"
    assert other.judge.key == retriever.judge.key
    assert llm.chat(hello).message.content == "5 1"


def test_a_copy_that_would_lose_the_users_client_is_refused(server):
    llm = gpt(openai_client=openai.OpenAI(base_url=server.url, api_key=KEY))
    with pytest.raises(TypeError, match="client of its own"):
        pickle.dumps(as_judge(llm))


def test_a_judge_names_its_model_and_no_secret():
    assert repr(as_judge(gpt())) == "as_judge(OpenAI, model='gpt-4o-mini')"
    assert repr(as_judge(Local())) == "as_judge(Local, model='local')"

import asyncio
import copy
import os
import pickle
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest

from dat_integrations.core.judge import JudgeError, Usage
from dat_integrations.judges import OpenAIJudge, endpoint
from tests.judges.rig import async_search, disagreeing, eventually, output_of
from tests.loopback import USAGE, query_in

KEY = "plain-looking-secret"


def echo_the_query(prompt):
    return query_in(prompt)


def test_grades_and_usage_come_back_and_only_the_prompt_is_sent(server, search):
    decision = search(disagreeing(OpenAIJudge("small", base_url=server.url)), "lone \ud800")
    assert (decision.reason, decision.alpha, decision.usage) == ("judged", 0.8, Usage(120, 3))
    [request] = server.requests
    assert sorted(request) == ["messages", "model"]
    assert request["model"] == "small"


def test_options_that_the_user_gives_are_sent(server, search):
    options = {"temperature": 0, "extra_body": {"top_k": 1}, "extra_headers": {"X-Team": "docs"}}
    search(disagreeing(OpenAIJudge("m", base_url=server.url, **options)))
    assert (server.requests[0]["temperature"], server.requests[0]["top_k"]) == (0, 1)
    assert server.headers[0]["x-team"] == "docs"


def test_a_retry_happens_only_when_asked_for(server, search):
    server.fault = lambda number: 500 if number < 3 else None
    assert search(disagreeing(OpenAIJudge("m", base_url=server.url))).reason == "judge_failed"
    assert server.count == 1
    patient = OpenAIJudge("m", base_url=server.url, max_retries=1)
    assert search(disagreeing(patient)).reason == "judged"


def test_the_environments_key_is_sent_unless_another_or_none_is_given(server, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", KEY)
    for api_key in (None, "given-key\n", ""):
        OpenAIJudge("m", base_url=server.url, api_key=api_key).grade("q", ["a", "b"])
    monkeypatch.setenv("OPENAI_BASE_URL", server.url)
    OpenAIJudge("m").grade("q", ["a", "b"])
    sent = [headers["authorization"] for headers in server.headers]
    assert sent == [f"Bearer {KEY}", "Bearer given-key", "Bearer none", f"Bearer {KEY}"]


def test_a_server_that_wants_a_key_is_told_apart(server):
    server.fault = 401
    with pytest.raises(JudgeError, match="pass api_key"):
        OpenAIJudge("m", base_url=server.url).grade("q", ["a", "b"])


def test_the_cache_key_follows_what_changes_a_reply_and_no_secret(server):
    def judge(model="m", base_url=server.url, **more):
        return OpenAIJudge(model, base_url=base_url, **more)

    others = [judge("n"), judge(temperature=1), judge(base_url=f"{server.url}/other")]
    others += [judge(), judge(prompt="{query}{passages}")]
    assert len({other.key for other in others}) == 5
    url = server.url.replace("//", f"//user:{KEY}@")
    secretive = judge(base_url=f"{url}/", api_key=KEY, extra_headers={"api-key": KEY})
    assert secretive.key == judge().key
    assert repr(secretive) == f"OpenAIJudge('m', base_url='{server.url}')"


def test_it_works_in_one_event_loop_after_another_and_closes_each_ones_client(server):
    judge = OpenAIJudge("m", base_url=server.url)
    assert [async_search(disagreeing(judge)).reason for _ in range(3)] == ["judged"] * 3
    kept = judge._endpoint._async_clients._loops.values()
    assert [one.client.is_closed() for one in kept] == [True]


def test_threads_and_loops_at_once_each_get_their_own_answer(server):
    server.reply, server.delay = echo_the_query, 0.01
    judge = OpenAIJudge("m", base_url=server.url)

    def ask(pair):
        arguments = (f"{pair[0]} {pair[1]}", ["a", "b"])
        return asyncio.run(judge.agrade(*arguments)) if sum(pair) % 2 else judge.grade(*arguments)

    pairs = [[first, second] for first in range(6) for second in range(4)]
    with ThreadPoolExecutor(12) as threads:
        assert list(threads.map(ask, pairs)) == pairs


async def test_connections_are_reused(server):
    judge = OpenAIJudge("m", base_url=server.url)
    for _ in range(4):
        judge.grade("q", ["a", "b"])
        await judge.agrade("q", ["a", "b"])
    assert (server.count, server.connections) == (8, 2)


@pytest.mark.parametrize("clone", [copy.deepcopy, lambda dat: pickle.loads(pickle.dumps(dat))])
def test_a_used_judge_can_be_copied(server, search, clone):
    dat = disagreeing(OpenAIJudge("m", base_url=server.url, api_key=KEY, temperature=0))
    search(dat)
    assert search(clone(dat)).reason == "judged"
    assert server.requests[0] == server.requests[1]
    assert server.headers[1]["authorization"] == f"Bearer {KEY}"


@pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")
def test_a_forked_worker_opens_its_own_connection(server):
    script = """
        import os
        from dat_integrations.judges import OpenAIJudge
        from tests.judges.rig import disagreeing
        dat = disagreeing(OpenAIJudge("m", base_url=sys.argv[1]))
        dat.search("q")
        if os.fork():
            os.wait()
        print(dat.search("q").reason)
    """
    assert output_of(script, server.url) == ["judged", "judged"]
    assert (server.count, server.connections) == (3, 2)


@pytest.mark.parametrize(
    ("message", "finish", "cause"),
    [
        ({"content": None, "refusal": "I won't."}, "stop", "refused.*I won't"),
        ({"content": ""}, "length", "token limit"),
        ({"content": None, "reasoning_content": "3 4"}, "stop", "empty"),
    ],
)
def test_a_reply_without_content_says_why_and_what_it_cost(server, message, finish, cause):
    server.reply = {"choices": [{"message": message, "finish_reason": finish}], "usage": USAGE}
    with pytest.raises(JudgeError, match=cause) as raised:
        OpenAIJudge("m", base_url=server.url).grade("q", ["a", "b"])
    assert raised.value.usage == Usage(120, 3)


@pytest.mark.parametrize(
    "body", [{}, {"choices": []}, {"choices": None}, {"choices": [{"message": 3}]}, {"error": KEY}]
)
def test_json_that_is_no_completion_is_named_malformed(server, body):
    server.reply = body
    with pytest.raises(JudgeError, match="malformed") as raised:
        OpenAIJudge("m", base_url=server.url, api_key=KEY).grade("q", ["a", "b"])
    assert KEY not in str(raised.value)


def test_a_server_that_reports_no_usage_still_grades(server):
    server.reply = {"choices": [{"message": {"content": [{"type": "text", "text": "2 0"}]}}]}
    grades = OpenAIJudge("m", base_url=server.url).grade("q", ["a", "b"])
    assert (grades, grades.usage) == ([2, 0], None)


def test_an_endless_response_is_cut_off(server, monkeypatch):
    monkeypatch.setattr(endpoint, "LARGEST_RESPONSE", 5)
    server.fault = "drip"
    with pytest.raises(JudgeError, match="larger than"):
        OpenAIJudge("m", base_url=server.url).grade("q", ["a", "b"])
    eventually(lambda: not server.unanswered)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"model": None}, "model must be"),
        ({"model": " "}, "model must be"),
        ({"base_url": None}, "set OPENAI_API_KEY"),
        ({"base_url": "localhost:11434"}, r"http\(s\) address"),
        ({"api_key": 5}, "api_key must be a str"),
        ({"api_key": f"{KEY}\n{KEY}"}, "line break"),
        ({"temprature": 0}, "no option 'temprature'"),
        ({"stream": True}, "sets 'stream' itself"),
        ({"max_retries": -1}, "max_retries"),
    ],
)
def test_wrong_arguments_fail_at_construction(server, arguments, message):
    with pytest.raises((TypeError, ValueError), match=message) as raised:
        OpenAIJudge(**{"model": "m", "base_url": server.url, **arguments})
    assert KEY not in str(raised.value)


def test_without_the_package_the_error_names_the_extra(server, monkeypatch):
    monkeypatch.setitem(sys.modules, "openai.resources.chat", None)
    with pytest.raises(ImportError, match=r"dat-integrations\[openai\]"):
        OpenAIJudge("m", base_url=server.url)

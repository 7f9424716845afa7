"""Any failure: each framework's real OpenAI client against a faulty server."""

import asyncio
import time
import traceback

import pytest

from tests.loopback import LoopbackServer, passages_in

KEY = "plain-words-nobody-would-guess"
CAUSES = {
    "hang": "timed out",
    "drip": "timed out",
    401: "401",
    # The clients retry these for longer than the deadline.
    429: "429|timed out",
    500: "500|timed out",
    "reset": "Connection|timed out",
    "malformed": "JSON|timed out",
}


@pytest.fixture
def server():
    with LoopbackServer("3 1") as running:
        yield running


@pytest.fixture
def build(driver, server):
    def build(**options):
        children = (driver.scripted([(name, f"text {name}", 1)]) for name in "ab")
        judge = driver.chat_model(server.url, KEY)
        return driver.retriever(*children, judge=judge, **options)

    return build


def test_the_frameworks_chat_model_grades_over_http(build, server, explain):
    decision = explain(build(), "a {query} in braces")
    assert (decision.reason, decision.alpha, decision.error) == ("judged", 0.8, None)
    assert (decision.usage.input_tokens, decision.usage.output_tokens) == (120, 3)
    assert [passages_in(prompt) for prompt in server.prompts] == [["text a", "text b"]]
    assert "a {query} in braces" in server.prompts[0]


@pytest.mark.parametrize("fault", CAUSES)
def test_a_fault_gives_the_prior_and_a_warning(build, server, explain, caplog, fault):
    retriever = build(prior_alpha=0.3, judge_timeout=10 if fault == 401 else 0.25)
    server.fault = fault
    decision = explain(retriever, "q")
    assert (decision.reason, decision.alpha) == ("judge_failed", 0.3)
    assert [hit.text for hit in decision.hits] == ["text b", "text a"]
    assert any(cause in decision.error for cause in CAUSES[fault].split("|")), decision.error
    assert decision.error in caplog.text
    assert KEY not in caplog.text + str(decision)


@pytest.mark.parametrize("reply", [None, "", "I cannot help with that.", "7 2", "3 4 5"])
def test_a_reply_without_grades_is_a_failure_not_a_zero(build, server, explain, reply):
    server.reply = reply
    decision = explain(build(), "q")
    assert (decision.reason, decision.alpha, decision.grades) == ("judge_failed", 0.5, {})


def test_a_raised_error_shows_no_key(build, server, run):
    server.fault = 401
    with pytest.raises(Exception, match="401") as caught:
        run(build(on_judge_error="raise"), "q")
    assert KEY not in "".join(traceback.format_exception(caught.value))


def test_a_failing_judge_is_paused_without_flooding_the_log(build, server, run, caplog):
    server.fault, retriever = 401, build()
    assert all(len(run(retriever, "q")) == 2 for _ in range(30))
    assert server.count < 15
    assert sum("401" in message for message in caplog.messages) == 2  # The failure, then the pause.


def test_the_judge_works_again_after_a_fault(build, server, explain):
    server.fault, retriever = (lambda number: 401 if number == 1 else None), build()
    assert [explain(retriever, "q").reason for _ in range(2)] == ["judge_failed", "judged"]


def test_a_lone_surrogate_does_not_fail_the_judge(driver, server, explain):
    children = driver.scripted([("a", "torn \ud83d text", 1)]), driver.scripted([("b", "b", 1)])
    retriever = driver.retriever(*children, judge=driver.chat_model(server.url, KEY))
    assert explain(retriever, "q").reason == "judged"


def test_one_retriever_serves_one_event_loop_after_another(build):
    retriever = build()
    assert [asyncio.run(retriever.aexplain("q")).error for _ in range(4)] == [None] * 4


async def test_cancelling_a_query_drops_the_judges_request(driver, build, server):
    async def until(condition):
        deadline = time.monotonic() + 20
        while not condition():
            assert time.monotonic() < deadline
            await asyncio.sleep(0.01)

    server.fault = "hang"
    task = asyncio.create_task(driver.arun(build(judge_timeout=600), "q"))
    await until(lambda: server.unanswered == 1)
    task.cancel()
    await until(lambda: server.unanswered == 0)
    assert task.cancelled()

"""A whole search, through the real `openai` client, against a server that misbehaves."""

import asyncio
import threading
import traceback
from concurrent.futures import ThreadPoolExecutor

import pytest

from dat_integrations.core import breaker
from dat_integrations.judges import OpenAIJudge
from tests.judges.rig import disagreeing, eventually, output_of

KEY = "plain-looking-secret"


def over(server, **options):
    return disagreeing(OpenAIJudge("m", base_url=server.url, api_key=KEY), **options)


@pytest.mark.parametrize(
    ("fault", "cause"),
    [
        ("hang", "timed out"),
        ("drip", "timed out"),
        (401, "401"),
        (429, "429"),
        (500, "500"),
        ("malformed", "malformed"),
        ("reset", "Connection"),
    ],
)
def test_a_fault_gives_the_prior_and_a_warning_with_its_cause(server, search, caplog, fault, cause):
    server.fault = fault
    dat = over(server, prior_alpha=0.3, judge_timeout=0.5 if cause == "timed out" else 30)
    decision = search(dat)
    assert (decision.reason, decision.alpha, decision.grades) == ("judge_failed", 0.3, {})
    assert [hit.id for hit in decision.hits] == ["s", "d"]
    assert cause in decision.error
    assert [cause in message for message in caplog.messages] == [True]
    assert KEY not in f"{caplog.text} {decision} {decision!r}"
    # The request is dropped too, and with it the thread or task that was waiting for it.
    eventually(lambda: not server.unanswered)
    assert server.count <= 1


def test_a_raised_error_shows_no_key_in_its_traceback(server, search):
    server.fault = 401
    with pytest.raises(Exception, match="401") as raised:
        search(over(server, on_judge_error="raise"))
    assert KEY not in "".join(traceback.format_exception(raised.value))


def test_a_failing_judge_is_paused_without_flooding_the_log(server, search, caplog, monkeypatch):
    monkeypatch.setattr(breaker, "FIRST_PAUSE", 600)
    server.fault = 500
    dat = over(server)
    decisions = [search(dat) for _ in range(30)]
    assert {decision.reason for decision in decisions} == {"judge_failed"}
    assert server.count == sum(decision.judge_calls for decision in decisions) == 8
    assert "paused" in decisions[-1].error
    assert "500" in decisions[-1].error
    assert len(caplog.messages) == 2


def test_a_paused_judge_recovers_unaided(server, search, monkeypatch):
    monkeypatch.setattr(breaker, "FIRST_PAUSE", 0.3)
    server.fault = 429
    dat = over(server)
    eventually(lambda: "paused" in search(dat).error)
    server.fault = None
    eventually(lambda: search(dat).reason == "judged")
    assert [search(dat).reason for _ in range(3)] == ["judged"] * 3


async def test_scattered_faults_never_pause_the_judge(server):
    server.fault, server.delay = lambda number: None if number % 5 else 500, 0.05
    dat = over(server, judge_timeout=60)
    decisions = await asyncio.gather(*(dat.asearch("q") for _ in range(100)))
    assert sum(decision.reason == "judged" for decision in decisions) == 80
    assert (await dat.asearch("q")).reason == "judged"


def test_a_hung_server_does_not_pile_up_threads(server):
    server.fault = "hang"
    dat, before = over(server, judge_timeout=0.1), threading.active_count()
    with ThreadPoolExecutor(4) as threads:
        reasons = {decision.reason for decision in threads.map(dat.search, ["q"] * 200)}
    assert reasons == {"judge_failed"}
    assert threading.active_count() - before < 30


async def test_cancelling_a_query_drops_its_request(server, caplog):
    server.fault = "hang"
    query = asyncio.create_task(over(server, judge_timeout=600).asearch("q"))
    await asyncio.to_thread(eventually, lambda: server.unanswered)
    query.cancel()
    with pytest.raises(asyncio.CancelledError):
        await query
    await asyncio.to_thread(eventually, lambda: not server.unanswered)
    assert not caplog.messages


def test_the_process_exits_while_requests_still_hang(server):
    server.fault = "hang"
    script = """
        from dat_integrations.judges import OpenAIJudge
        from tests.judges.rig import async_search, disagreeing
        dat = disagreeing(OpenAIJudge("m", base_url=sys.argv[1], timeout=3600), judge_timeout=0.3)
        print(dat.search("q").reason, async_search(dat).reason)
    """
    assert output_of(script, server.url) == ["judge_failed"] * 2

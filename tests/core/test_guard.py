import asyncio
import gc
import math
import os
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from types import SimpleNamespace

import pytest

from dat_integrations.core import breaker
from dat_integrations.core.guard import Budget, Guard
from dat_integrations.core.judge import JudgeError, JudgeTimeoutError, judge_timeout
from tests.judges.rig import eventually, output_of


def sync_grade(guard, budget):
    return guard.grade(budget, "q", ["a", "b"])


def async_grade(guard, budget):
    return asyncio.run(guard.agrade(budget, "q", ["a", "b"]))


@pytest.fixture(params=[sync_grade, async_grade], ids=["sync", "async"])
def grade(request):
    return request.param


@pytest.fixture
def gate():
    gate = threading.Event()
    yield gate
    gate.set()


def guarding(grade=lambda query, passages: [3, 1], **more):
    return Guard(SimpleNamespace(grade=grade, **more))


@pytest.mark.parametrize("answer", [[3], [3, 1, 2], [3, 6], [-1, 3], [3, math.nan], "31", None, 3])
def test_an_invalid_answer_is_a_failure(grade, answer):
    with pytest.raises(JudgeError):
        grade(guarding(lambda *_: answer), Budget(30))


def test_a_hung_judge_is_abandoned_and_leaves_no_time_for_a_second_call(grade, gate):
    calls, budget = [], Budget(0.2)
    guard = guarding(lambda *_: calls.append(1) or gate.wait())
    for _ in range(2):
        with pytest.raises(JudgeTimeoutError, match=r"judge_timeout=0\.2 s"):
            grade(guard, budget)
    assert calls == [1]


def test_a_lazy_answer_is_under_the_deadline_too(grade, gate):
    guard = guarding(lambda query, passages: (gate.wait(20) for _ in passages))
    with pytest.raises(JudgeTimeoutError):
        grade(guard, Budget(0.05))


def test_the_judge_is_told_the_timeout(grade):
    assert grade(guarding(lambda *_: [judge_timeout.get(), 0]), Budget(4.5)) == [4.5, 0]
    assert judge_timeout.get() is None


def test_loading_happens_once_and_is_not_a_timeout(grade):
    loads = []
    guard = guarding(load=lambda: loads.append(time.sleep(0.7)))
    with ThreadPoolExecutor(4) as threads:
        assert list(threads.map(lambda _: grade(guard, Budget(0.5)), range(4))) == [[3, 1]] * 4
    assert len(loads) == 1


def test_queries_share_a_failed_load_and_a_later_one_tries_again(grade):
    def load():
        loads.append(1)
        if len(loads) == 1:
            time.sleep(0.5)
            raise OSError("no network")

    loads = []
    guard = guarding(load=load)
    with ThreadPoolExecutor(4) as threads:
        tries = [threads.submit(grade, guard, Budget(30)) for _ in range(4)]
    assert [str(one.exception()) for one in tries] == ["no network"] * 4
    assert grade(guard, Budget(30)) == [3, 1]


async def test_a_judge_that_ignores_cancellation_does_not_hold_up_the_query():
    async def stubborn(query, passages):
        try:
            await asyncio.Event().wait()
        finally:
            await released.wait()

    released = asyncio.Event()
    with pytest.raises(JudgeTimeoutError):
        await guarding(agrade=stubborn).agrade(Budget(0.05), "q", ["a", "b"])
    released.set()


async def test_a_cancellation_inside_the_judge_is_its_failure_and_not_the_callers():
    async def cancelled(query, passages):
        raise asyncio.CancelledError

    with pytest.raises(JudgeError, match="cancelled"):
        await guarding(agrade=cancelled).agrade(Budget(30), "q", ["a", "b"])


async def test_cancelled_queries_cancel_their_calls_and_do_not_pause_the_judge():
    async def slow(query, passages):
        started.set()
        try:
            await asyncio.Event().wait()
        finally:
            ended.set()

    guard = guarding(agrade=slow)
    for _ in range(12):
        started, ended = asyncio.Event(), asyncio.Event()
        query = asyncio.create_task(guard.agrade(Budget(600), "q", ["a", "b"]))
        await asyncio.wait_for(started.wait(), 15)
        query.cancel()
        await asyncio.wait_for(ended.wait(), 15)
    assert sync_grade(guard, Budget(30)) == [3, 1]


def test_threads_stay_bounded_however_long_a_judge_hangs(gate, monkeypatch):
    monkeypatch.setattr(breaker, "FIRST_PAUSE", 0)
    stuck = []
    guard = guarding(lambda *_: stuck.append(1) or gate.wait())
    with ThreadPoolExecutor(20) as threads:
        tries = [threads.submit(sync_grade, guard, Budget(0.02)) for _ in range(400)]
    assert {type(one.exception()) for one in tries} == {JudgeTimeoutError}
    assert 64 < len(stuck) <= 128


def test_a_guards_threads_end_with_it():
    used = []
    sync_grade(guarding(lambda *_: used.append(threading.current_thread()) or [0, 0]), Budget(30))
    gc.collect()
    eventually(lambda: not used[0].is_alive(), seconds=5)


def test_the_process_exits_with_a_hung_judge():
    script = """
        import threading, types
        from tests.judges.rig import async_search, disagreeing
        judge = types.SimpleNamespace(grade=lambda *_: threading.Event().wait())
        dat = disagreeing(judge, judge_timeout=0.05)
        print(dat.search("q").reason, async_search(dat).reason)
    """
    assert output_of(script) == ["judge_failed"] * 2


@pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")
def test_a_worker_forked_in_the_middle_of_a_load_loads_for_itself():
    script = """
        import os, signal, threading, types
        from tests.judges.rig import disagreeing
        parent, loading = os.getpid(), threading.Event()
        def load():
            loading.set()
            if os.getpid() == parent:
                threading.Event().wait()
        dat = disagreeing(types.SimpleNamespace(grade=lambda *_: [3, 1], load=load))
        threading.Thread(target=dat.search, args=["q"], daemon=True).start()
        loading.wait()
        if os.fork():
            os.wait()
        else:
            signal.alarm(20)
            print(dat.search("q").reason)
    """
    assert output_of(script) == ["judged"]

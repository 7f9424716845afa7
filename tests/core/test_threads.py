import asyncio
import random
import threading
from concurrent.futures import ThreadPoolExecutor
from contextvars import ContextVar
from functools import partial

import pytest

from dat_integrations.core import threads
from dat_integrations.core.threads import DaemonPool
from tests.judges.rig import eventually


@pytest.fixture
def gate():
    gate = threading.Event()
    yield gate
    gate.set()


def outcome(job):
    assert job.wait(15)
    return job.result()


def hang(pool, gate):
    started = threading.Event()
    job = pool.submit(lambda: started.set() or gate.wait())
    assert started.wait(15)
    return job


def test_a_job_gives_its_value_or_its_error_in_the_callers_context():
    tenant, pool = ContextVar("tenant"), DaemonPool(1)
    tenant.set("acme")
    assert outcome(pool.submit(tenant.get)) == "acme"
    with pytest.raises(ZeroDivisionError):
        outcome(pool.submit(lambda: 1 / 0))


def test_calls_in_turn_share_one_thread():
    pool = DaemonPool(8)
    assert len({outcome(pool.submit(threading.current_thread)) for _ in range(200)}) == 1


def test_as_many_calls_as_the_limit_run_at_once():
    pool, barrier = DaemonPool(6), threading.Barrier(6, timeout=15)
    jobs = [pool.submit(barrier.wait) for _ in range(6)]
    assert sorted(map(outcome, jobs)) == [0, 1, 2, 3, 4, 5]


def test_abandoning_a_hung_call_lets_a_waiting_one_start(gate):
    pool = DaemonPool(1)
    hung, waiting = hang(pool, gate), pool.submit(lambda: "ran")
    assert not waiting.wait(0.05)
    pool.abandon(hung)
    assert outcome(waiting) == "ran"


def test_hung_calls_take_at_most_twice_the_limit_and_abandoned_ones_never_start(gate):
    pool, ran = DaemonPool(2), []
    for _ in range(4):
        pool.abandon(hang(pool, gate))
    late = pool.submit(partial(ran.append, "late"))
    assert not late.wait(0.05)
    pool.abandon(late)
    gate.set()
    outcome(pool.submit(partial(ran.append, "next")))
    assert ran == ["next"]


def test_closing_ends_idle_threads():
    pool = DaemonPool(1)
    thread = outcome(pool.submit(threading.current_thread))
    pool.close()
    eventually(lambda: not thread.is_alive(), seconds=5)


def test_no_job_is_lost_while_threads_come_and_go(monkeypatch):
    monkeypatch.setattr(threads, "_IDLE_SECONDS", 0.0002)
    pool = DaemonPool(3)

    def caller(seed):
        rng = random.Random(seed)
        for number in range(200):
            job = pool.submit(partial(int, number))
            if rng.random() < 0.2:
                pool.abandon(job)
                threading.Event().wait(rng.random() / 1000)
            else:
                assert outcome(job) == number

    with ThreadPoolExecutor(6) as callers:
        list(callers.map(caller, range(6)))


def test_a_call_that_outlives_its_event_loop_does_no_harm(gate):
    async def give_up():
        with pytest.raises(TimeoutError):
            await asyncio.wait_for(pool.arun(gate.wait), 0.05)

    pool = DaemonPool(1)
    asyncio.run(give_up())
    gate.set()
    assert asyncio.run(pool.arun(lambda: "ran")) == "ran"

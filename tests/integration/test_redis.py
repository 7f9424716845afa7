"""The judge's cache on a real Redis, which is shared, dies, freezes and returns."""

import multiprocessing
import signal
import time
from concurrent.futures import ProcessPoolExecutor
from itertools import count

import pytest
import redis

from dat_integrations import DAT, Hit
from dat_integrations.judges import CachedJudge, OpenAIJudge
from tests.integration import servers
from tests.loopback import LoopbackServer

pytestmark = pytest.mark.integration


@pytest.fixture
def port():
    return servers.free_port()


@pytest.fixture
def model():
    with LoopbackServer("3 1") as server:
        yield server


@pytest.fixture
def ask(driver, explain, model, port):
    """A query's decision, from a retriever whose judge is cached in Redis."""
    dense, sparse = (driver.scripted([(side, side, 1.0)]) for side in ("dense", "sparse"))
    retriever = driver.retriever(dense, sparse, judge=cached(model.url, port))
    return lambda query: explain(retriever, query)


def cached(url, port, name="judge"):
    return CachedJudge(OpenAIJudge(name, base_url=url), f"redis://127.0.0.1:{port}/0")


def worker(url, port, name, queries):
    """What another process pays for these queries, and their alphas."""
    dense, sparse = (lambda query, s=side: [Hit(s, s, 1.0)] for side in ("dense", "sparse"))
    dat = DAT(dense=dense, sparse=sparse, judge=cached(url, port, name))
    return [(decision.judge_calls, decision.alpha) for decision in map(dat.search, queries)]


def wait_until_cached(ask):
    deadline = time.monotonic() + 60
    for number in count():
        ask(f"again {number}")
        if ask(f"again {number}").judge_calls == 0:
            return
        assert time.monotonic() < deadline, "the cache did not come back"
        time.sleep(0.2)


def test_two_processes_share_grades_but_two_models_do_not(model, port):
    spawn = multiprocessing.get_context("spawn")
    with servers.redis(port), ProcessPoolExecutor(1, spawn) as other:

        def elsewhere(name, queries):
            return other.submit(worker, model.url, port, name, queries).result()

        assert worker(model.url, port, "judge", ["ours"]) == [(1, 0.8)]
        model.reply = "1 3"
        assert elsewhere("judge", ["ours", "theirs"]) == [(0, 0.8), (1, 0.2)]
        assert worker(model.url, port, "judge", ["theirs"]) == [(0, 0.2)]
        assert elsewhere("another", ["ours"]) == [(1, 0.2)]
    assert model.count == 3


def test_entries_expire_and_hold_neither_text_nor_failures(model, port):
    with servers.redis(port), redis.Redis("127.0.0.1", port) as client:
        model.fault = 500
        assert worker(model.url, port, "judge", ["confidential"]) == [(1, 0.5)]
        assert client.keys() == []
        model.fault = None
        assert worker(model.url, port, "judge", ["confidential"]) == [(1, 0.8)]
        (key,) = client.keys()
        assert 29 < client.ttl(key) / 86_400 <= 30
        assert b"confidential" not in key + client.get(key)


def test_a_full_redis_still_serves_what_it_has(model, port):
    with servers.redis(port), redis.Redis("127.0.0.1", port) as client:
        worker(model.url, port, "judge", ["old"])
        client.config_set("maxmemory", 1)
        paid = worker(model.url, port, "judge", ["new", "new", "new", "old"])
    assert paid == [(1, 0.8), (1, 0.8), (1, 0.8), (0, 0.8)]


def test_queries_are_judged_while_redis_is_dead_and_cached_once_it_returns(ask, port, caplog):
    with servers.redis(port):
        assert [ask("query").judge_calls for _ in range(2)] == [1, 0]
    outage = [ask("query") for _ in range(5)]
    assert {(d.reason, d.alpha, d.judge_calls) for d in outage} == {("judged", 0.8, 1)}
    assert caplog.text.count("cache in Redis cannot be read") == 1
    with servers.redis(port):
        wait_until_cached(ask)


def test_a_frozen_redis_holds_up_no_query(ask, port):
    with servers.redis(port) as process:
        ask("query")
        process.send_signal(signal.SIGSTOP)
        assert {(ask("query").reason, ask("query").judge_calls) for _ in range(2)} == {
            ("judged", 1)
        }
        process.send_signal(signal.SIGCONT)
        wait_until_cached(ask)
        assert ask("query").judge_calls == 0

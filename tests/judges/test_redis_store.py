"""Redis when it is out of reach. A working server is in the integration suite."""

import contextlib
import pickle
import socket

import pytest
import redis
import redis.asyncio

from dat_integrations.core import breaker
from dat_integrations.judges import CachedJudge
from tests.judges.rig import ByLength, disagreeing


@pytest.fixture
def port():
    """A port that is ours, and refuses connections until it is told to listen."""
    with socket.socket() as port:
        port.bind(("127.0.0.1", 0))
        yield port


def url(port):
    return f"redis://:hunter2-secret@127.0.0.1:{port.getsockname()[1]}/0"


def connections(port):
    port.setblocking(False)
    count = 0
    with contextlib.suppress(BlockingIOError):
        while True:
            port.accept()[0].close()
            count += 1
    return count


def test_a_refused_connection_costs_one_warning_and_no_query(port, search, caplog):
    dat = disagreeing(CachedJudge(ByLength(), url(port)))
    assert {search(dat).reason for _ in range(10)} == {"judged"}
    assert ["Redis cannot be read" in message for message in caplog.messages] == [True]
    assert "hunter2" not in caplog.text


@pytest.mark.parametrize("own_client", [False, True], ids=["URL", "client without a timeout"])
def test_a_silent_server_is_soon_left_alone(port, search, monkeypatch, own_client):
    monkeypatch.setattr(breaker, "FIRST_PAUSE", 600)
    port.listen(50)
    store = redis.Redis.from_url(url(port), socket_timeout=None) if own_client else url(port)
    dat = disagreeing(CachedJudge(ByLength(), store), judge_timeout=1)
    assert {search(dat).reason for _ in range(20)} == {"judged"}
    assert 1 <= connections(port) <= 2


def test_a_cache_named_by_url_pickles(port):
    cache = pickle.loads(pickle.dumps(CachedJudge(ByLength(), url(port))))
    assert cache.grade("q", ["a"]) == [1]


def test_an_async_client_is_refused_at_construction(port):
    with pytest.raises(TypeError, match="sync Redis client"):
        CachedJudge(ByLength(), redis.asyncio.Redis.from_url(url(port)))

import pytest

from tests.judges.rig import async_search, sync_search
from tests.loopback import LoopbackServer


@pytest.fixture(autouse=True)
def no_openai_settings(monkeypatch):
    monkeypatch.delenv("OPENAI_API_KEY", raising=False)
    monkeypatch.delenv("OPENAI_BASE_URL", raising=False)


@pytest.fixture
def server():
    with LoopbackServer("3 1") as server:
        yield server


@pytest.fixture(params=[sync_search, async_search], ids=["sync", "async"])
def search(request):
    return request.param

import asyncio
from types import SimpleNamespace

import pytest
from llama_index.core import Settings

from tests.loopback import LoopbackServer


@pytest.fixture(params=["sync", "async"])
def run(request):
    """`retrieve` and `explain`, by the sync path and by the async one."""
    if request.param == "sync":
        return SimpleNamespace(
            retrieve=lambda retriever, query: retriever.retrieve(query),
            explain=lambda retriever, query: retriever.explain(query),
        )
    return SimpleNamespace(
        retrieve=lambda retriever, query: asyncio.run(retriever.aretrieve(query)),
        explain=lambda retriever, query: asyncio.run(retriever.aexplain(query)),
    )


@pytest.fixture
def server():
    with LoopbackServer("5 1") as server:
        yield server


@pytest.fixture(autouse=True)
def _settings_restored():
    before = dict(vars(Settings))
    yield
    vars(Settings).update(before)

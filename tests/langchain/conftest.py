import asyncio

import pytest
from langchain_openai import ChatOpenAI

from tests.langchain.fixtures import KEY
from tests.loopback import LoopbackServer


@pytest.fixture(params=["sync", "async"])
def call(request):
    """`call(obj, "invoke", ...)` runs `obj.invoke(...)`, and then `obj.ainvoke(...)`."""
    if request.param == "sync":
        yield lambda target, method, *args, **kwargs: getattr(target, method)(*args, **kwargs)
        return
    with asyncio.Runner() as loop:
        yield lambda target, method, *args, **kwargs: loop.run(
            getattr(target, f"a{method}")(*args, **kwargs)
        )


@pytest.fixture
def server():
    with LoopbackServer("3 1") as running:
        yield running


@pytest.fixture
def model(server):
    return ChatOpenAI(model="judge", base_url=server.url, api_key=KEY, max_retries=0)

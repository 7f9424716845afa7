import asyncio
import importlib

import pytest


@pytest.fixture(params=["langchain", "llama_index"])
def driver(request):
    return importlib.import_module(f"tests.conformance.{request.param}").DRIVER


@pytest.fixture(params=["sync", "async"])
def mode(request):
    return request.param


@pytest.fixture
def runner():
    with asyncio.Runner() as loop:
        yield loop


@pytest.fixture
def run(driver, mode, runner):
    """A retriever's results for a query, by the sync call and then by the async one."""
    if mode == "sync":
        return driver.run
    return lambda retriever, query: runner.run(driver.arun(retriever, query))


@pytest.fixture
def explain(mode, runner):
    """A retriever's decision for a query, by the sync call and then by the async one."""
    if mode == "sync":
        return lambda retriever, query: retriever.explain(query)
    return lambda retriever, query: runner.run(retriever.aexplain(query))

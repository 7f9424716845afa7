"""Threads and the event loop. Barriers, not clocks, show what runs side by side."""

import asyncio
import threading
from contextvars import ContextVar

import pytest
from langchain_community.retrievers import BM25Retriever
from langchain_community.vectorstores import FAISS
from langchain_core.documents import Document
from langchain_core.retrievers import BaseRetriever
from langchain_core.runnables import RunnableLambda
from langchain_core.vectorstores import InMemoryVectorStore

from dat_integrations.langchain import DATRetriever
from tests.conformance.corpus import Witness
from tests.conformance.driver import embed
from tests.conformance.langchain import WordEmbeddings
from tests.langchain.fixtures import QUERY, Runs, alone, disagreeing, documents, store, texts

# More than asyncio's default executor has threads on any machine.
AT_ONCE = 40


def blocking_children(wait):
    class Waiting(WordEmbeddings):
        def embed_query(self, text):
            wait()
            return super().embed_query(text)

    def search(query):
        wait()
        return documents()

    class Plain(BaseRetriever):
        def _get_relevant_documents(self, query, *, run_manager):
            return search(query)

    class WithoutRunManager(BaseRetriever):
        def _get_relevant_documents(self, query):
            return search(query)

    bm25 = BM25Retriever.from_documents(documents())
    bm25.preprocess_func = lambda query: search(query) and query.split()
    return {
        "retriever": Plain(),
        "old retriever": WithoutRunManager(),
        "bm25": bm25,
        "function": RunnableLambda(search),
        "chain": Plain().with_retry() | list,
        "fallbacks": Plain().with_fallbacks([Plain()]),
        "in-memory store": store(embeddings=Waiting()).as_retriever(),
        "faiss, mmr": store(FAISS, Waiting()).as_retriever(search_type="mmr"),
        "embedded": DATRetriever.from_documents(documents(), Waiting(), judge=Witness()).dense,
    }


@pytest.mark.parametrize("kind", blocking_children(None))
async def test_blocking_children_neither_block_the_loop_nor_queue_for_its_executor(kind):
    retriever = alone(blocking_children(threading.Barrier(AT_ONCE, timeout=10).wait)[kind])
    found = await asyncio.gather(*(retriever.ainvoke(QUERY) for _ in range(AT_ONCE)))
    assert [len(one) for one in found] == [4] * AT_ONCE


@pytest.mark.parametrize("kind", [InMemoryVectorStore, FAISS])
async def test_an_in_process_store_awaits_its_embeddings_and_scans_off_the_loop(kind):
    class AsyncOnly(WordEmbeddings):
        embed_query = None

        async def aembed_query(self, text):
            return embed(text)

    threads = set()
    arguments = {"filter": lambda _: threads.add(threading.current_thread().name) or True}
    assert await alone(store(kind, AsyncOnly()).as_retriever(search_kwargs=arguments)).ainvoke("q")
    assert threads == {"dat-worker"}


def test_the_children_run_side_by_side(call):
    both = threading.Barrier(2, timeout=10)
    child = RunnableLambda(lambda query: [f"arrived {both.wait()}"])
    assert len(call(disagreeing(dense=child, sparse=child), "invoke", "q")) == 2


def test_children_and_judge_see_the_callers_context_variables(call):
    tenant, seen = ContextVar("tenant"), []

    def note(answer):
        return RunnableLambda(lambda _: seen.append(tenant.get()) or answer)

    retriever = DATRetriever(dense=note(["a"]), sparse=note(["b"]), judge=note("3 1"))

    class Request:
        def serve(self):
            tenant.set("a")
            return retriever.invoke("q")

        async def aserve(self):
            tenant.set("a")
            return await retriever.ainvoke("q")

    call(Request(), "serve")
    assert seen == ["a"] * 3


def test_a_calls_config_does_not_outlive_it():
    runs, retriever = Runs(), disagreeing()
    with pytest.raises(TypeError):
        retriever.invoke(None, {"callbacks": [runs]})
    retriever.invoke("q", {"callbacks": [runs]})
    retriever.invoke("q")
    assert len(runs.traced_runs) == 2


async def test_async_children_are_awaited_and_cancelled_with_the_query():
    started, cancelled = asyncio.Barrier(3), asyncio.Queue()

    async def hang(query):
        try:
            await started.wait()
            await asyncio.Event().wait()
        finally:
            cancelled.put_nowait(query)

    retriever = disagreeing(dense=RunnableLambda(hang), sparse=RunnableLambda(hang))
    task = asyncio.create_task(retriever.ainvoke("q"))
    async with asyncio.timeout(10):
        await started.wait()
        task.cancel()
        assert [await cancelled.get() for _ in range(2)] == ["q", "q"]


async def test_the_sync_call_works_inside_a_running_loop():
    child = RunnableLambda(lambda query: [Document(query)])
    assert texts(disagreeing(dense=child).invoke("q"))[0] == "q"

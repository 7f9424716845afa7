import asyncio
import threading

import pytest
from llama_index.core import StorageContext
from llama_index.core.retrievers import VectorIndexRetriever
from llama_index.core.schema import TextNode
from llama_index.core.vector_stores import SimpleVectorStore
from llama_index.retrievers.bm25 import BM25Retriever
from llama_index.vector_stores.qdrant import QdrantVectorStore
from qdrant_client import AsyncQdrantClient

from tests.llama_index.parts import (
    Listed,
    WordEmbedding,
    hybrid,
    ids,
    make_index,
    make_nodes,
    on_a_loop,
)


class Forwarding(Listed):
    async def _aretrieve(self, query_bundle):
        return self._retrieve(query_bundle)


class Inheriting(VectorIndexRetriever):
    async def _aretrieve(self, query_bundle):
        return await super()._aretrieve(query_bundle)


@pytest.fixture
def watch(monkeypatch):
    """Record, for each call of a sync method, whether it ran on an event loop."""

    def watch(kind, name):
        calls, method = [], getattr(kind, name)

        def watched(self, *args, **kwargs):
            calls.append(on_a_loop())
            return method(self, *args, **kwargs)

        monkeypatch.setattr(kind, name, watched)
        return calls

    return watch


async def test_bm25_runs_off_the_loop(watch):
    sparse = BM25Retriever(make_nodes())
    calls = watch(type(sparse.bm25), "retrieve")
    assert ids(await hybrid(dense=Listed(), sparse=sparse).aretrieve("postman")) == ["dog"]
    assert calls == [False]


@pytest.mark.parametrize("kind", [Listed, Forwarding])
def test_blocking_children_run_side_by_side(run, monkeypatch, kind):
    both = threading.Barrier(2, timeout=10)

    def meet(self, query_bundle):
        both.wait()
        return self.hits

    monkeypatch.setattr(Listed, "_retrieve", meet)
    dense, sparse = kind(("a", 1)), kind(("b", 1))
    assert ids(run.retrieve(hybrid(dense=dense, sparse=sparse), "q")) == ["a", "b"]


@pytest.mark.parametrize("kind", [VectorIndexRetriever, Inheriting])
async def test_a_store_and_a_model_that_only_block_run_off_the_loop(watch, kind):
    dense = kind(make_index())
    searches = watch(SimpleVectorStore, "query")
    embeddings = watch(WordEmbedding, "_get_query_embedding")
    assert ids(await hybrid(dense=dense).aretrieve("kitten"))[0] == "cat"
    assert (searches, embeddings) == ([False], [False])


async def test_a_store_that_is_really_async_is_awaited():
    class AsyncOnly(SimpleVectorStore):
        def query(self, query, **kwargs):
            raise NotImplementedError

        async def aquery(self, query, **kwargs):
            await asyncio.sleep(0)
            return SimpleVectorStore.query(self, query)

    index = make_index(storage_context=StorageContext.from_defaults(vector_store=AsyncOnly()))
    assert ids(await hybrid(dense=index.as_retriever()).aretrieve("kitten"))[0] == "cat"


async def test_a_filter_written_only_for_the_sync_path_holds_on_the_async_one():
    class NoCats(VectorIndexRetriever):
        def _retrieve(self, query_bundle):
            return [hit for hit in super()._retrieve(query_bundle) if hit.node_id != "cat"]

    dense = NoCats(make_index())
    assert "cat" in ids(await dense.aretrieve("kitten"))
    assert "cat" not in ids(await hybrid(dense=dense).aretrieve("kitten"))


async def test_cancelling_a_query_cancels_an_async_child():
    started, cancelled = asyncio.Event(), asyncio.Event()

    class Waiting(Listed):
        async def _aretrieve(self, query_bundle):
            started.set()
            try:
                await asyncio.Event().wait()
            finally:
                cancelled.set()

    query = asyncio.create_task(hybrid(sparse=Waiting()).aretrieve("q"))
    await started.wait()
    query.cancel()
    async with asyncio.timeout(10):
        assert await cancelled.wait()


async def test_an_async_path_that_only_blocks_still_gives_its_own_answer():
    class Narrower(Listed):
        async def _aretrieve(self, query_bundle):
            self.blocked = on_a_loop()
            return self._retrieve(query_bundle)[1:]

    dense = Narrower(("a", 2), ("b", 1))
    assert ids(await hybrid(dense=dense, sparse=Listed()).aretrieve("q")) == ["b"]
    assert dense.blocked is False


async def test_qdrant_with_only_an_async_client_is_awaited():
    store = QdrantVectorStore("notes", aclient=AsyncQdrantClient(":memory:"), index_doc_id=False)
    index = make_index([], storage_context=StorageContext.from_defaults(vector_store=store))
    await index.ainsert_nodes([TextNode(text="cat"), TextNode(text="dog")])
    hits = await hybrid(dense=index.as_retriever(), sparse=Listed()).aretrieve("puppy")
    assert [hit.text for hit in hits] == ["dog", "cat"]

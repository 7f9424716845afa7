"""In-process searches get few threads, or they would crowd out the event loop and the judge."""

import asyncio
import threading
import time

import pytest
from bm25s import BM25
from langchain_community.retrievers import BM25Retriever as RankBM25Retriever
from langchain_core.vectorstores import InMemoryVectorStore
from llama_index.core.schema import IndexNode
from llama_index.core.vector_stores import SimpleVectorStore
from llama_index.retrievers.bm25 import BM25Retriever
from rank_bm25 import BM25Okapi

from dat_integrations import langchain, llama_index
from dat_integrations.embedded.bm25 import BM25Index
from tests.conformance.corpus import Witness
from tests.conformance.langchain import AsyncEmbeddings, WordEmbeddings
from tests.langchain.fixtures import QUERY, alone, documents, store
from tests.llama_index.parts import Listed, hybrid, ids, make_index, make_nodes

AT_ONCE = 20


def in_langchain(child):
    return lambda: alone(child).ainvoke(QUERY)


def in_llama_index(child):
    return lambda: hybrid(dense=child, sparse=Listed()).aretrieve("postman")


def embedded_in_langchain():
    both = langchain.DATRetriever.from_documents(documents(), WordEmbeddings(), judge=Witness())
    return in_langchain(both.sparse)


def embedded_in_llama_index():
    return in_llama_index(llama_index.DATRetriever.from_index(make_index(), Witness()).sparse)


@pytest.mark.parametrize(
    ("kind", "method", "build"),
    [
        (
            InMemoryVectorStore,
            "similarity_search_with_score_by_vector",
            lambda: in_langchain(store(embeddings=AsyncEmbeddings()).as_retriever()),
        ),
        (
            BM25Okapi,
            "get_scores",
            lambda: in_langchain(RankBM25Retriever.from_documents(documents())),
        ),
        (BM25Index, "search", embedded_in_langchain),
        (SimpleVectorStore, "query", lambda: in_llama_index(make_index().as_retriever())),
        (BM25, "retrieve", lambda: in_llama_index(BM25Retriever(make_nodes()))),
        (BM25Index, "search", embedded_in_llama_index),
    ],
)
async def test_many_queries_share_a_few_threads(monkeypatch, kind, method, build):
    query, search, threads = build(), getattr(kind, method), set()

    def slow(*args, **kwargs):
        threads.add(threading.get_ident())
        time.sleep(0.02)  # So that no thread is free for the next query.
        return search(*args, **kwargs)

    monkeypatch.setattr(kind, method, slow)
    assert all(await asyncio.gather(*(query() for _ in range(AT_ONCE))))
    # Two, and as many again if an earlier test abandoned its calls.
    assert 1 <= len(threads) <= 4
    assert threading.get_ident() not in threads


async def test_a_subclass_that_waits_is_not_held_to_them():
    together = threading.Barrier(AT_ONCE, timeout=10)

    class Waiting(BM25Retriever):
        def _retrieve(self, query_bundle):
            together.wait()
            return super()._retrieve(query_bundle)

    query = in_llama_index(Waiting(make_nodes()))
    found = await asyncio.gather(*(query() for _ in range(AT_ONCE)))
    assert list(map(ids, found)) == [["dog"]] * AT_ONCE


async def test_nor_is_a_bm25_that_links_to_a_retriever_that_waits():
    together = threading.Barrier(AT_ONCE, timeout=10)

    class Waiting(Listed):
        def _retrieve(self, query_bundle):
            together.wait()
            return self.hits

    link = IndexNode(text="postman", index_id="remote")
    query = in_llama_index(BM25Retriever([link], object_map={"remote": Waiting(("a", 1))}))
    found = await asyncio.gather(*(query() for _ in range(AT_ONCE)))
    assert list(map(ids, found)) == [["a"]] * AT_ONCE

"""The conformance suite's driver for LangChain."""

import copy
import uuid
from typing import Any

from langchain_community.retrievers import BM25Retriever, TFIDFRetriever
from langchain_community.vectorstores import FAISS
from langchain_community.vectorstores.utils import DistanceStrategy
from langchain_core.documents import Document
from langchain_core.embeddings import Embeddings
from langchain_core.retrievers import BaseRetriever
from langchain_core.vectorstores import InMemoryVectorStore
from langchain_openai import ChatOpenAI

from dat_integrations.langchain import DATRetriever
from tests.conformance.driver import Driver, Result, embed


class WordEmbeddings(Embeddings):
    def embed_documents(self, texts):
        return [embed(text) for text in texts]

    def embed_query(self, text):
        return embed(text)


class AsyncEmbeddings(WordEmbeddings):
    async def aembed_query(self, text):
        return self.embed_query(text)


class Scripted(BaseRetriever):
    """Hands out its stored documents, as real children do, or raises."""

    docs: Any

    def _get_relevant_documents(self, query, *, run_manager):
        if isinstance(self.docs, Exception):
            raise self.docs
        return self.docs


class TenantTFIDF(TFIDFRetriever):
    tenant: str

    def _get_relevant_documents(self, query, *, run_manager):
        found = super()._get_relevant_documents(query, run_manager=run_manager)
        return [document for document in found if document.metadata["tenant"] == self.tenant]


class TenantBM25(BM25Retriever):
    tenant: str

    def _get_relevant_documents(self, query, *, run_manager):
        found = super()._get_relevant_documents(query, run_manager=run_manager)
        return [document for document in found if document.metadata["tenant"] == self.tenant]


def as_documents(rows):
    return [Document(row.text, metadata={"key": row.id, "tenant": row.tenant}) for row in rows]


def _memory(documents, tenant):
    store = InMemoryVectorStore.from_documents(documents, WordEmbeddings())
    return store, lambda document: document.metadata["tenant"] == tenant


def _faiss(documents, tenant, metric):
    strategy = {"l2": "EUCLIDEAN_DISTANCE", "ip": "MAX_INNER_PRODUCT"}[metric]
    options = {"distance_strategy": DistanceStrategy[strategy]}
    return FAISS.from_documents(documents, WordEmbeddings(), **options), {"tenant": tenant}


def _chroma(documents, tenant):
    from chromadb import EphemeralClient, Settings
    from langchain_chroma import Chroma

    client = EphemeralClient(Settings(anonymized_telemetry=False))
    options = {"client": client, "collection_name": uuid.uuid4().hex}
    return Chroma.from_documents(documents, WordEmbeddings(), **options), {"tenant": tenant}


def _qdrant(documents, tenant, metric):
    from langchain_qdrant import QdrantVectorStore
    from qdrant_client import models

    options = {"location": ":memory:", "distance": models.Distance[metric.upper()]}
    match = models.FieldCondition(
        key="metadata.tenant", match=models.MatchValue(value=tenant or "")
    )
    store = QdrantVectorStore.from_documents(documents, WordEmbeddings(), **options)
    return store, models.Filter(must=[match])


_VECTOR = {"memory": _memory, "faiss": _faiss, "chroma": _chroma, "qdrant": _qdrant}
_KEYWORD = {"bm25": (BM25Retriever, TenantBM25), "tfidf": (TFIDFRetriever, TenantTFIDF)}


class LangChainDriver(Driver):
    def child(self, store, rows, *, k, tenant=None):
        documents = as_documents(rows)
        if store in _KEYWORD:
            plain, filtering = _KEYWORD[store]
            if tenant is None:
                return plain.from_documents(documents, k=k)
            return filtering.from_documents(documents, k=k, tenant=tenant)
        name, *metric = store.split("-")
        vectors, by_tenant = _VECTOR[name](documents, tenant, *metric)
        filtered = {} if tenant is None else {"filter": by_tenant}
        return vectors.as_retriever(search_kwargs={"k": k, **filtered})

    def scripted(self, hits):
        if isinstance(hits, Exception):
            return Scripted(docs=hits)
        return Scripted(
            docs=[Document(text, metadata={"key": key, "score": s}) for key, text, s in hits]
        )

    def retriever(self, dense, sparse, *, k=4, **options):
        return DATRetriever(dense=dense, sparse=sparse, k=k, **options)

    def chat_model(self, url, key):
        return ChatOpenAI(model="judge", base_url=url, api_key=key)

    def run(self, retriever, query):
        return _results(retriever.invoke(query))

    async def arun(self, retriever, query):
        return _results(await retriever.ainvoke(query))

    def own_order(self, child, query):
        return [document.page_content for document in child.invoke(query)]

    def snapshot(self, child):
        identities = {name: id(value) for name, value in vars(child).items()}
        if hasattr(child, "docs"):
            return identities, copy.deepcopy(child.docs), getattr(child, "k", None)
        held = child.vectorstore.similarity_search("", k=1000)
        return identities, copy.deepcopy(held), dict(child.search_kwargs)


def _results(documents):
    return [Result(d.metadata["key"], d.page_content, d.metadata["dat_score"]) for d in documents]


DRIVER = LangChainDriver()

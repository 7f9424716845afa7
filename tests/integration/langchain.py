"""LangChain children on PostgreSQL and OpenSearch."""

import contextlib

from langchain_core.documents import Document
from langchain_core.retrievers import BaseRetriever
from langchain_postgres import PGEngine, PGVector, PGVectorStore
from opensearchpy import OpenSearch, helpers
from sqlalchemy import NullPool

from tests.conformance.driver import DIMENSIONS
from tests.conformance.langchain import WordEmbeddings, as_documents
from tests.integration.corpus import ROWS

INDEX = "langchain"


class OpenSearchBM25(BaseRetriever):
    """As users write it, since LangChain has none with scores or filters."""

    client: OpenSearch
    k: int
    tenant: str | None = None

    def _get_relevant_documents(self, query, *, run_manager):
        filters = [{"term": {"metadata.tenant.keyword": self.tenant}}] if self.tenant else []
        search = {"bool": {"must": {"match": {"content": query}}, "filter": filters}}
        found = self.client.search(index=INDEX, body={"query": search, "size": self.k})
        return [
            Document(source["content"], metadata={**source["metadata"], "score": hit["_score"]})
            for hit in found["hits"]["hits"]
            for source in [hit["_source"]]
        ]


class Children:
    def __init__(self, opensearch_url, postgres_port):
        self.client = OpenSearch(opensearch_url, timeout=60)
        self._url = f"postgresql+psycopg://postgres@127.0.0.1:{postgres_port}/postgres"
        # Every test has its own event loop, and a pooled connection would outlive it.
        engine = PGEngine.from_connection_string(self._url, poolclass=NullPool)
        engine.init_vectorstore_table(INDEX, DIMENSIONS)
        self._store = PGVectorStore.create_sync(engine, WordEmbeddings(), INDEX)
        self._store.add_documents(as_documents(ROWS))
        self.older_store("sync").add_documents(as_documents(ROWS))
        sources = [{"content": d.page_content, "metadata": d.metadata} for d in as_documents(ROWS)]
        helpers.bulk(self.client, sources, index=INDEX, refresh=True)

    def older_store(self, mode):
        """`PGVector`, which serves either sync or async calls, never both."""
        options = {"async_mode": mode == "async", "engine_args": {"poolclass": NullPool}}
        return PGVector(WordEmbeddings(), connection=self._url, **options)

    @contextlib.contextmanager
    def connected(self, runner):
        yield self

    def dense(self, k, tenant=None):
        filtered = {"filter": {"tenant": tenant}} if tenant else {}
        return self._store.as_retriever(search_kwargs={"k": k, **filtered})

    def sparse(self, k, tenant=None):
        return OpenSearchBM25(client=self.client, k=k, tenant=tenant)

    def dense_score(self, cosine):
        return 1 - cosine

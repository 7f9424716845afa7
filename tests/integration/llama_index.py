"""LlamaIndex children on PostgreSQL and OpenSearch."""

import asyncio
import contextlib

from llama_index.core import StorageContext, VectorStoreIndex
from llama_index.core.embeddings import BaseEmbedding
from llama_index.core.schema import TextNode
from llama_index.core.vector_stores import MetadataFilter, MetadataFilters
from llama_index.vector_stores.opensearch import OpensearchVectorClient, OpensearchVectorStore
from llama_index.vector_stores.postgres import PGVectorStore

from tests.conformance.driver import DIMENSIONS, embed
from tests.integration.corpus import ROWS


class WordEmbedding(BaseEmbedding):
    def _get_text_embedding(self, text):
        return embed(text)

    def _get_query_embedding(self, query):
        return embed(query)

    async def _aget_query_embedding(self, query):
        return embed(query)


class Children:
    def __init__(self, opensearch_url, postgres_port):
        self._url, self._port = opensearch_url, postgres_port
        nodes = [
            TextNode(text=text, metadata={"key": key, "tenant": tenant}, embedding=embed(text))
            for key, text, tenant in ROWS
        ]
        with asyncio.Runner() as runner, self.connected(runner):
            for store in (self._vectors, self._keywords):
                storage = StorageContext.from_defaults(vector_store=store)
                VectorStoreIndex(nodes, storage_context=storage, embed_model=WordEmbedding())

    @contextlib.contextmanager
    def connected(self, runner):
        """Both stores' async clients belong to the first event loop that uses them."""
        self._vectors = PGVectorStore.from_params(
            host="127.0.0.1",
            port=self._port,
            user="postgres",
            password="",
            database="postgres",
            embed_dim=DIMENSIONS,
        )
        # The default mapping needs the k-NN plugin, which keyword search does not.
        mapping = {"mappings": {"properties": {"embedding": {"type": "float", "index": False}}}}
        client = OpensearchVectorClient(
            self._url, "llama", DIMENSIONS, idx_conf=mapping, timeout=60
        )
        self._keywords = OpensearchVectorStore(client)
        try:
            yield self
        finally:
            runner.run(self._vectors.close())
            runner.run(self._keywords.aclose())

    def dense(self, k, tenant=None):
        return _retriever(self._vectors, k, tenant, "default")

    def sparse(self, k, tenant=None):
        return _retriever(self._keywords, k, tenant, "text_search")

    def dense_score(self, cosine):
        return cosine


def _retriever(store, k, tenant, mode):
    filters = tenant and MetadataFilters(filters=[MetadataFilter(key="tenant", value=tenant)])
    index = VectorStoreIndex.from_vector_store(store, embed_model=WordEmbedding())
    return index.as_retriever(similarity_top_k=k, filters=filters, vector_store_query_mode=mode)

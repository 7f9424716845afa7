"""The conformance suite's driver for LlamaIndex."""

import copy
import uuid

from llama_index.core import StorageContext, VectorStoreIndex
from llama_index.core.embeddings import BaseEmbedding
from llama_index.core.retrievers import BaseRetriever, VectorIndexRetriever
from llama_index.core.schema import NodeWithScore, TextNode
from llama_index.core.vector_stores import MetadataFilter, MetadataFilters, SimpleVectorStore
from llama_index.llms.openai import OpenAI
from llama_index.retrievers.bm25 import BM25Retriever

from dat_integrations.llama_index import DATRetriever
from tests.conformance.driver import DENSE_STORES, DIMENSIONS, Driver, Result, embed


class WordEmbedding(BaseEmbedding):
    def _get_text_embedding(self, text):
        return embed(text)

    def _get_query_embedding(self, query):
        return embed(query)

    async def _aget_query_embedding(self, query):
        return embed(query)


class Scripted(BaseRetriever):
    """Hands out its stored hits, or raises."""

    def __init__(self, hits):
        super().__init__()
        self.hits = hits

    def _retrieve(self, query_bundle):
        if isinstance(self.hits, Exception):
            raise self.hits
        return self.hits


def _node(text, **metadata):
    return TextNode(text=text, metadata=metadata, excluded_embed_metadata_keys=list(metadata))


def _faiss(metric):
    import faiss
    from llama_index.vector_stores.faiss import FaissVectorStore

    return FaissVectorStore({"l2": faiss.IndexFlatL2, "ip": faiss.IndexFlatIP}[metric](DIMENSIONS))


def _chroma():
    from chromadb import EphemeralClient, Settings
    from llama_index.vector_stores.chroma import ChromaVectorStore

    client = EphemeralClient(Settings(anonymized_telemetry=False))
    return ChromaVectorStore(client.create_collection(uuid.uuid4().hex))


def _qdrant(metric):
    from llama_index.vector_stores.qdrant import QdrantVectorStore
    from qdrant_client import QdrantClient, models

    vectors = models.VectorParams(size=DIMENSIONS, distance=models.Distance[metric.upper()])
    client = QdrantClient(":memory:")
    return QdrantVectorStore("rows", client=client, dense_config=vectors, index_doc_id=False)


_VECTOR = {"memory": SimpleVectorStore, "faiss": _faiss, "chroma": _chroma, "qdrant": _qdrant}


class LlamaIndexDriver(Driver):
    stores = (*DENSE_STORES, "bm25")
    filtering_stores = tuple(store for store in stores if not store.startswith("faiss"))

    def child(self, store, rows, *, k, tenant=None):
        nodes = [_node(row.text, key=row.id, tenant=row.tenant) for row in rows]
        filters = tenant and MetadataFilters(filters=[MetadataFilter(key="tenant", value=tenant)])
        if store == "bm25":
            return BM25Retriever(nodes, similarity_top_k=k, filters=filters)
        name, *metric = store.split("-")
        storage = StorageContext.from_defaults(vector_store=_VECTOR[name](*metric))
        index = VectorStoreIndex(nodes, storage_context=storage, embed_model=WordEmbedding())
        return index.as_retriever(similarity_top_k=k, filters=filters)

    def scripted(self, hits):
        if isinstance(hits, Exception):
            return Scripted(hits)
        return Scripted(
            [NodeWithScore(node=_node(text, key=key), score=s) for key, text, s in hits]
        )

    def retriever(self, dense, sparse, *, k=4, **options):
        return DATRetriever(dense=dense, sparse=sparse, similarity_top_k=k, **options)

    def chat_model(self, url, key):
        return OpenAI(model="gpt-4o-mini", api_base=url, api_key=key)

    def run(self, retriever, query):
        return _results(retriever.retrieve(query))

    async def arun(self, retriever, query):
        return _results(await retriever.aretrieve(query))

    def own_order(self, child, query):
        return [hit.text for hit in child.retrieve(query)]

    def snapshot(self, child):
        identities = {name: id(value) for name, value in vars(child).items()}
        if isinstance(child, Scripted):
            return identities, [hit.model_dump_json() for hit in child.hits]
        if isinstance(child, BM25Retriever):
            return identities, copy.deepcopy((child.corpus, child.corpus_weight_mask))
        held = VectorIndexRetriever(child._index, similarity_top_k=1000).retrieve("all")
        return identities, [hit.node.model_dump() for hit in held], copy.deepcopy(child._filters)


def _results(hits):
    return [Result(hit.metadata["key"], hit.text, hit.score) for hit in hits]


DRIVER = LlamaIndexDriver()

"""A small corpus, real children over it, and scripted parts that force a case."""

import asyncio
import re
import zlib

from llama_index.core import VectorStoreIndex
from llama_index.core.embeddings import BaseEmbedding
from llama_index.core.retrievers import BaseRetriever
from llama_index.core.schema import NodeWithScore, TextNode
from llama_index.core.vector_stores import MetadataFilter, MetadataFilters
from llama_index.retrievers.bm25 import BM25Retriever

from dat_integrations.llama_index import DATRetriever

TEXTS = {
    "cat": "The cat sleeps on the warm windowsill.",
    "dog": "A dog barks at the postman.",
    "disk": "ERR-4021 means the disk is full.",
    "fan": "A loud fan means the server is hot.",
    "tea": "Green tea is brewed below boiling point.",
    "bread": "Bread rises when the dough is warm.",
}
TENANTS = {"cat": "a", "dog": "b", "disk": "a", "fan": "b", "tea": "a", "bread": "b"}
SYNONYMS = {"kitten": "cat", "feline": "cat", "puppy": "dog"}
SPLIT_QUERY = "feline kitten postman"
"""By meaning it is about the cat, and its only keyword is in the dog's passage."""


class WordEmbedding(BaseEmbedding):
    """Counts words, and knows three synonyms. Like many models, its async method only blocks."""

    def _get_text_embedding(self, text):
        vector = [0.01] * 256
        for word in re.findall(r"\w+", text.lower()):
            vector[zlib.crc32(SYNONYMS.get(word, word).encode()) % 256] += 1
        return vector

    def _get_query_embedding(self, query):
        return self._get_text_embedding(query)

    async def _aget_query_embedding(self, query):
        return self._get_query_embedding(query)


def make_nodes():
    return [
        TextNode(
            id_=name,
            text=text,
            metadata={"tenant": TENANTS[name]},
            excluded_embed_metadata_keys=["tenant"],
        )
        for name, text in TEXTS.items()
    ]


def many_nodes(count=30):
    return [TextNode(id_=f"n{n}", text=f"shared {'word ' * n}number{n}") for n in range(count)]


def make_index(nodes=None, **options):
    options.setdefault("embed_model", WordEmbedding())
    return VectorStoreIndex(make_nodes() if nodes is None else nodes, **options)


def only(tenant):
    return MetadataFilters(filters=[MetadataFilter(key="tenant", value=tenant)])


class Scripted:
    """Gives 5 to the passages that hold a word, and 1 to the rest."""

    def __init__(self, word="cat"):
        self.word = word
        self.seen = []

    def grade(self, query, passages):
        self.seen.append(list(passages))
        return [5 if self.word in passage else 1 for passage in passages]


class Listed(BaseRetriever):
    """Always returns the same objects, from (text or node, score) pairs."""

    def __init__(self, *hits):
        super().__init__()
        self.hits = [
            NodeWithScore(node=TextNode(id_=it, text=it) if isinstance(it, str) else it, score=s)
            for it, s in hits
        ]

    def _retrieve(self, query_bundle):
        return self.hits


def hybrid(**options):
    if "dense" not in options:
        options["dense"] = make_index().as_retriever()
    if "sparse" not in options:
        options["sparse"] = BM25Retriever(make_nodes())
    options.setdefault("judge", Scripted())
    return DATRetriever(**options)


def ids(hits):
    return [hit.node.node_id for hit in hits]


def found_by(side, decision):
    return [hit.text for hit in decision.hits if getattr(hit, side)]


def on_a_loop():
    try:
        asyncio.get_running_loop()
    except RuntimeError:
        return False
    return True

"""What the conformance suite needs from a framework. One module beside this implements it."""

import hashlib
import importlib
import math
import random
import re
from abc import ABC, abstractmethod
from functools import cache
from typing import NamedTuple

DIMENSIONS = 64
DENSE_STORES = (
    "memory",
    "faiss-l2",
    "faiss-ip",
    "chroma",
    "qdrant-cosine",
    "qdrant-dot",
    "qdrant-euclid",
)
SPARSE_STORES = ("bm25", "tfidf")


class Row(NamedTuple):
    """A document to index. It gets the metadata `{"key": id, "tenant": tenant}`."""

    id: str
    text: str
    tenant: str = "a"


class Result(NamedTuple):
    """A document that the retriever returned."""

    key: str
    """Its metadata `key`."""
    text: str
    score: float
    """The blended score."""


def drivers():
    """Each framework's driver, by name."""
    names = ("langchain", "llama_index")
    return {name: importlib.import_module(f"tests.conformance.{name}").DRIVER for name in names}


def embed(text):
    """A bag of words, not of unit length, so that cosine, dot product and distance disagree."""
    vectors = [_word_vector(word) for word in re.findall(r"\w+", text.lower()) or [""]]
    return [sum(column) / math.sqrt(len(vectors)) for column in zip(*vectors, strict=True)]


@cache
def _word_vector(word):
    generator = random.Random(hashlib.sha256(word.encode()).digest())
    return [generator.gauss(0, 1 / math.sqrt(DIMENSIONS)) for _ in range(DIMENSIONS)]


class Driver(ABC):
    """Builds one framework's real objects, and reads its results in neutral terms."""

    stores = DENSE_STORES + SPARSE_STORES
    """The stores that the framework has."""
    filtering_stores = stores
    """Those of them that can filter by tenant."""

    @abstractmethod
    def child(self, store, rows, *, k, tenant=None):
        """A real retriever over a new store that holds the rows, embedded with `embed`.

        It is set to `k` hits, and with `tenant` it filters in the framework's usual way.
        """

    @abstractmethod
    def scripted(self, hits):
        """A child that answers every query with these `(id, text, score)`, or raises `hits`.

        The score may be `None` or NaN. Each document has the metadata `{"key": id}`.
        """

    @abstractmethod
    def retriever(self, dense, sparse, *, k=4, **options):
        """The `DATRetriever`, returning `k` documents. Options are the shared ones."""

    @abstractmethod
    def chat_model(self, url, key):
        """The framework's OpenAI chat model, with its default retries, at a loopback server."""

    @abstractmethod
    def run(self, retriever, query):
        """A list of `Result`, by the framework's sync call."""

    @abstractmethod
    async def arun(self, retriever, query):
        """A list of `Result`, by the framework's async call."""

    @abstractmethod
    def own_order(self, child, query):
        """The texts that a child returns when it is called alone, padding included."""

    @abstractmethod
    def snapshot(self, child):
        """A deep, comparable copy of a child's settings and of the documents that it holds."""

"""The two children that `from_documents` builds: BM25 and dense vectors, both in this process."""

from abc import abstractmethod
from collections.abc import Iterable
from dataclasses import dataclass
from functools import partial
from typing import Any, ClassVar

from langchain_core.callbacks import (
    AsyncCallbackManagerForRetrieverRun,
    CallbackManagerForRetrieverRun,
)
from langchain_core.documents import Document
from langchain_core.embeddings import Embeddings
from langchain_core.retrievers import BaseRetriever
from pydantic import Field, SkipValidation

from dat_integrations.core.checks import half_filtered
from dat_integrations.core.threads import child_pool
from dat_integrations.langchain.lineage import embeds_async
from dat_integrations.langchain.results import fresh


@dataclass(frozen=True)
class DocumentIndex:
    """An embedded index, which knows only positions, with the documents at those positions."""

    index: Any
    documents: list[Document]

    def search(self, query: Any, k: int) -> list[tuple[Document, float]]:
        return [(fresh(self.documents[row]), score) for row, score in self.index.search(query, k)]


class EmbeddedRetriever(BaseRetriever):
    """A retriever over an embedded index."""

    scoring: ClassVar[str]
    index: SkipValidation[DocumentIndex] = Field(repr=False)
    k: int

    @abstractmethod
    def _encode(self, query: str) -> Any:
        """Put a query in the form that the index takes."""

    def _find(self, encoded: Any) -> list[Document]:
        return [document for document, _ in self.index.search(encoded, self.k)]

    def _get_relevant_documents(
        self, query: str, *, run_manager: CallbackManagerForRetrieverRun
    ) -> list[Document]:
        return self._find(self._encode(query)) if self.index.documents else []


class EmbeddedBM25Retriever(EmbeddedRetriever):
    """Keyword search."""

    scoring: ClassVar[str] = "bm25"

    def _encode(self, query: str) -> str:
        return query


class EmbeddedVectorRetriever(EmbeddedRetriever):
    """Exact search by cosine."""

    scoring: ClassVar[str] = "cosine"
    embeddings: SkipValidation[Embeddings] = Field(repr=False)

    def _encode(self, query: str) -> list[float]:
        return self.embeddings.embed_query(query)

    async def _aget_relevant_documents(
        self, query: str, *, run_manager: AsyncCallbackManagerForRetrieverRun
    ) -> list[Document]:
        if not self.index.documents:
            return []
        if not embeds_async(self.embeddings):
            return await child_pool.arun(lambda: self._find(self._encode(query)))
        return await child_pool.arun(partial(self._find, await self.embeddings.aembed_query(query)))


def embedded_children(
    documents: Iterable[Document], embeddings: Embeddings, k: int
) -> tuple[EmbeddedVectorRetriever, EmbeddedBM25Retriever]:
    """Index copies of the documents, and return the dense and the sparse child."""
    # Imported here, so that users who bring their own children never load numpy and bm25s.
    from dat_integrations.embedded.bm25 import BM25Index
    from dat_integrations.embedded.vectors import VectorIndex

    if not (hasattr(embeddings, "embed_documents") and hasattr(embeddings, "embed_query")):
        raise TypeError(
            f"embeddings must be a LangChain Embeddings, not a {type(embeddings).__name__}"
        )
    copies = []
    for document in documents:
        if not isinstance(document, Document):
            raise TypeError(
                f"documents must be Document objects, not {type(document).__name__}: "
                "write Document(text)"
            )
        copies.append(fresh(document))
    texts = [document.page_content for document in copies]
    vectors = embeddings.embed_documents(texts) if texts else []
    if len(vectors) != len(texts):
        raise ValueError(f"embeddings returned {len(vectors)} vectors for {len(texts)} documents")
    dense, sparse = (DocumentIndex(ix, copies) for ix in (VectorIndex(vectors), BM25Index(texts)))
    return (
        EmbeddedVectorRetriever(index=dense, embeddings=embeddings, k=k),
        EmbeddedBM25Retriever(index=sparse, k=k),
    )


def refuse_half_a_filter(*children: object) -> None:
    """An embedded child cannot be filtered, so it would undo the other child's filter."""
    filtered = any(getattr(child, "search_kwargs", {}).get("filter") for child in children)
    if filtered and any(isinstance(child, EmbeddedRetriever) for child in children):
        raise half_filtered("from_documents")

"""Stand-ins that note the scores which a child computes and then throws away.

A tap takes the place of a store or a vectorizer in a copy of the child, for one query. The child's
own `invoke` still runs, so its tracing and every filter that a subclass adds still apply.
"""

from collections.abc import Iterable, Sequence
from typing import Any

from langchain_core.documents import Document


class Tap:
    """Passes everything on to the real object, and keeps the scores that it saw."""

    def __init__(self, target: Any) -> None:
        vars(self).update(_tapped=target, _noted=[])

    def __getattr__(self, name: str) -> Any:
        return getattr(self._tapped, name)

    def __setattr__(self, name: str, value: Any) -> None:
        setattr(self._tapped, name, value)

    @property  # type: ignore[misc]
    def __class__(self) -> type:
        # So that isinstance() and super() accept the tap in the real object's methods.
        return type(self._tapped)

    def without_padding(self, documents: list[Document]) -> list[Document]:
        """Drop what the child returned only to fill its answer."""
        return documents

    def scores_of(self, documents: list[Document]) -> list[Any]:
        """Return each document's score, or `None` for one that was never seen with a score."""
        by_object = {id(document): score for document, score in self._noted}
        try:
            return [by_object[id(document)] for document in documents]
        except KeyError:  # A subclass handed out copies.
            by_text = {document.page_content: score for document, score in self._noted}
            return [by_object.get(id(d), by_text.get(d.page_content)) for d in documents]

    def _note(self, scored: Iterable[Sequence[Any]]) -> list[Document]:
        pairs = [(row[0], row[1]) for row in scored]
        self._noted.extend(pairs)
        return [document for document, _ in pairs]


class IndexTap(Tap):
    """For the embedded children's indexes."""

    def search(self, query: Any, k: int) -> list[tuple[Document, float]]:
        found: list[tuple[Document, float]] = self._tapped.search(query, k)
        self._note(found)
        return found


class _KeywordTap(Tap):
    """Scores the child's answer after the fact, from what the vectorizer was last asked."""

    def __init__(self, child: Any) -> None:
        super().__init__(child.vectorizer)
        vars(self).update(_child=child, _asked=[])

    def without_padding(self, documents: list[Document]) -> list[Document]:
        if not (self._asked and documents):
            return documents
        indexed, wanted = self._child.docs, {document.page_content for document in documents}
        rows = [row for row, document in enumerate(indexed) if document.page_content in wanted]
        matches = self._matches(rows) if rows else {}
        self._note((indexed[row], score) for row, score in matches.items())
        padding = {indexed[row].page_content for row in rows if row not in matches}
        return [document for document in documents if document.page_content not in padding]

    def _matches(self, rows: list[int]) -> dict[int, float]:
        """Score those of the rows that share a term with the query."""
        raise NotImplementedError


class BM25Tap(_KeywordTap):
    """For rank-bm25. A hit shares a term with the query: in a tiny corpus it may score below 0."""

    def get_top_n(self, query: list[str], documents: list[Document], n: int = 5) -> list[Document]:
        if len(documents) != self._tapped.corpus_size:
            raise ValueError("the BM25 retriever's docs no longer match its index: rebuild it")
        scores = self._tapped.get_scores(query)
        found: list[tuple[Document, float]] = []
        # rank-bm25's own order, less the padding, which could crowd out hits that score below it.
        for row in scores.argsort()[::-1].tolist():
            if len(found) >= n:
                break
            if self._shares_term(row, query):
                found.append((documents[row], scores[row]))
        return self._note(found)

    def get_scores(self, query: list[str]) -> Any:
        scores = self._tapped.get_scores(query)
        self._asked.append((query, scores.copy()))
        return scores

    def _matches(self, rows: list[int]) -> dict[int, float]:
        return {
            row: scores[row]
            for query, scores in self._asked
            for row in rows
            if self._shares_term(row, query)
        }

    def _shares_term(self, row: int, query: list[str]) -> bool:
        return not self._tapped.doc_freqs[row].keys().isdisjoint(query)


class TFIDFTap(_KeywordTap):
    """For scikit-learn's vectorizer. The score is the cosine that the child sorts by."""

    def transform(self, queries: list[str]) -> Any:
        vectors = self._tapped.transform(queries)
        self._asked.append(vectors)
        return vectors

    def _matches(self, rows: list[int]) -> dict[int, float]:
        # The child has just imported it too.
        from sklearn.metrics.pairwise import cosine_similarity  # type: ignore[import-untyped]

        cosines = cosine_similarity(self._child.tfidf_array[rows], self._asked[-1]).max(axis=1)
        return {row: cosine for row, cosine in zip(rows, cosines, strict=True) if cosine > 0}

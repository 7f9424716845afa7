"""A dense and a sparse child over passages in memory."""

from collections.abc import Callable, Sequence

from dat_integrations.core.hit import Hit
from dat_integrations.embedded.bm25 import BM25Index
from dat_integrations.embedded.embedder import Embedder
from dat_integrations.embedded.passage import Passage
from dat_integrations.embedded.progress_bar import progress_bar
from dat_integrations.embedded.vectors import VectorIndex

Search = Callable[[str], list[Hit]]


def embedded_children(
    passages: Sequence[Passage], embedder: Embedder, depth: int = 20, queries: Sequence[str] = ()
) -> tuple[Search, Search]:
    """Return the dense and the sparse child. `queries` are embedded now, which is quicker."""
    texts = [passage.text for passage in passages]
    keywords = BM25Index(progress_bar("Indexing", "passage", len(texts), texts))
    vectors = VectorIndex(embedder.embed(texts, "passage"))
    embedded = dict(zip(queries, embedder.embed(queries, "query"), strict=True))

    def hits(found: list[tuple[int, float]]) -> list[Hit]:
        return [Hit(*passages[position], score) for position, score in found]

    def dense(query: str) -> list[Hit]:
        vector = embedded[query] if query in embedded else embedder.embed([query], "query")[0]
        return hits(vectors.search(vector, depth))

    def sparse(query: str) -> list[Hit]:
        return hits(keywords.search(query, depth))

    return dense, sparse

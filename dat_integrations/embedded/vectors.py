"""Exact vector search in memory."""

import numpy as np
from numpy.typing import ArrayLike, NDArray

from dat_integrations.embedded.top import top


class VectorIndex:
    """Ranks vectors by cosine similarity."""

    def __init__(self, vectors: ArrayLike) -> None:
        self._vectors = _unit_length(vectors)

    def search(self, vector: ArrayLike, k: int) -> list[tuple[int, float]]:
        """Return the positions and similarities of the `k` nearest vectors."""
        if not len(self._vectors):
            return []
        query = _unit_length(vector)
        if query.shape != self._vectors.shape[1:]:
            raise ValueError(
                f"the query's embedding has {query.size} dimensions, and the documents' have "
                f"{self._vectors.shape[-1]}; embed both with one model"
            )
        return top(self._vectors @ query, k)


def _unit_length(vectors: ArrayLike) -> NDArray[np.float32]:
    scaled = np.array(vectors, dtype=np.float32)
    lengths = np.sqrt(np.einsum("...i,...i", scaled, scaled))[..., np.newaxis]
    if not np.isfinite(lengths).all():
        raise ValueError("an embedding holds NaN or infinity")
    scaled /= np.where(lengths > 0, lengths, 1)
    return scaled

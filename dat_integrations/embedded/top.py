"""The best few of many scores."""

import numpy as np
from numpy.typing import NDArray


def top(scores: NDArray[np.float32], k: int) -> list[tuple[int, float]]:
    """Return up to `k` positions with their scores, best first. Of equals, the earlier wins."""
    if 0 < k < len(scores):
        positions = np.flatnonzero(scores >= np.partition(scores, -k)[-k])
    else:
        positions = np.arange(len(scores))
    positions = positions[np.argsort(-scores[positions], kind="stable")[:k]]
    return list(zip(positions.tolist(), scores[positions].tolist(), strict=True))

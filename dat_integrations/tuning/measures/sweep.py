"""A metric for every query at every alpha or k, ranked exactly as `core.blend` ranks."""

from collections.abc import Callable, Sequence

import numpy as np
from numpy.typing import NDArray

from dat_integrations.core.blend import PRECISION
from dat_integrations.core.errors import InputError
from dat_integrations.tuning.measures.metrics import Metric
from dat_integrations.tuning.measures.scores import ABSENT, Floats, Ints, Scores, block_rows, blocks
from dat_integrations.tuning.rules import LIMITS, RULES

# One sort key holds a score at 12 decimals (40 bits) above the row's place among ties (23 bits).
_PLACE_BITS = 23

Fusion = Callable[[Floats, Floats, float], Floats]


def alpha_grid(steps: int = RULES["steps"]) -> list[float]:
    """Evenly spaced alphas from 0 to 1, both included."""
    if isinstance(steps, bool) or not isinstance(steps, int) or not 2 <= steps <= LIMITS["steps"]:
        raise InputError(f"steps must be a whole number from 2 to {LIMITS['steps']:,}, not {steps}")
    return [step / (steps - 1) for step in range(steps)]


def sweep_alpha(scores: Scores, metric: Metric, alphas: Sequence[float]) -> Floats:
    """Return `values[query, alpha]`: the metric of what `Fixed(alpha)` would return."""

    def fusion(dense: Floats, sparse: Floats, alpha: float) -> Floats:
        return alpha * dense + (1 - alpha) * sparse

    settings = [(alpha, alpha >= 0.5) for alpha in alphas]
    return _sweep(scores, metric, scores.dense, scores.sparse, fusion, settings)


def sweep_rrf(scores: Scores, metric: Metric, ks: Sequence[float] = RULES["rrf_ks"]) -> Floats:
    """Return `values[query, k]`: the metric of what `RRF(k)` would return, for k of 1 or more."""

    def fusion(dense: Floats, sparse: Floats, k: float) -> Floats:
        return 1 / (k + dense) + 1 / (k + sparse)

    dense = np.where(scores.dense_rank == ABSENT, np.inf, scores.dense_rank)
    sparse = np.where(scores.sparse_rank == ABSENT, np.inf, scores.sparse_rank)
    return _sweep(scores, metric, dense, sparse, fusion, [(k, True) for k in ks])


def _sweep(
    scores: Scores,
    metric: Metric,
    dense: Floats,
    sparse: Floats,
    fusion: Fusion,
    settings: Sequence[tuple[float, bool]],
) -> Floats:
    """Each setting is the fusion's parameter and whether the dense ranks break ties first."""
    if len(scores) * len(settings) > LIMITS["queries_times_steps"]:
        raise InputError(
            f"{len(scores):,} queries are too many for so many steps: queries times steps can be "
            f"at most {LIMITS['queries_times_steps']:,}. Use fewer steps"
        )
    if np.diff(scores.starts).max(initial=0) > LIMITS["rows_per_query"]:
        raise InputError(f"one query has more than {LIMITS['rows_per_query']:,} candidates")
    totals = np.zeros((len(settings), len(scores)))
    for queries, width in blocks(scores.starts):
        places, offsets = np.arange(width), width * np.arange(len(queries))[:, None]
        for dense_first in {first for _, first in settings}:
            rows, real = _in_tie_order(scores, queries, width, dense_first)
            block_dense, block_sparse = dense[rows], sparse[rows]
            gains = (scores.gain[rows] * real).ravel()
            # Padding gets a score of 0, and then comes last as it does among ties.
            scale = real * PRECISION
            for column, (parameter, first) in enumerate(settings):
                if first == dense_first:
                    fused = np.rint(fusion(block_dense, block_sparse, parameter) * scale)
                    keys = places - (fused.astype(np.int64) << _PLACE_BITS)
                    keys.sort(axis=1)
                    ranked = (keys[:, : metric.cutoff] & (2**_PLACE_BITS - 1)) + offsets
                    ranked_gains = gains[ranked]
                    if scores.document is not None:
                        _keep_first(ranked_gains, scores.document[rows.ravel()[ranked]])
                    totals[column, queries] = metric.totals(ranked_gains)
    totals /= metric.divisors(scores.relevant, scores.relevant_starts)
    return totals.T


def _keep_first(gains: Floats, documents: Ints) -> None:
    """Take the gain from every chunk of a document but its best ranked."""
    cells = np.flatnonzero(gains)
    first = np.unique(documents.flat[cells], return_index=True)[1]
    gains.flat[np.delete(cells, first)] = 0


def _in_tie_order(
    scores: Scores, queries: Ints, width: int, dense_first: bool
) -> tuple[Ints, NDArray[np.bool_]]:
    """Order by one child's rank, then the other's, then with the more relevant document last."""
    rows, real = block_rows(scores.starts, queries, width)
    first, second = scores.dense_rank[rows], scores.sparse_rank[rows]
    if not dense_first:
        first, second = second, first
    ranks = np.where(real, first << 31 | second, np.iinfo(np.int64).max)
    return np.take_along_axis(rows, np.lexsort((scores.gain[rows], ranks)), axis=1), real

"""Two rankings into one."""

from operator import itemgetter

from dat_integrations.core.candidates import Candidates

Ranked = list[tuple[str, float]]
"""Hit ids with their final scores, best first."""

PRECISION = 1e12
"""Scores are compared at 12 decimals, so that rounding noise never decides an order."""

_ROUNDER = 1.5 * 2**52
"""Adding and subtracting this rounds exactly as `round` does, at a fraction of its cost."""


def blend(candidates: Candidates, alpha: float) -> Ranked:
    """Order by `alpha * dense + (1 - alpha) * sparse`; ties go to the heavier child's ranks."""
    heavier, lighter = (candidates.dense, alpha), (candidates.sparse, 1 - alpha)
    if alpha < 0.5:
        heavier, lighter = lighter, heavier
    ranking, weight = heavier
    scores = dict(zip(ranking.ids, [weight * score for score in ranking.normalised], strict=True))
    ranking, weight = lighter
    for hit_id, score in zip(ranking.ids, ranking.normalised, strict=True):
        scores[hit_id] = scores.get(hit_id, 0.0) + weight * score
    return best_first(scores)


def reciprocal_rank_fusion(candidates: Candidates, k: float) -> Ranked:
    """Order by the sum of `1 / (k + rank)` over both children; ties go to the dense ranks."""
    scores: dict[str, float] = {}
    for ranking in (candidates.dense, candidates.sparse):
        for rank, hit_id in enumerate(ranking.ids, start=1):
            scores[hit_id] = scores.get(hit_id, 0.0) + 1 / (k + rank)
    return best_first(scores)


def best_first(scores: dict[str, float]) -> Ranked:
    """Sort by falling score. The sort is stable, so the order of insertion breaks ties."""
    ranked = [
        (hit_id, (score * PRECISION + _ROUNDER - _ROUNDER) / PRECISION)
        for hit_id, score in scores.items()
    ]
    ranked.sort(key=itemgetter(1), reverse=True)
    return ranked


def promoted(first: list[str], ranked: Ranked) -> Ranked:
    """Move documents to the front. Scores stay with the places, so they still fall with order."""
    moved = set(first)
    order = first + [hit_id for hit_id, _ in ranked if hit_id not in moved]
    return [(hit_id, score) for hit_id, (_, score) in zip(order, ranked, strict=True)]

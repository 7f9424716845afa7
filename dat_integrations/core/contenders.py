"""The documents that come first at some alpha. No weight can put any other at the top."""

import math
from typing import NamedTuple

from dat_integrations.core.blend import PRECISION
from dat_integrations.core.candidates import Candidates


class Contender(NamedTuple):
    """A document that has the highest blended score for every alpha from `low` to `high`."""

    id: str
    low: float
    high: float


def contenders(candidates: Candidates) -> list[Contender]:
    """Return the contenders from the sparse child's top (alpha 0) to the dense child's (alpha 1).

    A blended score is a straight line in alpha, so they are the upper envelope of those lines.
    """
    dense, sparse = candidates.dense, candidates.sparse
    if not (dense and sparse) or dense.ids[0] == sparse.ids[0]:
        return [Contender(hit_id, 0.0, 1.0) for hit_id in (dense or sparse).ids[:1]]

    def line(hit_id: str) -> tuple[float, float]:
        at_0, at_1 = sparse.score(hit_id), dense.score(hit_id)
        return at_0, at_1 - at_0

    # A document that only one child returned never beats that child's top.
    shared = (hit_id for hit_id in sparse.ids[1:] if hit_id in dense.position)
    envelope = [(sparse.ids[0], 0.0)]
    for hit_id in (*shared, dense.ids[0]):
        if dense.position[hit_id] >= dense.position.get(envelope[-1][0], len(dense)):
            continue  # Behind the previous contender in both children.
        while True:
            previous, since = envelope[-1]
            overtakes = _crossing(line(previous), line(hit_id))
            if len(envelope) == 1 or overtakes > since + 1 / PRECISION:
                break
            envelope.pop()
        if hit_id == dense.ids[0] or overtakes < 1 - 1 / PRECISION:
            envelope.append((hit_id, overtakes))
    ends = [low for _, low in envelope[1:]] + [1.0]
    return [Contender(*entry, high) for entry, high in zip(envelope, ends, strict=True)]


def favouring(hit_id: str, candidates: Candidates, prior_alpha: float) -> float:
    """The alpha nearest the prior that puts a document first, or else closest behind the first."""
    rivals = contenders(candidates)
    for rival_id, low, high in rivals:
        if rival_id == hit_id:
            # At either end it only ties, so take the nearest hundredth within.
            hundredths = range(math.floor(low * 100 + 1e-9) + 1, math.ceil(high * 100 - 1e-9))
            inside = [step / 100 for step in hundredths] or [(low + high) / 2]
            return min(inside, key=lambda alpha: abs(alpha - prior_alpha))

    def score(other: str, alpha: float) -> float:
        return alpha * candidates.dense.score(other) + (1 - alpha) * candidates.sparse.score(other)

    def shortfall(alpha: float) -> tuple[float, float]:
        behind = max(score(rival.id, alpha) for rival in rivals) - score(hit_id, alpha)
        return round(behind * PRECISION), abs(alpha - prior_alpha)

    # The shortfall is straight between the alphas at which the lead changes hands.
    return min([prior_alpha, 0.0, *(round(rival.high, 2) for rival in rivals)], key=shortfall)


def _crossing(leader: tuple[float, float], rival: tuple[float, float]) -> float:
    """The alpha at which the rival, which is better in the dense child, takes the lead."""
    gain = rival[1] - leader[1]
    # With equal scores in both children, the heavier child's ranks decide.
    return min((leader[0] - rival[0]) / gain, 1.0) if gain > 0 else 0.5

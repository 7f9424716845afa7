"""Whether one method beats another on the same queries."""

import math
from typing import Any, Literal, NamedTuple

import numpy as np

from dat_integrations.tuning.measures.scores import Floats
from dat_integrations.tuning.measures.statistics import Z_95, paired
from dat_integrations.tuning.rules import RULES

Verdict = Literal["better", "worse", "not distinguishable"]

SMALL_DIFFERENCE = 0.01
"""What `queries_needed` is sized for when the means are equal."""
_EXACT_UP_TO = 20
_Z_POWER = 0.8416212335729143


class Comparison(NamedTuple):
    """A paired test of values from 0 to 1, two-sided at 95%."""

    verdict: Verdict
    difference: float
    interval: tuple[float, float]
    wins: int
    losses: int
    ties: int
    queries_needed: int | None
    """How many queries would tell, four times in five. `None` if these do, or none would."""

    def to_dict(self) -> dict[str, Any]:
        return {**self._asdict(), "interval": list(self.interval)}


def compare(values: Floats, baseline: Floats) -> Comparison:
    """A paired t test, which an exact test must confirm when only a few queries differ."""
    found, count = paired(values, baseline), len(values)
    mean = found.mean if abs(found.mean) > RULES["tolerance"] else 0.0
    low, high, differing = found.low, found.high, found.wins + found.losses
    verdict: Verdict = "not distinguishable"
    if not differing:
        # The largest share of differing queries that would give none one time in twenty.
        high = 1 - 0.05 ** (1 / count)
        low = -high
    elif found.significant and (differing > _EXACT_UP_TO or _chance(values - baseline) <= 0.05):
        verdict = "better" if mean > 0 else "worse"
    else:
        low, high = min(low, 0.0), max(high, 0.0)
    undecided = verdict == "not distinguishable"
    needed = _needed(mean, found.deviation, count, differing) if undecided else None
    ties = count - differing
    return Comparison(verdict, mean, (low, high), found.wins, found.losses, ties, needed)


def _chance(differences: Floats) -> float:
    """The share of all ways to flip the signs that give a sum at least this far from 0."""
    sums = np.zeros(1)
    for difference in differences[np.abs(differences) > RULES["tolerance"]]:
        sums = np.concatenate([sums + difference, sums - difference])
    return float((np.abs(sums) >= abs(differences.sum()) - 1e-9).mean())


def _needed(mean: float, deviation: float, count: int, differing: int) -> int | None:
    needed = ((Z_95 + _Z_POWER) * deviation / (mean or SMALL_DIFFERENCE)) ** 2
    if mean:
        needed = max(needed, count * (RULES["fewest_differing"] + 2) / differing, count + 1)
    elif (needed := max(needed, 3 / SMALL_DIFFERENCE)) <= count:
        return None
    unit = int(10 ** max(len(str(math.ceil(needed))) - 2, 0))
    return math.ceil(needed / unit) * unit

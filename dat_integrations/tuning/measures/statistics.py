"""What a sweep shows beyond chance. Nothing here is random, so the page gets the same figures."""

import math
from collections.abc import Sequence
from itertools import groupby
from typing import Any, NamedTuple

import numpy as np

from dat_integrations.tuning.measures.scores import Floats, Ints
from dat_integrations.tuning.rules import RULES

Z_95 = 1.959963984540054
_T_95 = (12.706204736, 4.302652730, 3.182446305, 2.776445105, 2.570581836)


class Difference(NamedTuple):
    """The mean of paired differences, with its 95% interval."""

    mean: float
    low: float
    high: float
    deviation: float
    """The sample standard deviation of the differences."""
    wins: int
    losses: int

    @property
    def significant(self) -> bool:
        """Whether the interval leaves out 0."""
        return self.low > 0 or self.high < 0


def paired(values: Floats, baseline: Floats) -> Difference:
    """Compare two methods on the same queries: `values - baseline`, each from 0 to 1.

    The interval is Student's, cut to what is possible. It holds 0 when too few queries differ.
    """
    differences = values - baseline
    differences[np.abs(differences) <= RULES["tolerance"]] = 0
    count, mean = len(differences), float(differences.mean())
    deviation = float(differences.std(ddof=1)) if count > 1 else 0.0
    margin = t_95(count - 1) * deviation / math.sqrt(count) if count > 1 else math.inf
    wins, losses = int((differences > 0).sum()), int((differences < 0).sum())
    low, high = max(mean - margin, -1.0), min(mean + margin, 1.0)
    if wins + losses < RULES["fewest_differing"]:
        low, high = min(low, 0.0), max(high, 0.0)
    return Difference(mean, low, high, deviation, wins, losses)


def t_95(degrees: int) -> float:
    """Student's two-sided 95% point, by its series in 1 / degrees; within 0.0002 of exact."""
    if degrees <= len(_T_95):
        return _T_95[degrees - 1]
    z = Z_95
    terms = (
        z,
        (z**3 + z) / 4,
        (5 * z**5 + 16 * z**3 + 3 * z) / 96,
        (3 * z**7 + 19 * z**5 + 17 * z**3 - 15 * z) / 384,
        (79 * z**9 + 776 * z**7 + 1482 * z**5 - 1920 * z**3 - 945 * z) / 92160,
    )
    return sum(term / degrees**power for power, term in enumerate(terms))


def best_step(curve: Floats) -> int:
    """The middle of the widest stretch of equally good steps.

    Between two middles, or stretches of one width, the step nearer to the centre of the curve wins,
    and then the lower.
    """
    top = (curve >= curve.max() - RULES["tolerance"]).tolist()
    middles = []
    for is_top, group in groupby(range(len(top)), top.__getitem__):
        if is_top:
            steps = list(group)
            for step in (steps[(len(steps) - 1) // 2], steps[len(steps) // 2]):
                middles.append((-len(steps), abs(2 * step - (len(top) - 1)), step))
    return min(middles)[2]


def curve_summary(values: Floats, alphas: Sequence[float]) -> dict[str, Any]:
    """From `values[query, step]`: the best alpha, and those that cannot be told from it."""
    curve = values.mean(axis=0)
    best = best_step(curve)
    near = [not paired(values[:, best], column).significant for column in values.T]
    return {
        "best_alpha": alphas[best],
        "best_value": float(curve[best]),
        "curve": [
            {"alpha": alpha, "value": value, "near_best": flag}
            for alpha, value, flag in zip(alphas, curve.tolist(), near, strict=True)
        ],
        "alpha_range": [alphas[step] for step in stretch_around(near, best)],
    }


def stretch_around(flags: Sequence[bool], step: int) -> tuple[int, int]:
    """The first and last step of the unbroken run of true flags that holds `step`."""
    low = high = step
    while low > 0 and flags[low - 1]:
        low -= 1
    while high < len(flags) - 1 and flags[high + 1]:
        high += 1
    return low, high


def cross_validated_steps(values: Floats, names: Sequence[str]) -> Ints:
    """For each query, the step that is best on the folds that do not hold it.

    Queries are sorted by name and dealt round the folds. A lone query gets the middle step.
    """
    count, folds = len(names), min(RULES["folds"], len(names))
    fold = np.empty(count, dtype=np.int64)
    fold[sorted(range(count), key=names.__getitem__)] = np.arange(count) % folds
    chosen = []
    for held_out in range(folds):
        others = np.flatnonzero(fold != held_out)
        curve = np.array([column[others].sum() for column in values.T]) / max(len(others), 1)
        chosen.append(best_step(curve))
    return np.array(chosen)[fold]


def at_steps(values: Floats, steps: Ints) -> Floats:
    """Each query's value at its own step."""
    return values[np.arange(len(steps)), steps]

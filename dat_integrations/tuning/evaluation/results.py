"""One method's result for one query, and the figures for many."""

from collections import Counter
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from dat_integrations.tuning.runs.cost import Call, cost


class Result(NamedTuple):
    """What one method did with one query."""

    values: Mapping[str, float]
    """By the metric's name."""
    gains: Sequence[float] = ()
    """Of its hits, in order."""
    alpha: float | None = None
    calls: Sequence[Call] = ()


def summary(results: Sequence[Result]) -> dict[str, Any]:
    """The means, the cost and the alphas of one method over one or more queries."""
    alphas = Counter(round(result.alpha, 4) for result in results if result.alpha is not None)
    return {
        **{name: float(np.mean([r.values[name] for r in results])) for name in results[0].values},
        **cost([result.calls for result in results]),
        "alphas": [{"alpha": alpha, "queries": alphas[alpha]} for alpha in sorted(alphas)],
    }

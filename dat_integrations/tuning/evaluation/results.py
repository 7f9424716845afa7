"""One method's result for one query, and the figures for many."""

from collections import Counter
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from dat_integrations.core.judge import Usage
from dat_integrations.tuning.runs.trial import Call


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


def cost(calls_by_query: Sequence[Sequence[Call]]) -> dict[str, Any]:
    """What judging these queries costs live. What was not measured is `None`, never 0."""
    calls = [call for made in calls_by_query for call in made]
    passages = sum(call.passages for call in calls)
    return {
        "judged_per_query": passages / len(calls_by_query),
        "calls_per_query": len(calls) / len(calls_by_query),
        "judged": passages,
        "calls": len(calls),
        "failures": sum(call.error is not None for call in calls),
        "tokens": _tokens(calls),
        "latency_ms": _latency(calls_by_query),
    }


def _tokens(calls: Sequence[Call]) -> dict[str, int] | None:
    reported = [call.usage for call in calls if call.usage is not None]
    # A call that failed may have used none. One that succeeded leaves the total unknown.
    if not reported or any(call.usage is None and call.error is None for call in calls):
        return None
    total = sum(reported, Usage())
    return {"input": total.input_tokens, "output": total.output_tokens}


def _latency(calls_by_query: Sequence[Sequence[Call]]) -> dict[str, float] | None:
    """Over the queries that call the judge: with the others, the median would often be 0."""
    waits = [
        1000 * sum(call.seconds or 0 for call in made)
        for made in calls_by_query
        if made and all(call.seconds is not None for call in made)
    ]
    if not waits:
        return None
    median, p95 = np.percentile(waits, [50, 95]).tolist()
    return {"median": median, "p95": p95, "queries": len(waits)}

"""What judging costs: one call, and the figures for many."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from dat_integrations.core.judge import Usage


class Call(NamedTuple):
    """One call to the judge, as it went when it was really made."""

    passages: int
    usage: Usage | None
    seconds: float | None
    """`None` if a cache inside the judge answered, so that the cost is unknown."""
    error: str | None = None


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

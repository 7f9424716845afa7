"""Sweeps alpha over labelled scores, and RRF's k beside it."""

from typing import Any

import numpy as np

from dat_integrations.core.errors import InputError
from dat_integrations.tuning.display.alpha_result import code_for
from dat_integrations.tuning.labelled.cautions import cautions
from dat_integrations.tuning.labelled.report import TuningReport
from dat_integrations.tuning.measures.metrics import Metric
from dat_integrations.tuning.measures.scores import ABSENT, Floats, Ints, Scores
from dat_integrations.tuning.measures.statistics import (
    at_steps,
    best_step,
    cross_validated_steps,
    curve_summary,
    paired,
)
from dat_integrations.tuning.measures.sweep import alpha_grid, sweep_alpha, sweep_rrf
from dat_integrations.tuning.rules import RULES


def tune_scores(
    scores: Scores, metric: str = RULES["metric"], steps: int = RULES["steps"]
) -> TuningReport:
    """Find the best alpha, and measure it against the even blend and RRF."""
    measure, alphas, ks = Metric.parse(metric), alpha_grid(steps), RULES["rrf_ks"]
    if not len(scores):
        raise InputError("no query has a label, so there is nothing to tune on")
    swept = sweep_alpha(scores, measure, [*alphas, 0.5])
    values, even = swept[:, :-1], swept[:, -1]
    rrf = sweep_rrf(scores, measure, ks)
    curve, rrf_curve = values.mean(axis=0), rrf.mean(axis=0).tolist()
    best, best_k = best_step(curve), _best_k(rrf_curve)
    held_out = at_steps(values, cross_validated_steps(values, scores.names))
    cross_validated = {
        "folds": min(RULES["folds"], len(scores)),
        "value": float(held_out.mean()),
        "over_even": _difference(held_out, even),
        "over_rrf": _difference(held_out, rrf[:, ks.index(RULES["rrf_default_k"])]),
    }
    rrf_lead = _difference(rrf[:, best_k], values[:, best])
    flat = curve.max() - curve.min() <= RULES["flat_share"] * curve.max()
    return TuningReport(
        {
            "metric": measure.name,
            **curve_summary(values, alphas),
            "queries": len(scores),
            "unreachable": int((~scores.reachable).sum()),
            "skipped": scores.skipped,
            "depth": {
                "dense": _depth(scores, scores.dense_rank),
                "sparse": _depth(scores, scores.sparse_rank),
            },
            "shape": "flat" if flat else "peaked",
            "even_value": float(even.mean()),
            "cross_validated": cross_validated if len(scores) > 1 else None,
            "rrf": {
                "best_k": ks[best_k],
                "best_value": rrf_curve[best_k],
                "curve": [{"k": k, "value": value} for k, value in zip(ks, rrf_curve, strict=True)],
                "over_best_alpha": rrf_lead if len(scores) > 1 else None,
            },
            "warnings": cautions(scores),
            "code": code_for(alphas[best], ks[best_k] if rrf_lead["interval"][0] > 0 else None),
        }
    )


def _best_k(curve: list[float]) -> int:
    """Of equally good k, the one nearest to the usual value, and then the lower."""
    ks, floor = RULES["rrf_ks"], max(curve) - RULES["tolerance"]
    top = [index for index, value in enumerate(curve) if value >= floor]
    return min(top, key=lambda index: abs(ks[index] - RULES["rrf_default_k"]))


def _depth(scores: Scores, rank: Ints) -> int:
    """The most hits that a child has for one query."""
    return int(np.bincount(scores.query[rank != ABSENT], minlength=1).max())


def _difference(values: Floats, baseline: Floats) -> dict[str, Any]:
    found = paired(values, baseline)
    return {
        "gain": found.mean,
        "interval": [found.low, found.high],
        "wins": found.wins,
        "losses": found.losses,
    }

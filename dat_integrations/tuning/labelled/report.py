"""The best alpha for some labelled queries, and how far to trust it."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from dat_integrations.core.errors import InputError
from dat_integrations.tuning.labelled import wording
from dat_integrations.tuning.labelled.cautions import cautions
from dat_integrations.tuning.measures.metrics import Metric
from dat_integrations.tuning.measures.scores import ABSENT, Floats, Scores
from dat_integrations.tuning.measures.statistics import (
    Difference,
    at_steps,
    best_step,
    cross_validated_steps,
    near_best,
    paired,
    stretch_around,
)
from dat_integrations.tuning.measures.sweep import alpha_grid, sweep_alpha, sweep_rrf
from dat_integrations.tuning.rules import RULES


@dataclass(frozen=True, repr=False)
class TuningReport:
    """Prints as a table, shows as a table and a plot in a notebook, and has `to_dict()`."""

    metric: str
    best_alpha: float
    best_value: float
    curve: Sequence[tuple[float, float]]
    """Each alpha with the metric's mean there."""
    queries: int
    unreachable: int
    """Queries with no relevant document among their candidates. They score 0."""
    skipped: int
    """Queries left out because they have no label."""
    warnings: Sequence[str]
    shape: str
    """`"flat"` or `"peaked"`."""
    alpha_range: tuple[float, float]
    """The unbroken range of alpha around the best that cannot be told from it."""
    _near_best: Sequence[bool]
    _even_value: float
    _held_out_value: float
    _gain: Difference
    _gain_over_rrf: Difference
    _rrf_curve: Sequence[tuple[int, float]]
    _rrf_lead: Difference
    _depth: tuple[int, int]

    @classmethod
    def from_scores(
        cls, scores: Scores, metric: str = RULES["metric"], steps: int = RULES["steps"]
    ) -> Self:
        """Sweep alpha, and RRF's k beside it."""
        measure, alphas, ks = Metric.parse(metric), alpha_grid(steps), RULES["rrf_ks"]
        if not len(scores):
            raise InputError("no query has a label, so there is nothing to tune on")
        swept = sweep_alpha(scores, measure, [*alphas, 0.5])
        values, even = swept[:, :-1], swept[:, -1]
        rrf = sweep_rrf(scores, measure, ks)
        curve, rrf_curve = values.mean(axis=0), rrf.mean(axis=0)
        best = best_step(curve)
        near = near_best(values, best)
        low, high = stretch_around(near, best)
        held_out = at_steps(values, cross_validated_steps(values, scores.names))
        flat = curve.max() - curve.min() <= RULES["flat_share"] * curve.max()
        return cls(
            metric=measure.name,
            best_alpha=alphas[best],
            best_value=float(curve[best]),
            curve=list(zip(alphas, curve.tolist(), strict=True)),
            queries=len(scores),
            unreachable=int((~scores.reachable).sum()),
            skipped=scores.skipped,
            warnings=cautions(scores),
            shape="flat" if flat else "peaked",
            alpha_range=(alphas[low], alphas[high]),
            _near_best=near,
            _even_value=float(even.mean()),
            _held_out_value=float(held_out.mean()),
            _gain=paired(held_out, even),
            _gain_over_rrf=paired(held_out, rrf[:, ks.index(RULES["rrf_default_k"])]),
            _rrf_curve=list(zip(ks, rrf_curve.tolist(), strict=True)),
            _rrf_lead=paired(rrf[:, _best_k(rrf_curve)], values[:, best]),
            _depth=_depth(scores),
        )

    def to_dict(self) -> dict[str, Any]:
        """Everything in the report, as `dat tune --json` prints it."""
        best_k, rrf_value = self._rrf_curve[_best_k([value for _, value in self._rrf_curve])]
        alpha = round(self.best_alpha, 12)
        policy = f"RRF(k={best_k})" if self._rrf_lead.low > 0 else f"Fixed({alpha})"
        children = "DATRetriever(dense=dense, sparse=sparse"
        cross_validated = {
            "folds": min(RULES["folds"], self.queries),
            "value": self._held_out_value,
            "over_even": _difference(self._gain),
            "over_rrf": _difference(self._gain_over_rrf),
        }
        return {
            "metric": self.metric,
            "best_alpha": self.best_alpha,
            "best_value": self.best_value,
            "curve": [
                {"alpha": alpha, "value": value, "near_best": near}
                for (alpha, value), near in zip(self.curve, self._near_best, strict=True)
            ],
            "queries": self.queries,
            "unreachable": self.unreachable,
            "skipped": self.skipped,
            "depth": {"dense": self._depth[0], "sparse": self._depth[1]},
            "shape": self.shape,
            "alpha_range": list(self.alpha_range),
            "even_value": self._even_value,
            "cross_validated": cross_validated if self.queries > 1 else None,
            "rrf": {
                "best_k": best_k,
                "best_value": rrf_value,
                "curve": [{"k": k, "value": value} for k, value in self._rrf_curve],
                "over_best_alpha": _difference(self._rrf_lead) if self.queries > 1 else None,
            },
            "warnings": list(self.warnings),
            "code": {
                "with_judge": f"{children}, judge=judge, prior_alpha={alpha})",
                "without_judge": f"{children}, policy={policy})",
            },
        }

    def __str__(self) -> str:
        return wording.as_text(self.to_dict())

    __repr__ = __str__

    def _repr_html_(self) -> str:
        return wording.as_html(self.to_dict())


def _best_k(curve: Floats | Sequence[float]) -> int:
    """Of equally good k, the one nearest to the usual value, and then the lower."""
    ks, floor = RULES["rrf_ks"], max(curve) - RULES["tolerance"]
    top = [index for index, value in enumerate(curve) if value >= floor]
    return min(top, key=lambda index: abs(ks[index] - RULES["rrf_default_k"]))


def _depth(scores: Scores) -> tuple[int, int]:
    """The most hits that each child has for one query."""
    query = scores.query
    dense, sparse = (
        int(np.bincount(query[rank != ABSENT], minlength=1).max())
        for rank in (scores.dense_rank, scores.sparse_rank)
    )
    return dense, sparse


def _difference(difference: Difference) -> dict[str, Any]:
    return {
        "gain": difference.mean,
        "interval": [difference.low, difference.high],
        "wins": difference.wins,
        "losses": difference.losses,
    }

"""The best alpha for some labelled queries, and how far to trust it, in words."""

from typing import Any

from dat_integrations.tuning.display.alpha_result import curve_blocks, how_to_apply, range_sentence
from dat_integrations.tuning.display.layout import Block, Table, counted_queries
from dat_integrations.tuning.display.report import Report
from dat_integrations.tuning.display.verdict import change
from dat_integrations.tuning.measures.metrics import Metric
from dat_integrations.tuning.rules import RULES


class TuningReport(Report):
    """The best fixed alpha on labelled queries. Print it, or show it in a notebook."""

    @property
    def metric(self) -> str:
        return str(self._data["metric"])

    @property
    def best_value(self) -> float:
        return float(self._data["best_value"])

    @property
    def curve(self) -> list[tuple[float, float]]:
        """Each alpha with the metric's mean there."""
        return [(point["alpha"], point["value"]) for point in self._data["curve"]]

    @property
    def unreachable(self) -> int:
        """Queries with no relevant document among their candidates. They score 0."""
        return int(self._data["unreachable"])

    @property
    def skipped(self) -> int:
        """Queries left out because they have no label."""
        return int(self._data["skipped"])

    @property
    def shape(self) -> str:
        """`"flat"` or `"peaked"`."""
        return str(self._data["shape"])

    @property
    def alpha_range(self) -> tuple[float, float]:
        """The unbroken range of alpha around the best that cannot be told from it."""
        low, high = self._data["alpha_range"]
        return low, high

    def _blocks(self, warnings: list[Block]) -> list[Block]:
        report, measure = self._data, Metric.parse(self.metric).title
        headline = (
            f"Best alpha: {self.best_alpha:.3g}, with {measure} {self.best_value:.4f} over "
            f"{counted_queries(self.queries)}"
        )
        rrf = report["rrf"]["curve"]
        return [
            *curve_blocks(report, headline, measure),
            f"{_shape(report)} {range_sentence(report)}",
            _gain(report),
            *filter(None, [_coverage(report)]),
            _rrf(report),
            Table(
                "RRF at each k",
                ["k", *(str(point["k"]) for point in rrf)],
                [[measure, *(f"{point['value']:.4f}" for point in rrf)]],
            ),
            *warnings,
            *how_to_apply(report),
        ]


def _shape(report: dict[str, Any]) -> str:
    loss = report["best_value"] - min(point["value"] for point in report["curve"])
    if report["shape"] == "flat":
        return f"The curve is flat: alpha hardly matters here, and the worst loses {loss:.4f}."
    return f"The curve is peaked: the worst alpha loses {loss:.4f}."


def _gain(report: dict[str, Any]) -> str:
    held_out = report["cross_validated"]
    if held_out is None:
        return "One query is too few for a cross-validated estimate of the gain."
    low, high = held_out["over_even"]["interval"]
    if low > 0:
        verdict = "Tuning pays here."
    elif high < 0:
        verdict = "The tuned alpha does worse than 0.5 on queries that it was not tuned on."
    else:
        verdict = "These queries show no clear gain over 0.5."
    return (
        f"On new queries expect about {held_out['value']:.4f} (cross-validated in "
        f"{held_out['folds']} folds): {_change(held_out['over_even'])} against alpha 0.5, and "
        f"{_change(held_out['over_rrf'])} against RRF with its usual k of "
        f"{RULES['rrf_default_k']}. {verdict}"
    )


def _coverage(report: dict[str, Any]) -> str:
    sentences = []
    if report["unreachable"]:
        sentences.append(
            f"Unreachable: {counted_queries(report['unreachable'])} with no relevant document "
            "among the candidates, counted as 0. No alpha helps there; more hits per child might."
        )
    if report["skipped"]:
        sentences.append(f"Skipped: {counted_queries(report['skipped'])} with no labels.")
    return " ".join(sentences)


def _rrf(report: dict[str, Any]) -> str:
    rrf = report["rrf"]
    low, high = rrf["over_best_alpha"]["interval"] if rrf["over_best_alpha"] else (0, 0)
    verdict = "better than" if low > 0 else "worse than" if high < 0 else "not distinguishable from"
    return (
        f"Reciprocal rank fusion (RRF) does best at k = {rrf['best_k']}, with "
        f"{rrf['best_value']:.4f}: {verdict} the best alpha."
    )


def _change(difference: dict[str, Any]) -> str:
    return change(difference["gain"], *difference["interval"])

"""The outcome of an evaluation: as data, as text for a terminal, and as HTML for a notebook."""

import copy
from typing import Any

from dat_integrations.tuning.display.layout import Block, Figure, Table, counted, counted_queries
from dat_integrations.tuning.display.methods_plot import methods_svg
from dat_integrations.tuning.display.report import Report
from dat_integrations.tuning.display.verdict import sentence
from dat_integrations.tuning.evaluation.methods import REPORTED_METRICS
from dat_integrations.tuning.measures.comparison import Comparison
from dat_integrations.tuning.measures.metrics import Metric
from dat_integrations.tuning.rules import RULES

_SUBJECTS = {
    "dat": "DAT",
    "dat_tuned": "DAT with the tuned prior",
    "cascade": "Cascade",
    "rerank": "Reranking the top 10",
    "configured": "Your retriever as configured",
    "best_fixed": "The best fixed alpha",
}
_OTHERS = {"best_fixed": "the best fixed alpha", "baseline": "your baseline"}
_COST_HEADER = ["judged/query", "calls", "tokens", "failures", "median ms", "p95 ms"]
_COST_LEGEND = (
    "Costs are what each method would cost live on its own, whatever this run shared or resumed. "
    "The added latency is over the queries that call the judge. A dash means not measured."
)
_HELD_OUT = " In the comparison, each query gets an alpha that was tuned without it."


class EvaluationReport(Report):
    """Each method's figures, and whether the judge pays. Print it, or show it in a notebook."""

    @property
    def verdict(self) -> str | None:
        """`"better"`, `"worse"` or `"not distinguishable"`; `None` if nothing was compared."""
        verdict: str | None = self._data["verdict"]
        return verdict

    @property
    def methods(self) -> dict[str, dict[str, Any]]:
        """Each method's figures: `report.methods["dat"]["p@1"]`."""
        return dict(copy.deepcopy(self._data["methods"]))

    def _blocks(self, warnings: list[Block]) -> list[Block]:
        return _laid_out(self._data, warnings)


def _laid_out(report: dict[str, Any], warnings: list[Block]) -> list[Block]:
    metrics = [Metric.parse(name) for name in dict.fromkeys([*REPORTED_METRICS, report["metric"]])]
    metric = Metric.parse(report["metric"])
    methods, differ = report["methods"], report["tops_differ"]
    judge = f", judged by {report['judge']}" if report["judge"] else ""
    blocks: list[Block] = [
        _figures(f"{counted_queries(report['queries'])}{judge}", methods, metrics),
        Figure(methods_svg(methods, metric)),
    ]
    if differ["queries"]:
        title = f"The {counted_queries(differ['queries'])} whose two tops differ"
        blocks.append(_figures(title, differ["methods"], metrics))
    if report["judge"]:
        blocks.append(_COST_LEGEND)
    blocks += _alphas(methods)
    blocks.append(
        f"The best fixed alpha by {metric.title} on all queries is {report['best_alpha']:g}."
        + _HELD_OUT * bool(report["comparisons"] or "best_fixed" in methods)
        + _overfitted(methods, metric)
        + _coverage(report)
    )
    first, *others = [_sentence(found, report) for found in report["comparisons"]] or [""]
    return [
        *blocks,
        *warnings,
        *others,
        f"Verdict: {first or 'none, since no method here uses a judge.'}",
    ]


def _figures(title: str, methods: dict[str, Any], metrics: list[Metric]) -> Table:
    judged = any(row["calls"] for row in methods.values())
    header = ["method", *(metric.title for metric in metrics), *_COST_HEADER * judged]
    rows = [
        [name, *(f"{row[metric.name]:.4f}" for metric in metrics), *_cost(row) * judged]
        for name, row in methods.items()
    ]
    return Table(title, header, rows)


def _cost(row: dict[str, Any]) -> list[str]:
    if not row["calls"]:
        return [""] * len(_COST_HEADER)
    tokens, latency = row["tokens"], row["latency_ms"]
    return [
        f"{row['judged_per_query']:.2f}",
        f"{row['calls']:,}",
        f"{tokens['input'] + tokens['output']:,}" if tokens else "-",
        f"{row['failures']:,}",
        *(f"{latency[point]:,.0f}" if latency else "-" for point in ("median", "p95")),
    ]


def _alphas(methods: dict[str, Any]) -> list[Table]:
    rows = []
    for name, row in methods.items():
        if row["alphas"] and name != "fixed":
            counts = [0] * 11
            for point in row["alphas"]:
                counts[int(point["alpha"] * 10 + 0.5)] += point["queries"]
            rows.append([name, *(f"{count:,}" if count else "" for count in counts)])
    header = ["method", *(f"{tenth / 10:.1f}" for tenth in range(11))]
    return [Table("Queries by alpha, to the nearest tenth", header, rows)] if rows else []


def _overfitted(methods: dict[str, Any], metric: Metric) -> str:
    tuned, even = (methods.get(name, {}).get(metric.name) for name in ("best_fixed", "fixed"))
    if tuned is None or even is None or tuned >= even - RULES["tolerance"]:
        return ""
    return " Here that did worse than plain 0.5, so compare with the fixed row as well."


def _coverage(report: dict[str, Any]) -> str:
    text = ""
    if report["unreachable"]:
        text += (
            f" Unreachable: {counted_queries(report['unreachable'])} with no relevant candidate."
        )
    if report["skipped"]:
        text += f" Skipped: {counted_queries(report['skipped'])} with no labels."
    return text


def _sentence(found: dict[str, Any], report: dict[str, Any]) -> str:
    measure = Metric.parse(report["metric"]).title
    if found["depth"] is not None:
        measure += f" over the first {counted(found['depth'], 'hit')}"
    comparison = Comparison(*(found[field] for field in Comparison._fields))
    text = sentence(comparison, _SUBJECTS[found["method"]], _OTHERS[found["against"]], measure)
    if found["reliable"]:
        return text
    row = report["methods"][found["method"]]
    return f"UNRELIABLE, because {row['failures']:,} of {row['calls']:,} judgments failed. {text}"

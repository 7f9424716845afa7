"""A tuning report in words: as text for a terminal, and as HTML for a notebook."""

import textwrap
from collections.abc import Sequence
from html import escape
from typing import Any

from dat_integrations.core.display import table
from dat_integrations.tuning.display.curve_plot import curve_svg
from dat_integrations.tuning.measures.metrics import Metric
from dat_integrations.tuning.rules import RULES

Report = dict[str, Any]
"""What `TuningReport.to_dict` returns."""

_BAR = 30
_LEGEND = (
    "Alpha is the dense child's share: 0 ranks by the sparse scores, 1 by the dense. "
    "* marks the best, and ~ those that cannot be told from it."
)


def as_text(report: Report, *, warn: bool = True) -> str:
    """The report for a terminal. The command leaves the warnings out, and logs them."""
    title = Metric.parse(report["metric"]).title
    values = [point["value"] for point in report["curve"]]
    low, span = min(values), max(values) - min(values)
    # A flat curve stretched to the full width would look peaked.
    bars = [1 if report["shape"] == "flat" else (value - low) / span for value in values]
    rows = [
        [*row, "#" * (1 + round(bar * (_BAR - 1)))]
        for row, bar in zip(_curve_rows(report), bars, strict=True)
    ]
    rrf = report["rrf"]["curve"]
    parts = [
        _headline(report),
        table(["alpha", title, "vs best", "", ""], rows, left=(3, 4)),
        _wrapped(_LEGEND),
        *map(_wrapped, _findings(report)),
        table(
            ["RRF k", *(str(point["k"]) for point in rrf)],
            [[title, *(f"{point['value']:.4f}" for point in rrf)]],
        ),
        *(_wrapped(f"Warning: {warning}") for warning in report["warnings"] if warn),
        f"To apply it:\n{textwrap.indent(_code(report), '    ')}",
        _wrapped(_reminder(report)),
    ]
    return "\n\n".join(parts)


def as_html(report: Report) -> str:
    """The report for a notebook, in the notebook's own colours."""
    title = Metric.parse(report["metric"]).title
    rrf = report["rrf"]["curve"]
    paragraphs = [_LEGEND, *_findings(report)]
    warnings = (f"<p><b>Warning:</b> {escape(warning)}</p>" for warning in report["warnings"])
    return "".join(
        [
            f"<div><p><b>{escape(_headline(report))}</b></p>",
            '<div style="display:flex;flex-wrap:wrap;gap:2em;align-items:flex-start">',
            curve_svg(report, title),
            _html_table(["alpha", title, "vs best", ""], _curve_rows(report)),
            "</div>",
            *(f"<p>{escape(paragraph)}</p>" for paragraph in paragraphs),
            _html_table(
                ["RRF k", *(str(point["k"]) for point in rrf)],
                [[title, *(f"{point['value']:.4f}" for point in rrf)]],
            ),
            *warnings,
            f"<pre>{escape(_code(report))}</pre><p>{_reminder(report)}</p></div>",
        ]
    )


def _headline(report: Report) -> str:
    return (
        f"Best alpha: {report['best_alpha']:.3g}, with {Metric.parse(report['metric']).title} "
        f"{report['best_value']:.4f} over {_queries(report['queries'])}"
    )


def _curve_rows(report: Report) -> list[list[str]]:
    digits = 2 if 100 % (len(report["curve"]) - 1) == 0 else 3
    return [
        [
            f"{point['alpha']:.{digits}f}",
            f"{point['value']:.4f}",
            f"{point['value'] - report['best_value']:+z.4f}",
            "*" if point["alpha"] == report["best_alpha"] else "~" if point["near_best"] else "",
        ]
        for point in report["curve"]
    ]


def _findings(report: Report) -> list[str]:
    found = [_shape(report), _gain(report), _coverage(report), _rrf(report)]
    return [finding for finding in found if finding]


def _shape(report: Report) -> str:
    loss = report["best_value"] - min(point["value"] for point in report["curve"])
    if report["shape"] == "flat":
        shape = f"The curve is flat: alpha hardly matters here, and the worst loses {loss:.4f}."
    else:
        shape = f"The curve is peaked: the worst alpha loses {loss:.4f}."
    low, high = report["alpha_range"]
    if (low, high) == (0, 1):
        return f"{shape} On these queries no alpha from 0 to 1 can be told from the best."
    if low == high:
        return f"{shape} The steps next to {low:.3g} are measurably worse (paired test, 95%)."
    return f"{shape} From {low:.3g} to {high:.3g} alpha cannot be told from the best (95%)."


def _gain(report: Report) -> str:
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


def _coverage(report: Report) -> str:
    sentences = []
    if report["unreachable"]:
        sentences.append(
            f"Unreachable: {_queries(report['unreachable'])} with no relevant document among the "
            "candidates, counted as 0. No alpha helps there; more hits per child might."
        )
    if report["skipped"]:
        sentences.append(f"Skipped: {_queries(report['skipped'])} with no labels.")
    return " ".join(sentences)


def _rrf(report: Report) -> str:
    rrf = report["rrf"]
    low, high = rrf["over_best_alpha"]["interval"] if rrf["over_best_alpha"] else (0, 0)
    verdict = "better than" if low > 0 else "worse than" if high < 0 else "not distinguishable from"
    return (
        f"Reciprocal rank fusion (RRF) does best at k = {rrf['best_k']}, with "
        f"{rrf['best_value']:.4f}: {verdict} the best alpha."
    )


def _code(report: Report) -> str:
    code = report["code"]
    policy = "RRF" if "RRF(" in code["without_judge"] else "Fixed"
    return (
        f"from dat_integrations.policies import {policy}\n"
        f"retriever = {code['without_judge']}  # no judge\n"
        f"retriever = {code['with_judge']}"
    )


def _reminder(report: Report) -> str:
    return (
        "Rerun after changing the embedding model, the corpus or the number of hits per child "
        f"(here up to {report['depth']['dense']:,} dense and {report['depth']['sparse']:,} sparse)."
    )


def _change(difference: dict[str, Any]) -> str:
    low, high = difference["interval"]
    return f"{difference['gain']:+z.4f} (95% interval {low:+z.4f} to {high:+z.4f})"


def _queries(count: int) -> str:
    return "1 query" if count == 1 else f"{count:,} queries"


def _wrapped(paragraph: str) -> str:
    return textwrap.fill(paragraph, 88, break_on_hyphens=False)


def _html_table(header: Sequence[str], rows: Sequence[Sequence[str]]) -> str:
    def line(tag: str, cells: Sequence[str]) -> str:
        return f"<tr>{''.join(f'<{tag}>{escape(cell)}</{tag}>' for cell in cells)}</tr>"

    body = "".join(line("td", row) for row in rows)
    return f"<table><thead>{line('th', header)}</thead><tbody>{body}</tbody></table>"

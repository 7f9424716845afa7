"""A tuned alpha as its curve and as the code that applies it, with labels or without."""

from typing import Any

from dat_integrations.tuning.display.curve_plot import curve_svg
from dat_integrations.tuning.display.layout import Block, Code, Figure, Table
from dat_integrations.tuning.rules import RULES


def code_for(alpha: float, rrf_k: int | None = None) -> dict[str, str]:
    """The retriever with and without a judge. Give `rrf_k` where RRF beats every alpha."""
    alpha, start = round(alpha, 12), "DATRetriever(dense=dense, sparse=sparse"
    policy = f"Fixed({alpha})" if rrf_k is None else f"RRF(k={rrf_k})"
    return {
        "with_judge": f"{start}, judge=judge, prior_alpha={alpha})",
        "without_judge": f"{start}, policy={policy})",
    }


def curve_blocks(report: dict[str, Any], headline: str, measure: str) -> list[Block]:
    """The curve as a table and as a figure, with what their marks mean."""
    curve, best = report["curve"], report["best_value"]
    digits = 2 if 100 % (len(curve) - 1) == 0 else 3
    rows = [
        [
            f"{point['alpha']:.{digits}f}",
            f"{point['value']:.4f}",
            f"{point['value'] - best:+z.4f}",
            "*" if point["alpha"] == report["best_alpha"] else "~" if point["near_best"] else "",
        ]
        for point in curve
    ]
    low = min(point["value"] for point in curve)
    # A flat curve stretched to the full width would look peaked.
    flat = best - low <= RULES["flat_share"] * best
    bars = [1 if flat else (point["value"] - low) / (best - low) for point in curve]
    return [
        Table(headline, ["alpha", measure, "vs best", ""], rows, bars),
        Figure(curve_svg(report, measure)),
        "Alpha is the dense child's share: 0 ranks by the sparse scores, 1 by the dense. "
        "* marks the best, and ~ those that cannot be told from it.",
    ]


def range_sentence(report: dict[str, Any]) -> str:
    low, high = report["alpha_range"]
    if (low, high) == (0, 1):
        return "On these queries no alpha from 0 to 1 can be told from the best."
    if low == high:
        return f"The steps next to {low:.3g} are measurably worse (paired test, 95%)."
    return f"From {low:.3g} to {high:.3g} alpha cannot be told from the best (95%)."


def how_to_apply(report: dict[str, Any]) -> list[Block]:
    """The end of the report: the code, and when to tune again."""
    code, depth = report["code"], report.get("depth")
    policy = "RRF" if "RRF(" in code["without_judge"] else "Fixed"
    here = f" (here up to {depth['dense']:,} dense and {depth['sparse']:,} sparse)" if depth else ""
    return [
        "To apply it:",
        Code(
            f"from dat_integrations.policies import {policy}\n"
            f"retriever = {code['without_judge']}  # no judge\n"
            f"retriever = {code['with_judge']}"
        ),
        "Rerun after changing the embedding model, the corpus or the number of hits per "
        f"child{here}.",
    ]

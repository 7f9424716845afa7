"""Every method of `dat eval` on three public sets, as tables and as a plot of accuracy for cost."""

import argparse
import json
import subprocess
import sys
from pathlib import Path
from typing import Any

import matplotlib.pyplot as plt

from benchmarks.datasets import DRCD, SCIFACT, SQUAD, PublicSet
from dat_integrations.tuning.evaluation.methods import METHODS

# The first queries of each shuffle. Cascade's constants were chosen on the last ones.
QUERIES = {SQUAD: 2000, DRCD: 500, SCIFACT: 200}
PLOT = Path(__file__).parent.parent / "docs" / "images" / "accuracy.png"
COLOURS = {"dat": "#0b6bcb", "dat_tuned": "#0b6bcb", "cascade": "#c2410c", "rerank": "#18181b"}


def evaluate(public: PublicSet) -> dict[str, Any]:
    command = [Path(sys.executable).with_name("dat"), "eval", public.path, "--json"]
    command += ["--limit", str(QUERIES[public]), "--metric", "p@1", "--methods", ",".join(METHODS)]
    return json.loads(subprocess.check_output(command + ["--multilingual"] * public.multilingual))


def tables(reports: dict[PublicSet, dict[str, Any]]) -> str:
    names = " | ".join(f"{public.name}, {QUERIES[public]:,} queries" for public in reports)
    lines = [f"| method | {names} |", "| --- " * (len(reports) + 1) + "|"]
    for method in METHODS:
        cells = (_cell(report["methods"][method]) for report in reports.values())
        lines.append(f"| `{method}` | {' | '.join(cells)} |")
    for public, report in reports.items():
        lines += ["", f"{public.name}: best α {report['best_alpha']}", *report["warnings"]]
        lines += map(json.dumps, report["comparisons"])
    return "\n".join(lines)


def _cell(figures: dict[str, Any]) -> str:
    cell = " / ".join(f"{figures[name]:.3f}" for name in ("p@1", "mrr@20", "ndcg@10"))
    return f"{cell} ({figures['judged_per_query']:.2f})" if figures["judged"] else cell


def plot(reports: dict[PublicSet, dict[str, Any]]) -> None:
    figure, panels = plt.subplots(1, len(reports), figsize=(11, 3.9), layout="constrained")
    for panel, (public, report) in zip(panels, reports.items(), strict=True):
        methods = dict(report["methods"])
        oracle = methods.pop("oracle")["p@1"]
        panel.axhline(oracle, color="#a1a1aa", linestyle=":")
        panel.annotate("oracle α", (6, oracle), color="#71717a", ha="center", va="bottom")
        # Far lower ones would squeeze the rest into a corner.
        low = {
            name: methods.pop(name) for name in METHODS[:-1] if methods[name]["p@1"] < oracle - 0.2
        }
        listed = "".join(f"\n{name} {figures['p@1']:.3f}" for name, figures in low.items())
        if low:
            corner = {"ha": "right", "va": "bottom", "transform": panel.transAxes}
            panel.text(1, 0.03, f"off the scale:{listed}", color="#71717a", **corner)
        gap = 0.052 * (oracle - min(figures["p@1"] for figures in methods.values()))
        taken: list[tuple[float, float]] = []
        for name, figures in sorted(methods.items(), key=lambda entry: -entry[1]["p@1"]):
            x, y = figures["judged_per_query"], figures["p@1"]
            colour = COLOURS.get(name, "#71717a")
            # A label slides down until it is clear of those near it.
            place = min([y, *(height - gap for left, height in taken if abs(left - x) < 4)])
            taken.append((x, place))
            line = {"arrowstyle": "-", "color": colour, "linewidth": 0.5}
            spot = (x - 2.6 if x > 8 else x + 0.9, place)
            panel.plot(x, y, "o", color=colour)
            panel.annotate(name, (x, y), spot, color=colour, va="center", arrowprops=line)
        panel.set(title=public.name, xlabel="passages judged per query")
        panel.spines[["top", "right"]].set_visible(False)
    panels[0].set_ylabel("P@1")
    figure.savefig(PLOT, dpi=110)


def main() -> None:
    argparse.ArgumentParser(description=__doc__).parse_args()
    reports = {public: evaluate(public) for public in QUERIES}
    print(tables(reports))
    plot(reports)


if __name__ == "__main__":
    main()

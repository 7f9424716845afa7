"""An alpha that a model chose, with the means to have a person check it."""

import copy
import os
import shlex
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from dat_integrations.core.blend import blend
from dat_integrations.core.candidates import Candidates
from dat_integrations.tuning.display.curve_plot import curve_svg
from dat_integrations.tuning.display.layout import Block, Code, Figure, Table, as_html, as_text
from dat_integrations.tuning.measures.comparison import counted
from dat_integrations.tuning.unlabelled.check_sheet import Change, write_sheet


class UnlabelledReport:
    """Prints as a table, shows as a table and a plot in a notebook, and has `to_dict()`."""

    def __init__(self, data: dict[str, Any], found: Sequence[tuple[str, Candidates]]) -> None:
        best, current = data["best_alpha"], data["current_alpha"]
        firsts = (Change(query, _first(hits, best), _first(hits, current)) for query, hits in found)
        self._changes = [change for change in firsts if change.new != change.current]
        self._asked = len(found)
        start = "DATRetriever(dense=dense, sparse=sparse"
        code = {
            "with_judge": f"{start}, judge=judge, prior_alpha={round(best, 12)})",
            "without_judge": f"{start}, policy=Fixed({round(best, 12)}))",
        }
        self._data: dict[str, Any] = {
            **data,
            "changed": len(self._changes),
            "check_sheet": None,
            "code": code,
        }

    @property
    def best_alpha(self) -> float:
        """The alpha whose first hit the judge most often prefers."""
        return float(self._data["best_alpha"])

    @property
    def curve(self) -> list[tuple[float, float]]:
        """Each alpha with the share of queries on which the judge prefers its first hit."""
        return [(point["alpha"], point["value"]) for point in self._data["curve"]]

    @property
    def queries(self) -> int:
        return int(self._data["queries"])

    @property
    def warnings(self) -> list[str]:
        return list(self._data["warnings"])

    def write_check(self, path: str | os.PathLike[str]) -> int:
        """Write the queries whose first hit changes to a CSV sheet, and return how many there are.

        With none, no file is written. A sheet that has been filled in is never replaced.
        """
        if self._changes:
            alphas = self.best_alpha, self._data["current_alpha"]
            write_sheet(Path(path), self._changes, *alphas, self._asked)
            self._data["check_sheet"] = os.fspath(path)
        return len(self._changes)

    def to_dict(self) -> dict[str, Any]:
        """Everything in the report, as `dat tune --json` prints it."""
        return copy.deepcopy(self._data)

    def __str__(self) -> str:
        return as_text(_blocks(self._data))

    __repr__ = __str__

    def _without_warnings(self) -> str:
        return as_text(_blocks({**self._data, "warnings": []}))

    def _repr_html_(self) -> str:
        return as_html(_blocks(self._data))


def _first(candidates: Candidates, alpha: float) -> str:
    if not (candidates.dense and candidates.sparse):
        return ""  # With one child, alpha changes nothing.
    return candidates.passage(blend(candidates, alpha)[0][0])


def _blocks(report: dict[str, Any]) -> list[Block]:
    best, (low, high), cost = report["best_alpha"], report["alpha_range"], report["cost"]
    rows = [
        [
            f"{point['alpha']:.3f}",
            f"{point['value']:.4f}",
            "*" if point["alpha"] == best else "~" if point["near_best"] else "",
        ]
        for point in report["curve"]
    ]
    queries = counted(report["queries"], "query", "queries")
    return [
        Table(
            f"Best alpha: {best:.3g} (model-labelled), over {queries}",
            ["alpha", "agreement", ""],
            rows,
        ),
        Figure(curve_svg(report, "Agreement with the judge")),
        "Agreement is the share of queries on which the judge prefers no other alpha's first hit. "
        "It is not accuracy. * marks the best, and ~ those that cannot be told from it "
        f"({low:.3g} to {high:.3g}, 95%). Alpha matters to the judge on {report['contested']:,} of "
        f"the queries; finding that took {counted(cost['calls'], 'call')} for "
        f"{counted(cost['judged'], 'passage')}.",
        f"This result is model-labelled by {report['judge']}, and only as good as that judge is on "
        "your documents.",
        *_how_to_check(report),
        *(f"Warning: {warning}" for warning in report["warnings"]),
        "To apply it:",
        Code(
            "from dat_integrations.policies import Fixed\n"
            f"retriever = {report['code']['without_judge']}  # no judge\n"
            f"retriever = {report['code']['with_judge']}"
        ),
        "Rerun after changing the embedding model, the corpus or the number of hits per child.",
    ]


def _how_to_check(report: dict[str, Any]) -> list[Block]:
    against = f"Against alpha {report['current_alpha']:.3g}, the one in use,"
    if not report["changed"]:
        return [f"{against} no first hit changes, so there is nothing to check."]
    changes = (
        f"{against} the first hit changes on {counted(report['changed'], 'query', 'queries')}."
    )
    if report["check_sheet"] is None:
        return [
            f"{changes} To check the result, write them to a spreadsheet with --write-check "
            "check.csv (in Python, report.write_check) and pick the better passage of each pair."
        ]
    return [
        f"{changes} To check the result, open {report['check_sheet']}, write A, B or same in each "
        "row, save it as CSV, and run this (in Python, read_check):",
        Code(f"dat tune --read-check {shlex.quote(report['check_sheet'])}"),
    ]

"""An alpha that a model chose, with the means to have a person check it."""

import os
import shlex
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from dat_integrations.core.blend import blend
from dat_integrations.core.candidates import Candidates
from dat_integrations.tuning.display.alpha_result import (
    code_for,
    curve_blocks,
    how_to_apply,
    range_sentence,
)
from dat_integrations.tuning.display.layout import Block, Code, counted, counted_queries
from dat_integrations.tuning.display.report import Report
from dat_integrations.tuning.unlabelled.check_sheet import Change, write_sheet


class UnlabelledReport(Report):
    """The alpha that the judge prefers. Print it, or show it in a notebook."""

    def __init__(self, data: dict[str, Any], found: Sequence[tuple[str, Candidates]]) -> None:
        best, current = data["best_alpha"], data["current_alpha"]
        firsts = (Change(query, _first(hits, best), _first(hits, current)) for query, hits in found)
        self._changes = [change for change in firsts if change.new != change.current]
        self._asked = len(found)
        check = {"changed": len(self._changes), "check_sheet": None}
        super().__init__({**data, **check, "code": code_for(best)})

    @property
    def curve(self) -> list[tuple[float, float]]:
        """Each alpha with the share of queries on which the judge prefers its first hit."""
        return [(point["alpha"], point["value"]) for point in self._data["curve"]]

    def write_check(self, path: str | os.PathLike[str]) -> int:
        """Write the queries whose first hit changes to a CSV sheet, and return how many there are.

        With none, no file is written. A sheet that has been filled in is never replaced.
        """
        if self._changes:
            alphas = self.best_alpha, self._data["current_alpha"]
            write_sheet(Path(path), self._changes, *alphas, self._asked)
            self._data["check_sheet"] = os.fspath(path)
        return len(self._changes)

    def _blocks(self, warnings: list[Block]) -> list[Block]:
        report, cost = self._data, self._data["cost"]
        queries = counted_queries(self.queries)
        headline = f"Best alpha: {self.best_alpha:.3g} (model-labelled), over {queries}"
        return [
            *curve_blocks(report, headline, "agreement"),
            "Agreement is the share of queries on which the judge prefers no other alpha's first "
            f"hit. It is not accuracy. Alpha matters to the judge on {report['contested']:,} of "
            f"the queries; finding that took {counted(cost['calls'], 'call')} for "
            f"{counted(cost['judged'], 'passage')}. {range_sentence(report)}",
            f"This result is model-labelled by {report['judge']}, and only as good as that judge "
            "is on your documents.",
            *_how_to_check(report),
            *warnings,
            *how_to_apply(report),
        ]


def _first(candidates: Candidates, alpha: float) -> str:
    if not (candidates.dense and candidates.sparse):
        return ""  # With one child, alpha changes nothing.
    return candidates.passage(blend(candidates, alpha)[0][0])


def _how_to_check(report: dict[str, Any]) -> list[Block]:
    against = f"Against alpha {report['current_alpha']:.3g}, the one in use,"
    if not report["changed"]:
        return [f"{against} no first hit changes, so there is nothing to check."]
    changes = f"{against} the first hit changes on {counted_queries(report['changed'])}."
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

"""What a person's choices on a check sheet say about the alpha that a model chose."""

import os
from dataclasses import asdict, dataclass
from typing import Any

import numpy as np

from dat_integrations.core.errors import InputError
from dat_integrations.tuning.display.layout import Block, as_html, as_text, counted, counted_queries
from dat_integrations.tuning.display.verdict import change, relation, tally
from dat_integrations.tuning.measures.comparison import compare
from dat_integrations.tuning.unlabelled.check_sheet import read_sheet


@dataclass(frozen=True, repr=False)
class CheckReport:
    """A paired test of the new alpha against the one in use, on the rows that were answered."""

    verdict: str
    """`"better"`, `"worse"` or `"not distinguishable"`."""
    wins: int
    losses: int
    ties: int
    unanswered: int
    """Rows left blank or deleted."""
    new_alpha: float
    current_alpha: float
    queries: int
    """All the queries that were tuned on, with those whose first hit does not change."""
    gain: float
    """Wins less losses, scaled to a share of all queries."""
    interval: tuple[float, float]
    queries_needed: int | None

    def to_dict(self) -> dict[str, Any]:
        """Everything in the report, as `dat tune --read-check --json` prints it."""
        return {**asdict(self), "interval": list(self.interval)}

    def __str__(self) -> str:
        return as_text(self._blocks())

    __repr__ = __str__

    def _repr_html_(self) -> str:
        return as_html(self._blocks())

    def _blocks(self) -> list[Block]:
        advice = " Finish the sheet for a firmer answer." if self.unanswered else ""
        if self.queries_needed:
            advice += f" A sheet from about {self.queries_needed:,} queries would tell."
        return [
            f"By your choices alpha {self.new_alpha:.3g} has "
            f"{tally(self.wins, self.losses, self.ties)}, with {counted(self.unanswered, 'row')} "
            f"unanswered. As a share of all {counted_queries(self.queries)}, the first hit gains "
            f"{change(self.gain, *self.interval)}.",
            f"Verdict: alpha {self.new_alpha:.3g} is {relation(self.verdict)} alpha "
            f"{self.current_alpha:.3g} here.{advice}",
        ]


def read_check(path: str | os.PathLike[str]) -> CheckReport:
    """Read a filled-in check sheet into wins, losses and a verdict."""
    choices = read_sheet(os.fspath(path))
    run = choices[0].code
    answered = [(answer, "a" if code.new_is_a else "b") for code, answer in choices if answer]
    if not answered:
        raise InputError('no row has a choice yet: write A, B or same under "better"', path)
    won = np.array([answer == new for answer, new in answered], dtype=np.float64)
    lost = np.array([answer not in (new, "same") for answer, new in answered], dtype=np.float64)
    found, share = compare(won, lost), run.rows / run.queries
    return CheckReport(
        verdict=found.verdict,
        wins=found.wins,
        losses=found.losses,
        ties=found.ties,
        unanswered=run.rows - len(answered),
        new_alpha=run.new_alpha,
        current_alpha=run.current_alpha,
        queries=run.queries,
        gain=found.difference * share,
        interval=(found.interval[0] * share, found.interval[1] * share),
        queries_needed=_more_queries(
            found.queries_needed if found.difference else None, share, run.queries
        ),
    )


def _more_queries(rows_needed: int | None, share: float, queries: int) -> int | None:
    """`None` where the rows of this sheet would be enough."""
    needed = int(float(f"{(rows_needed or 0) / share:.2g}"))
    return needed if needed > queries else None

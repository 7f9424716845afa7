"""The whole story of one query."""

from dataclasses import asdict, dataclass, field
from functools import cached_property
from typing import Any

from dat_integrations.core.blend import Ranked
from dat_integrations.core.candidates import Candidates
from dat_integrations.core.display import one_line, table
from dat_integrations.core.hit import ChildScore, RankedHit
from dat_integrations.core.judge import Usage
from dat_integrations.core.policies import Reason

_ROWS_SHOWN = 10


@dataclass(eq=False)
class Decision:
    """How one query was ranked, and why. Print it for a table."""

    query: str
    alpha: float
    """The dense child's share of the blend."""
    reason: Reason
    grades: dict[str, float]
    """The judge's grade, 0 to 5, by hit id, in the order asked."""
    timings: dict[str, float]
    """Seconds for `dense`, `sparse`, `judge` and `blend`, and the `total`."""
    error: str | None
    """What went wrong, if the judge or a child failed."""
    usage: Usage | None
    """The judge's tokens, if its model reports them."""
    judge_calls: int
    """Calls to the judge, failed ones included and those answered by a cache excluded."""
    notes: tuple[str, ...]
    """What the policy moved out of the blend's order, and why."""
    _candidates: Candidates = field(repr=False)
    _ranked: Ranked = field(repr=False)

    @cached_property
    def hits(self) -> list[RankedHit]:
        """Every candidate, best first."""
        candidates = self._candidates
        return [
            RankedHit(
                hit_id,
                candidates.text(hit_id),
                score,
                candidates.dense.detail(hit_id),
                candidates.sparse.detail(hit_id),
                self.grades.get(hit_id),
            )
            for hit_id, score in self._ranked
        ]

    def to_dict(self, k: int | None = None) -> dict[str, Any]:
        """Return plain data, fit for JSON, with the first `k` hits or all of them."""
        return {
            "query": self.query,
            "alpha": self.alpha,
            "reason": self.reason,
            "grades": dict(self.grades),
            "error": self.error,
            "notes": list(self.notes),
            "judge_calls": self.judge_calls,
            "usage": self.usage and asdict(self.usage),
            "timings": dict(self.timings),
            "hits": [asdict(hit) for hit in self.hits[:k]],
        }

    def __getstate__(self) -> dict[str, Any]:
        # The candidates hold the children's objects and the user's functions, which may not pickle.
        return {**self.__dict__, "hits": self.hits, "_candidates": None}

    def __str__(self) -> str:
        shown = [
            (rank, hit)
            for rank, hit in enumerate(self.hits, start=1)
            if rank <= _ROWS_SHOWN or hit.grade is not None
        ]
        lines = [f"query: {one_line(self.query)}", f"alpha: {self.alpha:g} ({self.reason})"]
        if self.error:
            lines.append(f"error: {self.error}")
        lines += [f"note: {note}" for note in self.notes]
        if shown:
            header = ["#", "score", "dense (raw)", "sparse (raw)", "grade", "text"]
            lines.append(table(header, [_row(rank, hit) for rank, hit in shown], left=[2, 3, 5]))
        if len(shown) < len(self.hits):
            lines.append(f"… and {len(self.hits) - len(shown)} more")
        scoring = {
            side: detail.scoring
            for hit in self.hits
            for side, detail in (("dense", hit.dense), ("sparse", hit.sparse))
            if detail is not None
        }
        if scoring:
            lines.append("scores: " + ", ".join(f"{s} from {scoring[s]}" for s in sorted(scoring)))
        stages = (f"{stage} {seconds * 1000:.1f} ms" for stage, seconds in self.timings.items())
        lines.append("time: " + ", ".join(stages))
        if self.usage:
            lines.append(f"tokens: {self.usage.input_tokens} in, {self.usage.output_tokens} out")
        return "\n".join(lines)

    def _repr_pretty_(self, printer: Any, cycle: bool) -> None:
        printer.text(str(self))


def _row(rank: int, hit: RankedHit) -> list[str]:
    grade = "" if hit.grade is None else f"{hit.grade:.1f}"
    cells = [_cell(hit.dense), _cell(hit.sparse), grade, one_line(hit.text, 48)]
    return [str(rank), f"{hit.score:.3f}", *cells]


def _cell(detail: ChildScore | None) -> str:
    if detail is None:
        return "-"
    return f"{detail.normalised:.2f}" + ("" if detail.raw is None else f" ({detail.raw:.3g})")

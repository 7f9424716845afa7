"""Both children's answers to one query."""

from dataclasses import dataclass, field
from typing import Any

from dat_integrations.core.ranking import Ranking


@dataclass(slots=True)
class Candidates:
    """Every document that either child returned. Where both did, the dense child's copy counts."""

    dense: Ranking
    sparse: Ranking
    timings: dict[str, float] = field(default_factory=dict)
    """Seconds that each child took."""
    failed_child: str | None = None
    """`"dense"` or `"sparse"`, if that child failed and its failure is tolerated."""
    error: str | None = None

    def item(self, hit_id: str) -> Any:
        """The child's own object for a document."""
        ranking = self._holder(hit_id)
        return ranking.items[ranking.position[hit_id]]

    def text(self, hit_id: str) -> str:
        """A document's text."""
        return self._holder(hit_id).text(self.item(hit_id))

    def passage(self, hit_id: str) -> str:
        """What the judge sees of a document."""
        text: object = self._holder(hit_id).passage(self.item(hit_id))
        if not isinstance(text, str):
            kind = type(text).__name__
            raise TypeError(f"judge_text must return a str, and a hit's text be one, not a {kind}")
        return text

    def _holder(self, hit_id: str) -> Ranking:
        return self.dense if hit_id in self.dense.position else self.sparse

"""What a child returns, and what becomes of it in the blend."""

from dataclasses import dataclass


@dataclass(frozen=True, slots=True)
class Hit:
    """One document found by a child. Two hits are the same document when their ids are equal."""

    id: str
    text: str
    score: float | None = None
    """On the child's own scale: a similarity, a distance, or `None` if it has neither."""


@dataclass(frozen=True, slots=True)
class ChildScore:
    """Where one child put a document."""

    rank: int
    """1 for the child's first hit."""
    raw: float | None
    """The child's own score; `None` if it gave no finite one."""
    normalised: float
    """From 1 for the child's first hit to 0 for its last."""
    scoring: str
    """How the score was obtained. `"rank"` means evenly spaced, for want of usable scores."""


@dataclass(frozen=True, slots=True)
class RankedHit:
    """One candidate in the final order."""

    id: str
    text: str
    score: float
    """The blended score."""
    dense: ChildScore | None
    """`None` if the dense child did not return this document."""
    sparse: ChildScore | None
    """`None` if the sparse child did not return this document."""
    grade: float | None
    """`None` if the judge did not grade this document."""

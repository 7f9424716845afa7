"""One child's answer to one query, without repeats and with normalised scores."""

import math
from collections.abc import Callable, Sequence
from operator import attrgetter
from typing import Any

from dat_integrations.core.hit import ChildScore

BY_RANK = "rank"


class Ranking:
    """A child's hits, best first, held as columns: an object per hit would double the overhead.

    `items` are the child's own objects and are never changed. `text` reads one's text, and
    `passage` what the judge should see of it; both run only for the hits that need them.
    """

    __slots__ = ("ids", "items", "normalised", "passage", "position", "raw", "scoring", "text")

    def __init__(
        self,
        ids: Sequence[str] = (),
        scores: Sequence[Any] | None = None,
        items: Sequence[Any] = (),
        *,
        scoring: str = "child",
        text: Callable[[Any], str] = attrgetter("text"),
        passage: Callable[[Any], str] | None = None,
    ) -> None:
        position = dict(zip(ids, range(len(ids)), strict=True))
        if len(position) < len(ids):
            first: dict[str, int] = {}
            for index, hit_id in enumerate(ids):
                first.setdefault(hit_id, index)
            ids = list(first)
            items = [items[index] for index in first.values()]
            scores = None if scores is None else [scores[index] for index in first.values()]
            position = dict(zip(ids, range(len(ids)), strict=True))
        normalised = normalise(scores)
        self.ids = ids
        self.items = items
        self.raw = scores
        self.position = position
        self.scoring = BY_RANK if normalised is None else scoring
        self.normalised = _evenly_spaced(len(ids)) if normalised is None else normalised
        self.text = text
        self.passage = passage or text

    def __len__(self) -> int:
        return len(self.ids)

    def score(self, hit_id: str) -> float:
        """A document's normalised score, which is 0 if this child did not return it."""
        index = self.position.get(hit_id)
        return 0.0 if index is None else self.normalised[index]

    def detail(self, hit_id: str) -> ChildScore | None:
        """Where this child put a document, or `None` if it did not return it."""
        index = self.position.get(hit_id)
        if index is None:
            return None
        raw = None if self.raw is None else _finite_or_none(self.raw[index])
        return ChildScore(index + 1, raw, self.normalised[index], self.scoring)


def normalise(scores: Sequence[Any] | None) -> list[float] | None:
    """Return `(s - last) / (first - last)`, or `None` unless scores are finite and monotone."""
    if scores is None:
        return None
    try:
        values = list(map(float, scores))
    except (TypeError, ValueError, OverflowError):
        return None
    if not values:
        return values
    first, last = values[0], values[-1]
    span = first - last
    # A NaN anywhere spoils the sum; an infinity is at an end, or else out of order.
    if not math.isfinite(span) or math.isnan(sum(values)):
        return None
    if values != sorted(values, reverse=span > 0):
        return None
    if span == 0:
        return [1.0] * len(values)
    # + 0.0: the last of a list of distances would otherwise be -0.0.
    return [(value - last) / span + 0.0 for value in values]


def _evenly_spaced(count: int) -> list[float]:
    if count == 1:
        return [1.0]
    return [(count - 1 - index) / (count - 1) for index in range(count)]


def _finite_or_none(score: Any) -> float | None:
    try:
        value = float(score)
    except (TypeError, ValueError, OverflowError):
        return None
    return value if math.isfinite(value) else None

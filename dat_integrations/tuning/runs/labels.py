"""A user's labelled queries, and how they are matched to what a retriever returns."""

import math
from collections.abc import Iterable, Mapping, Sequence
from numbers import Integral, Real
from typing import Any
from uuid import UUID

import numpy as np

from dat_integrations.core.display import one_line
from dat_integrations.core.errors import InputError
from dat_integrations.tuning.readers.datasets import LabelledQuery

Name = str | int | UUID
Relevant = Name | Iterable[Name] | Mapping[Any, float] | None
Labelled = Mapping[str, Relevant] | Iterable[tuple[str, Relevant]]
"""Each query with its relevant document's id, several ids, or `{id: gain}`."""

_FORMS = "queries must map each query to an id, a list of ids, or {id: gain}"


def labelled_queries(queries: Labelled) -> tuple[list[LabelledQuery], int]:
    """Return the queries that have labels, and how many have none."""
    pairs = queries.items() if hasattr(queries, "items") else queries
    if isinstance(pairs, str | bytes) or not isinstance(pairs, Iterable):
        raise TypeError(f"{_FORMS}; got a {type(queries).__name__}")
    merged: dict[str, dict[str, float]] = {}
    for pair in pairs:
        if isinstance(pair, str):
            raise TypeError(f"{_FORMS}. For queries without labels use tune_without_labels.")
        if not (isinstance(pair, Sequence) and len(pair) == 2 and isinstance(pair[0], str)):
            raise TypeError(f"{_FORMS}, or be a list of such (query, labels) pairs")
        text, gains = pair[0], merged.setdefault(pair[0], {})
        for name, gain in _gains(*pair):
            if gains.setdefault(name, gain) != gain:
                raise InputError(f"{_shown(text)} gives {_shown(name)} two different gains")
    labelled = [LabelledQuery(text, text, gains) for text, gains in merged.items() if gains]
    if not labelled:
        raise InputError(f"no query has a label: {_FORMS}")
    return labelled, len(merged) - len(labelled)


def _gains(query: str, relevant: object) -> Iterable[tuple[str, float]]:
    # An empty cell of a data frame is NaN.
    if relevant is None or (isinstance(relevant, float) and math.isnan(relevant)):
        return
    if isinstance(relevant, Mapping):
        graded = list(relevant.items())
    elif (
        isinstance(relevant, Iterable) and not isinstance(relevant, str) and not _is_model(relevant)
    ):
        graded = [(name, 1) for name in relevant]
    else:
        graded = [(relevant, 1)]
    for name, gain in graded:
        if isinstance(name, float) and name.is_integer():
            name = int(name)  # One empty cell turns a data frame's ids into floats.
        if isinstance(name, bool) or not isinstance(name, str | Integral | UUID):
            raise TypeError(
                f"a label of {_shown(query)} is a {type(name).__name__}: name a document by its "
                "id or its text"
            )
        if not (isinstance(gain, Real | np.bool_) and math.isfinite(gain)):
            raise InputError(f"a gain of {_shown(query)} is {gain!r}, which is not a number")
        if name != "":
            yield str(name), max(float(gain), 0.0)


def _is_model(value: object) -> bool:
    """Both frameworks' documents are pydantic models, which iterate over their fields."""
    return hasattr(value, "model_dump")


def best_label(names: Iterable[str], gains: Mapping[str, float]) -> str | None:
    """The label that counts for a hit with these names: of several, the highest gain."""
    return max((name for name in names if name in gains), key=gains.__getitem__, default=None)


def ranked_gains(labels: Iterable[str | None], gains: Mapping[str, float]) -> list[float]:
    """Each hit's gain, in order. Only the first chunk of a labelled document has one."""
    unclaimed = dict(gains)
    return [0.0 if label is None else unclaimed.pop(label, 0.0) for label in labels]


def never_matched(query: LabelledQuery, names: Iterable[str]) -> InputError:
    """The error for labels and hits that name documents in different ways."""
    known = ", ".join(map(_shown, dict.fromkeys(names)))
    return InputError(
        "no label names any document that the children returned, so every score would be 0. "
        f"A label reads {_shown(next(iter(query.gains)))}, while "
        + (f"a hit goes by {known}." if known else "the children returned no hits at all.")
    )


def _shown(text: str) -> str:
    return repr(one_line(text, 50))

"""Scores and labels as a file gave them, before any scaling."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from dat_integrations.core.display import one_line
from dat_integrations.core.errors import InputError
from dat_integrations.tuning.measures.scores import Floats, Ints, Scores
from dat_integrations.tuning.rules import RULES

UNNAMED = 0
"""The number of the document whose name is empty. Such rows are never repeats of each other."""


@dataclass(frozen=True, eq=False)
class Rows:
    """One row per query and document. NaN is an empty cell."""

    query_names: Sequence[str]
    doc_names: Sequence[str]
    """Starts with the empty name."""
    query: Ints
    """Indexes `query_names`, as `doc` does `doc_names`."""
    doc: Ints
    dense: Floats
    sparse: Floats
    gain: Floats
    notes: tuple[str, ...] = ()
    """What the reader noticed, for the report's warnings."""
    named_distance: bool = False
    """Whether the dense column's name speaks of a distance. Some stores call any score one."""

    def __len__(self) -> int:
        return len(self.query)

    def scores(self, dense_is_distance: bool = False) -> Scores:
        """Scale and rank the rows, ready for a sweep."""
        notes = self.notes
        if self.named_distance and not dense_is_distance:
            notes += (RULES["warnings"]["named_distance"],)
        return Scores.from_rows(
            self.query_names,
            self.query,
            self.dense,
            self.sparse,
            self.gain,
            dense_is_distance=dense_is_distance,
            notes=notes,
        )

    def merged(self, lines: Ints, sources: Mapping[str, object]) -> Self:
        """Join the rows of one query and document, unless they fill one cell differently.

        `sources` names the file behind each of `dense`, `sparse` and `gain`.
        """
        pair = self.query * len(self.doc_names) + self.doc
        pair = np.where(self.doc == UNNAMED, -1 - np.arange(len(self)), pair)
        order = np.argsort(pair, kind="stable")
        is_first = np.diff(pair[order], prepend=np.iinfo(np.int32).min) != 0
        if is_first.all():
            return self
        starts, group = np.flatnonzero(is_first), np.cumsum(is_first) - 1
        columns = []
        for name in ("dense", "sparse", "gain"):
            values = getattr(self, name)[order]
            columns.append(np.fmax.reduceat(values, starts))
            if (values < columns[-1][group]).any():
                filled = ~np.isnan(values)
                raise self._conflict(name, order[filled], group[filled], lines, sources[name])
        kept = order[starts]
        dense, sparse, gain = columns
        return replace(
            self, query=self.query[kept], doc=self.doc[kept], dense=dense, sparse=sparse, gain=gain
        )

    def _conflict(
        self, name: str, rows: Ints, group: Ints, lines: Ints, source: object
    ) -> InputError:
        values = getattr(self, name)
        clashes = np.flatnonzero((np.diff(group) == 0) & (np.diff(values[rows]) != 0))
        place = clashes[np.argmin(rows[clashes + 1])]
        earlier, later = rows[place], rows[place + 1]
        what = "label" if name == "gain" else f"{name} score"
        return InputError(
            f"query {quoted(self.query_names[self.query[later]])} and document "
            f"{quoted(self.doc_names[self.doc[later]])} are repeated with a conflicting {what}: "
            f"{values[later]} here, {values[earlier]} on line {lines[earlier]}. Keep one of the "
            "rows, or give each chunk of a document its own name",
            source,
            int(lines[later]),
        )


def quoted(text: str) -> str:
    """A user's cell, short and safe enough for a message."""
    return f"'{one_line(text[:1000], 60)}'"

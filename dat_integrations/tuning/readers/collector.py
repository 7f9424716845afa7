"""Gathers the rows that a reader finds into columns."""

import unicodedata
from collections.abc import Iterable, Sequence
from itertools import islice

import numpy as np

from dat_integrations.core.errors import InputError
from dat_integrations.tuning.measures.scores import Floats, Ints
from dat_integrations.tuning.readers.numbers import NumberColumn, read_numbers
from dat_integrations.tuning.readers.rows import UNNAMED

Record = tuple[int, Sequence[str]]
"""A line's number, and its cells: the query, the document, and then the numbers."""

_BATCH = 512
_EMPTY_QUERY = "the query is empty. Every row needs one, so unmerge any cells and fill it down"


class Collector:
    """Numbers the queries and documents, alike across all the files that it is given."""

    def __init__(self) -> None:
        self.queries: dict[str, int] = {}
        self.docs: dict[str, int] = {"": UNNAMED}
        self._spellings: dict[str, int] = {}

    def collect(
        self, records: Iterable[Record], columns: Sequence[NumberColumn], source: object
    ) -> tuple[Ints, Ints, Ints, list[Floats]]:
        """Return each record's line, query and document, and the numbers of each column."""
        docs, batches, remaining = self.docs, [], iter(records)
        while batch := list(islice(remaining, _BATCH)):
            lines, cells = zip(*batch, strict=True)
            queries, names, *numbers = zip(*cells, strict=True)
            for spelling in dict.fromkeys(queries):
                if spelling not in self._spellings and not self._learn(spelling):
                    raise InputError(_EMPTY_QUERY, source, lines[queries.index(spelling)])
            query = list(map(self._spellings.__getitem__, queries))
            doc = [docs.setdefault(name, len(docs)) for name in map(str.strip, names)]
            batches.append(np.array([lines, query, doc], dtype=np.int64))
            for column, column_cells in zip(columns, numbers, strict=True):
                column.extend(column_cells)
        if not batches:
            raise InputError("there are no rows of data", source)
        line_of, query_of, doc_of = np.concatenate(batches, axis=1)
        return line_of, query_of, doc_of, read_numbers(columns, line_of, source)

    def _learn(self, spelling: str) -> bool:
        """Spellings that look the same are one query. An empty one is none."""
        name = " ".join(unicodedata.normalize("NFC", spelling).split())
        self._spellings[spelling] = self.queries.setdefault(name, len(self.queries))
        return bool(name)

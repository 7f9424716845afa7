"""The rows of a CSV or TSV file, or of cells pasted from a spreadsheet."""

import re
from collections.abc import Iterator, Sequence
from itertools import chain, islice
from operator import itemgetter

from dat_integrations.core.errors import InputError
from dat_integrations.tuning.readers.collector import Record
from dat_integrations.tuning.readers.header import (
    REQUIRED,
    ROLES,
    choose_columns,
    missing_columns,
    roles_in,
)
from dat_integrations.tuning.readers.lines import records, split_cells, split_lines
from dat_integrations.tuning.readers.rows import quoted
from dat_integrations.tuning.rules import LIMITS, RULES

_HEADER_LINES = 8
_HEADER_CHARACTERS = 100_000
# An empty row, the rule under a Markdown or psql header, or a code fence.
_DECORATION = re.compile(r"[-:+=\s]*|\s*```\w*\s*")
_TOTALS = frozenset(RULES["total_words"])
_TREC = re.compile(r"\S+\s+(Q0|0)\s+\S+\s+\d")


class SeparatedTable:
    """Finds the header and the separator, and yields the cells of the columns that matter."""

    def __init__(self, text: str, source: object) -> None:
        self._source = source
        lines = split_lines(text, source)
        top = list(islice(lines, LIMITS["lines_above_header"] + _HEADER_LINES))
        start, self._separator, self._names = _find_header(top, source)
        self._columns, self.notes = choose_columns(self._names, source, start + 1)
        self.dense_name = self._names[self._columns["dense"]]
        self._rows = records(chain(top[start:], lines), self._separator, source, start + 1)
        next(self._rows)

    def __iter__(self) -> Iterator[Record]:
        """Hold each row back by one, since the last may turn out to be a total."""
        rows = self._data_rows()
        held = next(rows, None)
        if held is None:
            return
        earlier = set()
        for row in rows:
            yield held
            earlier.add(held[1][0])
            held = row
        line, (query, doc, *_) = held
        if query.strip(" :").lower() in _TOTALS and not doc.strip() and query not in earlier:
            self.notes.append(f"Line {line} was taken for a row of totals and left out.")
        else:
            yield held

    def _data_rows(self) -> Iterator[Record]:
        width, columns = len(self._names), self._columns
        # A table without a doc column reads the empty cell that is added to each row.
        pick = itemgetter(*(columns.get(role, width) for role in ROLES))
        header = pick([*self._names, ""])
        footer: tuple[int, list[str]] | None = None
        padded, extended, any_exact = [], [], False
        for line, cells in self._rows:
            if len(cells) != width:
                if _is_blank(cells) or (len(cells) == 1 and cells[0].startswith("#")):
                    continue
                if len(cells) == 1:
                    footer = footer or (line, cells)
                    continue
                if self._lacks_a_cell(line, cells):
                    padded.append(line)
                if len(cells) > width:
                    extended.append(line)
                cells = (cells + [""] * width)[:width]
            else:
                any_exact = any_exact or not _is_blank(cells)
            cells.append("")
            row = pick(cells)
            # Cheap tests first: nearly every row has a digit at the end of a score.
            if not (row[2][-1:].isdigit() or row[3][-1:].isdigit()) or row[2] == header[2]:
                if _is_blank(row) or _same(row, header):
                    continue
                if not any(cell.strip() for cell in row[1:]):
                    self._note_once("Rows with a query and nothing else were left out.")
                    continue
            if footer:
                raise self._ragged(*footer)
            yield line, row
        if footer:
            self.notes.append(f"The text below the table, from line {footer[0]}, was left out.")
        # A stray separator within a row that ends in an empty cell looks like one at its end.
        if extended and any_exact:
            self.notes.append(
                f"Rows have more separators than the others: {len(extended):,} in all, the first "
                f"on line {extended[0]}. Check that no cell there is split, as by a decimal comma."
            )
        if padded:
            self.notes.append(
                f"Rows that end early were read as if the rest were empty: {len(padded):,} in "
                f"all, the first on line {padded[0]}."
            )

    def _lacks_a_cell(self, line: int, cells: list[str]) -> bool:
        """Whether a row of another width ends before a needed cell. Raises if it is misaligned."""
        if any(cell.strip() for cell in cells[len(self._names) :]):
            raise self._ragged(line, cells)
        short = len(cells) <= max(self._columns.values())
        # Editors trim tabs from the end of a line, but nothing trims commas.
        if short and self._separator != "\t":
            raise self._ragged(line, cells)
        return short

    def _ragged(self, line: int, cells: list[str]) -> InputError:
        count = f"{len(cells)} cell{'s' * (len(cells) > 1)}"
        cause = f"the row has {count}, but the header has {len(self._names)} columns. "
        if len(cells) < len(self._names):
            cause += f"It starts with {quoted(cells[0])}; an empty cell still needs its separator"
        elif self._separator == ",":
            cause += "Put quotes around text that holds a comma, and around decimal commas"
        else:
            cause += "Put quotes around text that holds the separator"
        return InputError(cause, self._source, line)

    def _note_once(self, note: str) -> None:
        if note not in self.notes:
            self.notes.append(note)


def _is_blank(cells: Sequence[str]) -> bool:
    return _DECORATION.fullmatch("".join(cells)) is not None


def _same(row: tuple[str, ...], header: tuple[str, ...]) -> bool:
    """Files joined end to end repeat their header, and their byte-order mark."""
    return [cell.strip('\ufeff" ') for cell in row] == [name.strip('" ') for name in header]


def _find_header(top: list[str], source: object) -> tuple[int, str, list[str]]:
    """The first line that names every required column: its index, its separator and its names."""
    top = [line[:_HEADER_CHARACTERS] for line in top]
    closest: tuple[int, int, list[str]] = (0, 0, [])
    for start in range(min(len(top), LIMITS["lines_above_header"] + 1)):
        for separator in RULES["separators"]:
            names = split_cells(top[start : start + _HEADER_LINES], separator)
            found = len(roles_in(names).intersection(REQUIRED))
            if found == len(REQUIRED):
                return start, separator, names
            if found > closest[0] and len(names) > 1:
                closest = (found, start, names)
    if closest[0]:
        raise missing_columns(closest[2], source, closest[1] + 1)
    start = next((index for index, line in enumerate(top) if line.strip()), 0)
    if _TREC.match(top[start]):
        cause = "this looks like a TREC file. Give those as --dense RUN --sparse RUN --qrels QRELS"
    else:
        cause = (
            f"no header in the first {LIMITS['lines_above_header']} lines. A table needs the "
            "columns query, bm25, dense and relevant, separated by commas, semicolons or tabs"
        )
    raise InputError(cause, source, start + 1)

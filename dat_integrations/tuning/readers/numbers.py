"""Columns of scores and labels as numbers, whichever way a file writes its decimals.

A cell such as 1,234 is read by what the rest of its column shows, and then the other columns.
"""

import math
import re
from collections.abc import Sequence

import numpy as np

from dat_integrations.core.errors import InputError
from dat_integrations.tuning.measures.scores import Floats, Ints
from dat_integrations.tuning.readers.rows import quoted
from dat_integrations.tuning.rules import LIMITS, RULES

_OTHER = {".": ",", ",": "."}
# Full-width forms, the minus sign and no-break spaces. NFKC would also turn 10² into 102.
_TO_ASCII = {code + 0xFEE0: code for code in range(0x21, 0x7F)} | str.maketrans(
    "−\u00a0\u2009\u202f", "-   "
)
_EMPTY = dict.fromkeys(RULES["empty_words"], math.nan)
_LABELS = _EMPTY | dict.fromkeys(RULES["yes_words"], 1.0) | dict.fromkeys(RULES["no_words"], 0.0)


def _per_mark(pattern: str) -> dict[str, re.Pattern[str]]:
    """Compile for each mark M, with O as the other. In a column's text each cell is a line."""
    return {
        mark: re.compile(pattern.replace("M", re.escape(mark)).replace("O", re.escape(other)), re.M)
        for mark, other in _OTHER.items()
    }


_UNSURE = r"[-+−(']?[1-9]\d{0,2}M\d{3}[-)%]?$"
_AMBIGUOUS = _per_mark(f"^{_UNSURE}")
_DECIMAL = _per_mark(rf"^(?!{_UNSURE})[^M\n]*M\d[^.,\n]*$")
_THOUSANDS = _per_mark(r"\dM\d{3}O\d")
_UNMARKED = re.compile(r"^[-+−]?[1-9]\d*$", re.M)
_GROUPED = re.compile(r"[1-9]\d{0,2}([ ',.’])\d{3}(?:\1\d{3})*(?:(?!\1)([.,])\d+)?")
_PLAIN = re.compile(r"(?:\d+(?:[.,]\d*)?|[.,]\d+)(?:e[-+]?\d+)?")


class NumberColumn:
    """Collects cells as text, which is compact, because how to read one depends on them all."""

    def __init__(self, title: str, *, labels: bool = False, may_be_empty: bool = True) -> None:
        self.title = title
        self.labels = labels
        self.may_be_empty = may_be_empty
        self.pieces: list[str] = []

    def extend(self, cells: Sequence[str]) -> None:
        piece = "\n".join(map(str.strip, cells))
        if piece.count("\n") >= len(cells):
            piece = "\n".join(cell.strip().replace("\n", "↵") for cell in cells)
        self.pieces.append(piece)

    def marks(self, patterns: dict[str, re.Pattern[str]]) -> set[str]:
        """The marks for which some cell matches."""
        return {
            mark
            for mark, pattern in patterns.items()
            if any(mark in piece and pattern.search(piece) for piece in self.pieces)
        }


def read_numbers(columns: Sequence[NumberColumn], lines: Ints, source: object) -> list[Floats]:
    """Read the columns of one file. NaN is an empty cell."""
    commas = any("," in piece for column in columns for piece in column.pieces)
    decimals = [column.marks(_DECIMAL) if commas else {"."} for column in columns]
    in_file = set().union(*decimals)
    return [
        _read(
            column, _thousands(column, own, in_file, lines, source) if commas else "", lines, source
        )
        for column, own in zip(columns, decimals, strict=True)
    ]


def is_number(cell: str) -> bool:
    """Whether a cell is written as a number."""
    return not math.isinf(_number(cell, {}))


def is_label(cell: str) -> bool:
    """Whether a cell is a number, or a word for yes or no."""
    return math.isfinite(_number(cell, _LABELS))


def _thousands(
    column: NumberColumn, decimals: set[str], in_file: set[str], lines: Ints, source: object
) -> str:
    """The mark that stands for thousands in this column's ambiguous cells, if one does."""
    ambiguous, thousands = column.marks(_AMBIGUOUS), ""
    for mark in sorted(ambiguous):
        if decimals == {mark}:
            continue
        if decimals == {_OTHER[mark]} and mark in column.marks(_THOUSANDS):
            thousands = mark
            continue
        if not decimals and ambiguous == {mark}:
            # If every cell has the mark, the two readings differ by a scale, which changes nothing.
            if mark in in_file or not any(map(_UNMARKED.search, column.pieces)):
                continue
            if mark == "." and not in_file:
                continue
        cells = "\n".join(column.pieces).split("\n")
        row = next(row for row, cell in enumerate(cells) if _AMBIGUOUS[mark].match(cell))
        raise InputError(
            f"the {column.title} {quoted(cells[row])} is ambiguous: its '{mark}' could mark "
            "decimals or thousands. Save the numbers with one decimal mark and no thousands "
            "separators",
            source,
            int(lines[row]),
        )
    return thousands


def _read(column: NumberColumn, thousands: str, lines: Ints, source: object) -> Floats:
    words = _LABELS if column.labels else _EMPTY if column.may_be_empty else {}
    limit = LIMITS["label" if column.labels else "score"]
    values, done = np.empty(len(lines)), 0
    for piece in column.pieces:
        if thousands:
            piece = _AMBIGUOUS[thousands].sub(lambda cell: cell[0].replace(thousands, ""), piece)
        numbers = _numbers(piece, words)
        bad = np.flatnonzero(np.abs(numbers) > limit if words else ~(np.abs(numbers) <= limit))
        if len(bad):
            cell = piece.split("\n")[bad[0]]
            raise InputError(_fault(column, cell, limit), source, int(lines[done + bad[0]]))
        values[done : done + len(numbers)] = numbers
        done += len(numbers)
    return values


def _numbers(piece: str, words: dict[str, float]) -> Floats:
    """Infinity stands for a cell that cannot be read."""
    # float would take 1_0 for 10.
    plain = piece.replace(",", ".").replace("_", "?").split("\n")
    try:
        return np.array([float(cell) if cell else math.nan for cell in plain])
    except ValueError:
        pass
    numbers, unusual = [], {"": math.nan}
    for simple, cell in zip(plain, piece.split("\n"), strict=True):
        try:
            numbers.append(unusual[cell] if cell in unusual else float(simple))
        except ValueError:
            unusual[cell] = _number(cell, words)
            numbers.append(unusual[cell])
    return np.array(numbers)


def _number(cell: str, words: dict[str, float]) -> float:
    text = cell.translate(_TO_ASCII).strip().lower()
    if text in words:
        return words[text]
    # Spreadsheets keep a number as text by a leading ', and accountants write -1 as (1) or 1-.
    text, factor = text.removeprefix("'"), 1.0
    if text.startswith("(") and text.endswith(")"):
        text, factor = text[1:-1], -1.0
    elif text.startswith(("-", "+")):
        text, factor = text[1:], -1.0 if text[0] == "-" else 1.0
    elif text.endswith("-"):
        text, factor = text[:-1], -1.0
    if text.endswith("%"):
        text, factor = text[:-1].rstrip(), factor * 100
    if not _PLAIN.fullmatch(text):
        grouped = _GROUPED.fullmatch(text)
        # 12.345.678 is what a decimal-comma spreadsheet makes of 12.345678: the point is lost.
        if grouped is None or (grouped[1] == "." and not grouped[2]):
            return math.inf
        text = text.replace(grouped[1], "")
    return float(text.replace(",", ".")) / factor


def _fault(column: NumberColumn, cell: str, limit: float) -> str:
    what = f"the {column.title} {quoted(cell)}"
    if not cell:
        return f"the {column.title} is empty"
    if is_number(cell):
        return f"{what} is past the limit of {limit:,.7g}"
    if column.labels:
        return f"{what} is not a number, yes, no, true or false"
    if re.fullmatch(r"-?\d{1,3}(\.\d{3}){2,}", cell):
        return (
            f"{what} is not a number. A spreadsheet may have taken its decimal point for a "
            "thousands separator; import the scores again"
        )
    finite = "finite " if re.fullmatch(r"[-+]?(inf|infinity|nan|[\d.]+e\+?\d+)", cell, re.I) else ""
    advice = ". Leave the cell empty if the child did not return the document"
    return f"{what} is not a {finite}number{advice if column.may_be_empty else ''}"

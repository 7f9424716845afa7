"""A file of scores or labels as numbered lines and cells, within the stated limits."""

import csv
import io
import re
from collections.abc import Iterable, Iterator
from pathlib import Path

from dat_integrations.core.errors import InputError
from dat_integrations.embedded.files import read_text
from dat_integrations.tuning.rules import LIMITS

_LINE_END = re.compile(r"\r\n?|\n")
_PIECE = 1 << 18
_NOT_TEXT = {
    **dict.fromkeys(
        (".xlsx", ".xlsm", ".xls", ".ods", ".numbers"), "a spreadsheet; save the sheet as CSV"
    ),
    **dict.fromkeys((".parquet", ".feather", ".pkl"), "a binary table; export it as CSV"),
    **dict.fromkeys((".gz", ".zip", ".bz2", ".xz", ".zst"), "compressed; unpack it first"),
}


def read(path: Path | str) -> tuple[str, str]:
    """Return a file's text and its name for messages. `-` is standard input."""
    # .xls is also a common name for tab-separated text, so the content is tried first.
    try:
        text = read_text(path, LIMITS["bytes"])
    except InputError:
        kind = _NOT_TEXT.get(Path(path).suffix.lower())
        if kind and Path(path).is_file():
            raise InputError(f"this is {kind}", path) from None
        raise
    return text, "standard input" if path == "-" else str(path)


def split_lines(text: str, source: object) -> Iterator[str]:
    """Yield the lines with their ends, a piece at a time: StringIO takes four bytes a character."""
    if max(text.count("\n"), text.count("\r")) > LIMITS["lines"]:
        raise InputError(f"longer than the limit of {LIMITS['lines']:,} lines", source)
    start, done = 0, 0
    while start < len(text):
        stop = start + _PIECE
        found = _LINE_END.search(text, stop, stop + LIMITS["line_characters"] + 1)
        stop = found.end() if found else stop + LIMITS["line_characters"] + 1
        lines = io.StringIO(text[start:stop], newline="").readlines()
        start, done = stop, done + len(lines)
        if len(lines[-1]) > LIMITS["line_characters"]:
            cause = f"the line is longer than the limit of {LIMITS['line_characters']:,} characters"
            raise InputError(cause, source, done)
        yield from lines


def split_cells(lines: Iterable[str], separator: str) -> list[str]:
    """The cells of the first row, forgiving stray quotes. Empty if there is no readable row."""
    try:
        return next(csv.reader(lines, delimiter=separator, skipinitialspace=True), [])
    except csv.Error:
        return []


def records(
    lines: Iterable[str], separator: str, source: object, first_line: int
) -> Iterator[tuple[int, list[str]]]:
    """Yield each row's cells with the line on which it starts."""
    latest = ""

    def remembered() -> Iterator[str]:
        nonlocal latest
        for text in lines:
            latest = text
            yield text

    # csv has one limit on cells for the whole process, and its default is below a long document.
    csv.field_size_limit(max(csv.field_size_limit(), LIMITS["line_characters"]))
    reader = csv.reader(remembered(), delimiter=separator, skipinitialspace=True, strict=True)
    line = first_line
    while True:
        try:
            for cells in reader:
                yield line, cells
                line = first_line + reader.line_num
            return
        except csv.Error:
            # Within one line, text after a closing quote is harmless: "exact phrase" and more.
            # Across lines it means that a stray quote has swallowed rows.
            if first_line + reader.line_num > line + 1 or latest.count('"') % 2:
                raise InputError(
                    'a quote (") opens here and is not closed at the end of a cell. Remove it, or '
                    'write it twice ("") within a quoted cell',
                    source,
                    line,
                ) from None
            yield line, split_cells([latest], separator)
            line += 1

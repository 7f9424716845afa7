"""The blind spreadsheet by which a person checks an alpha that a model chose."""

import csv
import io
import random
import re
import unicodedata
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from dat_integrations.core.display import one_line
from dat_integrations.core.errors import InputError
from dat_integrations.embedded.files import MEGABYTE, read_text
from dat_integrations.tuning.unlabelled.check_codes import RowCode

HEADER = ("query", "passage A", "passage B", "better (A or B or same)", "code (leave as it is)")
SHEET_LIMIT = 64 * MEGABYTE
CELL_LIMIT = 16_000
"""Characters. Excel holds 32,767 UTF-16 units in a cell, and spills the rest into other rows."""

_LINES_ABOVE_HEADER = 20
_WORKBOOKS = (".xlsx", ".xlsm", ".xls", ".ods", ".numbers")
_ANSWERS = {
    **dict.fromkeys(["a", "passage a", "left", "first"], "a"),
    **dict.fromkeys(["b", "passage b", "right", "second"], "b"),
    **dict.fromkeys(["same", "both", "neither", "none", "tie", "equal", "either", "="], "same"),
    **dict.fromkeys(["", "?", "-", "skip", "unsure", "n/a"], ""),
}
# Where the locale splits on semicolons, Excel starts a cell after one, or after a line break.
_INNER_FORMULA = re.compile(r'(?<=[;\n])(?="*[=+@-])')


class Change(NamedTuple):
    """A query whose first hit changes, with that hit's text at each of the two alphas."""

    query: str
    new: str
    current: str


class Choice(NamedTuple):
    """One row read back. `answer` is "a", "b", "same", or empty."""

    code: RowCode
    answer: str


def write_sheet(
    path: Path, changes: Sequence[Change], new_alpha: float, current_alpha: float, queries: int
) -> None:
    """Write the rows in random order, with each side first in half of them."""
    check_replaceable(path)
    # Seeded by the content, so that the same run writes the same sheet.
    chance = random.Random(ascii(changes))
    first = chance.randrange(2)
    sides = [(first + row) % 2 == 0 for row in range(len(changes))]
    chance.shuffle(sides)
    rows: list[Sequence[str]] = [HEADER]
    for row, change in enumerate(chance.sample(changes, len(changes))):
        passages = (change.new, change.current) if sides[row] else (change.current, change.new)
        code = RowCode(sides[row], new_alpha, current_alpha, row, len(changes), queries)
        rows.append([*map(_cell, (change.query, *passages)), "", code.encode()])
    try:
        # Without the byte order mark, Excel reads UTF-8 as the local code page.
        with path.open("w", encoding="utf-8-sig", newline="") as file:
            csv.writer(file).writerows(rows)
    except OSError as error:
        raise InputError(f"cannot be written: {error.strerror}", path) from None


def check_replaceable(path: Path) -> None:
    """Refuse a path that holds anything but a sheet on which nobody has written."""
    if path.suffix.lower() in _WORKBOOKS or str(path) == "-":
        raise InputError("the sheet is written as a CSV file; give a name ending in .csv", path)
    if not path.parent.is_dir():
        raise InputError("cannot be written: its folder does not exist", path)
    if not path.exists():
        return
    try:
        header, *rows = csv.reader(io.StringIO(read_text(path, SHEET_LIMIT), newline=""))
        untouched = tuple(header) == HEADER and all(len(r) == 5 and not r[3] for r in rows)
    except (ValueError, csv.Error):
        untouched = False
    if not untouched:
        raise InputError("exists and is not a blank check sheet; choose another name", path)


def read_sheet(path: Path | str) -> list[Choice]:
    """Return a sheet's rows, each once, in whatever order and dialect they were saved."""
    if Path(path).suffix.lower() in _WORKBOOKS:
        raise InputError("is a workbook; save it as CSV and name that file", path)
    choices: dict[int, Choice] = {}
    for line, written, code_text in _rows(read_text(path, SHEET_LIMIT), path):
        if not (written or code_text):
            continue
        try:
            code = RowCode.decode(code_text)
        except ValueError as error:
            raise InputError(str(error), path, line) from None
        # An East Asian keyboard types full-width letters.
        answer = _ANSWERS.get(unicodedata.normalize("NFKC", written).lower().strip("'\".! "))
        if answer is None:
            cause = f"{one_line(written, 40)!r} is not a choice: write A, B or same, or nothing"
            raise InputError(cause, path, line)
        if choices and _run_of(code) != _run_of(next(iter(choices.values())).code):
            raise InputError("this row is from another run's sheet", path, line)
        earlier = choices.get(code.row, Choice(code, "")).answer
        if answer and earlier and answer != earlier:
            raise InputError("this row repeats an earlier one, with another choice", path, line)
        choices[code.row] = Choice(code, answer or earlier)
    if not choices:
        raise InputError("the sheet has no rows", path)
    return list(choices.values())


def _run_of(code: RowCode) -> tuple[float, ...]:
    return code.new_alpha, code.current_alpha, code.rows, code.queries


def _cell(text: str) -> str:
    lines = (one_line(line, CELL_LIMIT) for line in text.splitlines())
    cell = _INNER_FORMULA.sub(" ", "\n".join(filter(None, lines)))
    if len(cell) > CELL_LIMIT:
        cell = cell[:CELL_LIMIT] + "…"
    return f"'{cell}" if cell.startswith(("=", "+", "-", "@")) else cell


def _rows(text: str, source: object) -> Iterator[tuple[int, str, str]]:
    """Yield each row's first line, choice and code."""
    lines = io.StringIO(text, newline="").readlines()
    start, separator, columns = _header(lines, source)
    reader = csv.reader(lines[start + 1 :], delimiter=separator, skipinitialspace=True, strict=True)
    line = start + 2
    try:
        for row in reader:
            choice, code = (one_line(row[at]) if at < len(row) else "" for at in columns)
            if code and choice and _role(code) == "code":
                continue  # Two people's halves, pasted together with both headers.
            yield line, choice, code
            line = start + 2 + reader.line_num
    except csv.Error as error:
        raise InputError(f"this is not valid CSV: {error}", source, line) from None


def _header(lines: list[str], source: object) -> tuple[int, str, tuple[int, int]]:
    for index, line in enumerate(lines[:_LINES_ABOVE_HEADER]):
        for separator in ";\t|,":
            cells = next(csv.reader([line[:2000]], delimiter=separator, skipinitialspace=True))
            roles = [_role(cell) for cell in cells]
            if "better" in roles and "code" in roles:
                return index, separator, (roles.index("better"), roles.index("code"))
    raise InputError('this is not a check sheet: it has no "better" and "code" columns', source)


def _role(heading: str) -> str:
    return "".join(re.findall("[a-z]+", heading.lower())[:1])

"""The lines of a run or of labels, whatever their separator, title or header."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from itertools import chain, islice
from operator import itemgetter
from typing import NamedTuple

from dat_integrations.core.errors import InputError
from dat_integrations.tuning.readers.collector import Record
from dat_integrations.tuning.readers.header import meaning, squashed
from dat_integrations.tuning.readers.lines import split_cells, split_lines
from dat_integrations.tuning.readers.numbers import is_label, is_number
from dat_integrations.tuning.readers.rows import quoted
from dat_integrations.tuning.rules import LIMITS

_SEPARATORS = (" ", "\t", ";", ",")
"""A space stands for any run of white space."""


class Format(NamedTuple):
    columns: dict[int, tuple[int, int, int]]
    """By a line's number of fields: where the query, the document and the value are."""
    value_roles: tuple[str, ...]
    is_value: Callable[[str], bool]
    expected: str


RUN = Format(
    {6: (0, 2, 4), 5: (0, 2, 4)}, ("dense", "sparse"), is_number, "query Q0 document rank score tag"
)
QRELS = Format(
    {4: (0, 2, 3), 3: (0, 1, 2)},
    ("relevant",),
    is_label,
    "query 0 document label, or query document label",
)


def _fields(line: str, separator: str) -> list[str]:
    if separator == " ":
        return split_cells([line.strip().replace("\t", " ")], " ") if '"' in line else line.split()
    fields = split_cells([line], separator) if '"' in line else line.split(separator)
    while fields and not fields[-1].strip():
        fields.pop()
    return fields


def trec_records(text: str, source: str, form: Format, notes: list[str]) -> Iterator[Record]:
    lines = split_lines(text, source)
    top = list(islice(lines, 2 * LIMITS["lines_above_header"]))
    if not any(map(str.strip, top)):
        raise InputError(f"it is empty; expected lines of: {form.expected}", source)
    start, separator, width, columns = _named(top, source, form) or _positional(
        top, source, form, notes
    )
    pick = itemgetter(*columns)
    header = top[start - 1].strip() if start else None
    for number, line in enumerate(chain(top[start:], lines), start + 1):
        fields = _fields(line.lstrip("\ufeff"), separator)
        if line[0] in "#`" and not (len(fields) == width and form.is_value(fields[columns[2]])):
            continue
        if len(fields) != width:
            if not fields:
                continue
            fields = _refitted(line, fields, width, form, source, number)
        if header is None or line.strip("\ufeff\r\n\t ") != header:
            yield number, pick(fields)


def _refitted(
    line: str, fields: list[str], width: int, form: Format, source: str, number: int
) -> list[str]:
    """Allow for a space in an id between tabs, and in a run's tag."""
    if len(between_tabs := _fields(line, "\t")) == width:
        return between_tabs
    if form is RUN and width == 6 and len(fields) >= 5 and _is_tagged(fields):
        return fields
    raise InputError(
        f"the line has {len(fields)} fields where the others have {width}: {quoted(line)}. "
        f"Expected: {form.expected}",
        source,
        number,
    )


def _is_tagged(fields: Sequence[str]) -> bool:
    """Whether a run's line has its rank and score in place, and no number right after them."""
    in_place = fields[3].strip().isdigit() and is_number(fields[4])
    return in_place and not any(map(is_number, fields[5:6]))


_Layout = tuple[int, str, int, tuple[int, ...]]
"""The index of the first line of data, the separator, the number of fields, and the columns."""


def _named(top: list[str], source: str, form: Format) -> _Layout | None:
    """The layout of a file with a header, as BEIR's labels have."""
    for index, line in enumerate(top):
        for separator in reversed(_SEPARATORS):
            names = _fields(line[:1000], separator)
            roles = [_role(name, form) for name in names]
            if all(role in roles for role in ("query", "doc", "value")):
                if roles.count("value") > 1:
                    cause = "ambiguous columns: several hold scores or labels. Keep one"
                    raise InputError(cause, source, index + 1)
                columns = tuple(map(roles.index, ("query", "doc", "value")))
                return index + 1, separator, len(names), columns
    return None


def _role(name: str, form: Format) -> str | None:
    found = meaning(name)
    if squashed(name) == "score" or (found and found.role in form.value_roles):
        return "value"
    return found.role if found else None


def _positional(top: list[str], source: str, form: Format, notes: list[str]) -> _Layout:
    """The layout that most of the first lines have. A title above them is left out."""
    shapes: Counter[tuple[str, int]] = Counter()
    for separator in _SEPARATORS:
        for line in top:
            fields = _fields(line[:10_000], separator)
            width = 6 if form is RUN and len(fields) > 6 and _is_tagged(fields) else len(fields)
            if width in form.columns and form.is_value(fields[form.columns[width][2]]):
                shapes[separator, width] += 1
    filled = [index for index, line in enumerate(top) if line.strip() and line[0] not in "#`"]
    if not shapes or not filled:
        start = filled[0] if filled else 0
        raise InputError(f"expected {form.expected}, not {quoted(top[start])}", source, start + 1)
    (separator, width), _ = shapes.most_common(1)[0]
    split = [_fields(line, separator) for line in top]
    queries = Counter(fields[0] for fields in split if fields)

    def is_data(fields: list[str]) -> bool:
        """Generous, so that a fault in the first line is reported and not taken for a title."""
        if len(fields) == width:
            return any(map(is_label, fields))
        return len(fields) > 1 and (fields[1].upper() in ("Q0", "0") or queries[fields[0]] > 1)

    start = next((index for index in filled if is_data(split[index])), filled[0])
    if start > filled[0]:
        notes.append(f"In {quoted(source)}, the text above line {start + 1} was left out.")
    return start, separator, width, form.columns[width]

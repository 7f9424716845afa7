"""Reads runs and relevance labels (qrels) in the TREC formats, and labels in BEIR's."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from itertools import chain, islice
from operator import itemgetter
from pathlib import Path
from typing import NamedTuple

import numpy as np

from dat_integrations.core.errors import InputError
from dat_integrations.core.log import logger
from dat_integrations.tuning.collector import Collector, Record
from dat_integrations.tuning.header import meaning, squashed
from dat_integrations.tuning.lines import read, split_cells, split_lines
from dat_integrations.tuning.numbers import NumberColumn, is_label, is_number
from dat_integrations.tuning.rows import UNNAMED, Rows, quoted
from dat_integrations.tuning.rules import LIMITS
from dat_integrations.tuning.scores import Floats, Ints

_SEPARATORS = (" ", "\t", ";", ",")
"""A space stands for any run of white space."""


class _Format(NamedTuple):
    columns: dict[int, tuple[int, int, int]]
    """By a line's number of fields: where the query, the document and the value are."""
    value_roles: tuple[str, ...]
    is_value: Callable[[str], bool]
    expected: str


_RUN = _Format(
    {6: (0, 2, 4), 5: (0, 2, 4)}, ("dense", "sparse"), is_number, "query Q0 document rank score tag"
)
_QRELS = _Format(
    {4: (0, 2, 3), 3: (0, 1, 2)},
    ("relevant",),
    is_label,
    "query 0 document label, or query document label",
)


def read_qrels(path: Path | str) -> dict[str, dict[str, float]]:
    """Return each query's labelled documents with their gains. A negative label gains 0."""
    collector, notes = Collector(), list[str]()
    rows = _joined(collector, {"gain": _read(collector, path, _QRELS, notes)})
    for note in notes:
        logger.warning("%s", note)
    labels: dict[str, dict[str, float]] = {}
    for query, doc, gain in zip(
        rows.query.tolist(), rows.doc.tolist(), rows.gain.tolist(), strict=True
    ):
        if not np.isnan(gain):
            labels.setdefault(rows.query_names[query], {})[rows.doc_names[doc]] = max(gain, 0.0)
    return labels


def read_runs(dense: Path | str, sparse: Path | str, qrels: Path | str) -> Rows:
    """Join two runs and their labels. As in trec_eval, the scores decide and the ranks do not."""
    collector, notes = Collector(), list[str]()
    files = {
        "dense": _read(collector, dense, _RUN, notes),
        "sparse": _read(collector, sparse, _RUN, notes),
        "gain": _read(collector, qrels, _QRELS, notes),
    }
    names = list(collector.queries)
    labelled = np.unique(files["gain"].query[~np.isnan(files["gain"].values)])
    if not len(labelled):
        raise InputError("no line has a label", files["gain"].source)
    for child in ("dense", "sparse"):
        run = files[child]
        missing = [names[query] for query in np.setdiff1d(labelled, run.query)]
        if len(missing) == len(labelled):
            raise InputError(
                f"none of its queries, such as {quoted(names[run.query[0]])}, has a label in "
                f"{files['gain'].source}, which has such as {quoted(min(missing))}. The files "
                "must use the same query ids",
                run.source,
            )
        if missing:
            notes.append(
                f"The {child} run lacks {len(missing):,} of the {len(labelled):,} labelled "
                f"queries, such as {quoted(min(missing))}. They count as having no {child} hits."
            )
    return replace(_joined(collector, files), notes=tuple(notes))


class _File(NamedTuple):
    source: str
    lines: Ints
    query: Ints
    doc: Ints
    values: Floats


def _read(collector: Collector, path: Path | str, form: _Format, notes: list[str]) -> _File:
    text, source = read(path)
    if form is _QRELS:
        column = NumberColumn("label", labels=True)
    else:
        column = NumberColumn("score", may_be_empty=False)
    records = _records(text, source, form, notes)
    lines, query, doc, (values,) = collector.collect(records, [column], source)
    if (doc == UNNAMED).any():
        raise InputError("the document is empty", source, int(lines[doc == UNNAMED][0]))
    return _File(source, lines, query, doc, values)


def _joined(collector: Collector, files: dict[str, _File]) -> Rows:
    """Stack the files, each filling its own column, and merge the rows of one pair."""

    def column(name: str) -> Floats:
        return np.concatenate(
            [
                file.values if role == name else np.full(len(file.values), np.nan)
                for role, file in files.items()
            ]
        )

    rows = Rows(
        list(collector.queries),
        list(collector.docs),
        np.concatenate([file.query for file in files.values()]),
        np.concatenate([file.doc for file in files.values()]),
        *map(column, ("dense", "sparse", "gain")),  # type: ignore[arg-type]
    )
    lines = np.concatenate([file.lines for file in files.values()])
    return rows.merged(lines, {role: file.source for role, file in files.items()})


def _fields(line: str, separator: str) -> list[str]:
    if separator == " ":
        return split_cells([line.strip().replace("\t", " ")], " ") if '"' in line else line.split()
    fields = split_cells([line], separator) if '"' in line else line.split(separator)
    while fields and not fields[-1].strip():
        fields.pop()
    return fields


def _records(text: str, source: str, form: _Format, notes: list[str]) -> Iterator[Record]:
    lines = split_lines(text, source)
    top = list(islice(lines, 2 * LIMITS["lines_above_header"]))
    if not any(map(str.strip, top)):
        raise InputError(f"it is empty; expected lines of: {form.expected}", source)
    start, separator, width, columns = _named(top, form) or _positional(top, source, form, notes)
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
    line: str, fields: list[str], width: int, form: _Format, source: str, number: int
) -> list[str]:
    """Allow for a space in an id between tabs, and in a run's tag."""
    if len(between_tabs := _fields(line, "\t")) == width:
        return between_tabs
    if form is _RUN and width == 6 and len(fields) >= 5 and _is_tagged(fields):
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


def _named(top: list[str], form: _Format) -> _Layout | None:
    """The layout of a file with a header, as BEIR's labels have."""
    for index, line in enumerate(top):
        for separator in reversed(_SEPARATORS):
            names = _fields(line[:1000], separator)
            roles = [_role(name, form) for name in names]
            if all(role in roles for role in ("query", "doc", "value")):
                columns = tuple(map(roles.index, ("query", "doc", "value")))
                return index + 1, separator, len(names), columns
    return None


def _role(name: str, form: _Format) -> str | None:
    found = meaning(name)
    if squashed(name) == "score" or (found and found.role in form.value_roles):
        return "value"
    return found.role if found else None


def _positional(top: list[str], source: str, form: _Format, notes: list[str]) -> _Layout:
    """The layout that most of the first lines have. A title above them is left out."""
    shapes: Counter[tuple[str, int]] = Counter()
    for separator in _SEPARATORS:
        for line in top:
            fields = _fields(line[:10_000], separator)
            width = 6 if form is _RUN and len(fields) > 6 and _is_tagged(fields) else len(fields)
            if width in form.columns and form.is_value(fields[form.columns[width][2]]):
                shapes[separator, width] += 1
    filled = [index for index, line in enumerate(top) if line.strip() and line[0] not in "#`"]
    if not shapes or not filled:
        start = filled[0] if filled else 0
        raise InputError(f"expected {form.expected}, not {quoted(top[start])}", source, start + 1)
    (separator, width), _ = shapes.most_common(1)[0]
    for start in filled:
        fields = _fields(top[start], separator)
        # A first line with a fault must be reported, not passed over as a title.
        has_iteration = len(fields) > 1 and fields[1].strip().upper() in ("Q0", "0")
        if has_iteration or (len(fields) == width and any(map(str.isdigit, top[start]))):
            break
        if len(fields) == width and form.is_value(fields[form.columns[width][2]]):
            break
    if start > filled[0]:
        notes.append(f"In {quoted(source)}, the text above line {start + 1} was left out.")
    return start, separator, width, form.columns[width]

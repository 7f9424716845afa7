"""The rows of a JSON Lines file, or of a JSON list of objects."""

import json
import re
from collections.abc import Iterator
from typing import Any

from dat_integrations.core.errors import InputError
from dat_integrations.embedded.files import parse_json
from dat_integrations.tuning.readers.collector import Record
from dat_integrations.tuning.readers.header import (
    REQUIRED,
    ROLES,
    choose_columns,
    meaning,
    missing_columns,
    roles_in,
)
from dat_integrations.tuning.readers.lines import split_lines
from dat_integrations.tuning.readers.rows import quoted

_LIST = re.compile(r"\s*\[")
_BETWEEN = re.compile(r"[\s,]*")
# Numbers stay text, so that one reader sees those of every kind of table.
_DECODER = json.JSONDecoder(parse_float=str, parse_int=str, parse_constant=str)


class JSONTable:
    """Yields each object's values as cells. A key that is left out, or null, is an empty cell."""

    def __init__(self, text: str, source: object) -> None:
        self._text, self._source = text, source
        self._first_key: dict[str, str] = {}
        self.notes: list[str] = []

    @property
    def dense_name(self) -> str:
        """The key of the dense scores, once every row is read."""
        return self._first_key["dense"]

    def __iter__(self) -> Iterator[Record]:
        layouts: dict[tuple[str, ...], list[str | None]] = {}
        first_line, first_names = 0, [""]
        for line, record in self._objects():
            names = tuple(record)
            if not names:
                continue
            if not layouts:
                first_line, first_names = line, list(names)
            if names not in layouts:
                layouts[names] = self._keys(names, line)
            cells = []
            for key in layouts[names]:
                value = record.get(key)
                cells.append(value if type(value) is str else self._text_of(value, key, line))
            yield line, cells
        names_seen = list(dict.fromkeys([*first_names, *self._first_key.values()]))
        if not roles_in(names_seen).issuperset(REQUIRED):
            raise missing_columns(names_seen, self._source, first_line or 1)

    def _objects(self) -> Iterator[tuple[int, dict[Any, Any]]]:
        is_list = _LIST.match(self._text)
        for line, record in self._items(is_list.end()) if is_list else self._lines():
            if not isinstance(record, dict):
                raise InputError("each row must be one JSON object, {…}", self._source, line)
            yield line, record

    def _lines(self) -> Iterator[tuple[int, Any]]:
        for line, text in enumerate(split_lines(self._text, self._source), start=1):
            # Files joined end to end repeat their byte-order mark.
            text = text.lstrip("\ufeff").strip()
            if text and not text.startswith(("#", "//", "```")):
                try:
                    record, end = _DECODER.raw_decode(text)
                except (ValueError, RecursionError):
                    end = 0
                # parse_json words the error.
                yield line, record if end == len(text) else parse_json(text, self._source, line)

    def _items(self, position: int) -> Iterator[tuple[int, Any]]:
        """Step through a list that is known to be valid, to learn the line of each item."""
        text, line, counted = self._text, 1, 0
        for _ in range(len(parse_json(text, self._source))):
            position = _BETWEEN.match(text, position).end()  # type: ignore[union-attr]
            line, counted = line + text.count("\n", counted, position), position
            item, position = _DECODER.raw_decode(text, position)
            yield line, item

    def _keys(self, names: tuple[str, ...], line: int) -> list[str | None]:
        """The key for each role among these names, which must agree with the earlier rows."""
        columns, notes = choose_columns(names, self._source, line)
        self.notes += [note for note in notes if note not in self.notes]
        if "query" not in columns:
            raise missing_columns(names, self._source, line)
        for role, column in columns.items():
            earlier = self._first_key.setdefault(role, names[column])
            if meaning(earlier) != meaning(names[column]):
                raise InputError(
                    f"this row has {quoted(names[column])} where earlier rows have "
                    f"{quoted(earlier)}. Use one name throughout, with null for an empty value",
                    self._source,
                    line,
                )
        return [names[columns[role]] if role in columns else None for role in ROLES]

    def _text_of(self, value: object, key: str | None, line: int) -> str:
        if value is None:
            return ""
        if not isinstance(value, bool):
            raise InputError(
                f"{quoted(str(key))} must be one value, not a list or an object. Write one row "
                "for each query and document",
                self._source,
                line,
            )
        return str(value)

"""Reads a table of scores and labels: separated values, or JSON Lines."""

import re
from dataclasses import replace
from pathlib import Path

import numpy as np

from dat_integrations.core.errors import InputError
from dat_integrations.tuning.readers.collector import Collector
from dat_integrations.tuning.readers.header import names_a_distance
from dat_integrations.tuning.readers.json_table import JSONTable
from dat_integrations.tuning.readers.lines import read
from dat_integrations.tuning.readers.numbers import NumberColumn
from dat_integrations.tuning.readers.rows import Rows
from dat_integrations.tuning.readers.separated_table import SeparatedTable

# Keys in single quotes or in none count too, so that the error names JSON as the cause.
_JSON = re.compile(
    r"\s*+(?:(?:#|//|```)[^\r\n]*+\s*+){0,50}+(\[\s*)?"
    r"""\{\s*(?:["}']|[A-Za-z0-9_]+:[^}]{0,999},\s*[A-Za-z0-9_]+:)"""
)


def read_table(path: Path | str) -> Rows:
    """Read a file, or standard input for `-`."""
    return parse_table(*read(path))


def parse_table(text: str, source: object = None) -> Rows:
    """Read a table's text. `source` names it in messages."""
    text = text.removeprefix("\ufeff")
    if not text or text.isspace():
        raise InputError("it is empty; a table needs query, bm25, dense and relevant", source)
    table = JSONTable(text, source) if _JSON.match(text) else SeparatedTable(text, source)
    columns = [
        NumberColumn("bm25 score"),
        NumberColumn("dense score"),
        NumberColumn("label", labels=True),
    ]
    collector = Collector()
    lines, query, doc, (sparse, dense, gain) = collector.collect(table, columns, source)
    if np.isnan(gain).all():
        raise InputError(
            "no row has a label. Mark relevant documents with 1 or yes in the relevant column",
            source,
        )
    rows = Rows(
        list(collector.queries),
        list(collector.docs),
        query,
        doc,
        dense,
        sparse,
        gain,
        notes=tuple(table.notes),
        named_distance=names_a_distance(table.dense_name),
    )
    merged = rows.merged(lines, dict.fromkeys(("dense", "sparse", "gain"), source))
    if len(merged) == len(rows):
        return rows
    note = (
        "Rows that repeat a query and document were joined with the earlier row: "
        f"{len(rows) - len(merged):,} in all."
    )
    return replace(merged, notes=(*merged.notes, note))

"""A file of queries without labels, one on each line."""

import io
import re
from pathlib import Path

from dat_integrations.core.errors import InputError
from dat_integrations.embedded.files import read_text
from dat_integrations.tuning.readers.datasets import QUERIES_LIMIT, read_queries

LONGEST_QUERY = 20_000
_HEADINGS = {"query", "queries", "question", "questions"}
_QUOTED_CELL = re.compile(r'"((?:[^"]|"")*)"')


def read_query_lines(path: Path | str) -> list[str]:
    """Return the queries in order. A `.jsonl` file is read as BEIR's `queries.jsonl`."""
    if Path(path).suffix.lower() == ".jsonl":
        queries = list(read_queries(Path(path)).values())
    else:
        queries = _lines(read_text(path, QUERIES_LIMIT), path)
    if not queries:
        raise InputError("there are no queries; write one on each line", path)
    return queries


def _lines(text: str, source: object) -> list[str]:
    queries: dict[int, str] = {}
    for number, line in enumerate(io.StringIO(text, newline=None), start=1):
        if len(line) > LONGEST_QUERY:
            raise InputError(
                f"a query past the limit of {LONGEST_QUERY:,} characters", source, number
            )
        # A spreadsheet pads its rows with separators, and quotes a cell that holds one.
        query = line.replace("\ufeff", "").replace("\x1a", "").strip().rstrip(",;\t ")
        if cell := _QUOTED_CELL.fullmatch(query):
            query = cell[1].replace('""', '"').strip()
        if query and (queries or query.lower() not in _HEADINGS):
            queries[number] = query
    if queries and (kind := _other_kind(list(queries.values()))):
        raise InputError(f"{kind}; keep only the queries, one on each line", source, min(queries))
    return [" ".join(query.split()) for query in queries.values()]


def _other_kind(lines: list[str]) -> str | None:
    """Any text would pass for queries, so the files most often given by mistake are looked for."""
    headings = [cell.strip('" ') for cell in re.split("[,;|\t]", lines[0].lower())]
    if all("\t" in line for line in lines) or (len(headings) > 1 and _HEADINGS & set(headings)):
        return "this is a table with several columns"
    if re.match(r'[\[{]\s*($|["{])', lines[0]):
        return "this is JSON, which is read only from a .jsonl file in BEIR's layout"
    return None

"""A file of queries without labels, one on each line."""

import io
import re
from pathlib import Path

from dat_integrations.core.errors import InputError
from dat_integrations.embedded.files import read_text
from dat_integrations.tuning.datasets import QUERIES_LIMIT, read_queries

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
    if queries and all("\t" in query for query in queries.values()):
        cause = "every line has several columns; keep only the queries, one on each line"
        raise InputError(cause, source, min(queries))
    return [" ".join(query.split()) for query in queries.values()]

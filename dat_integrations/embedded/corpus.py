"""Reads a corpus: text and Markdown files, JSON records, or the SQuAD layout."""

import os
import re
from collections.abc import Iterable, Iterator
from itertools import islice
from pathlib import Path
from typing import Any

from dat_integrations.core.errors import InputError
from dat_integrations.embedded.files import json_lines, parse_json, read_text
from dat_integrations.embedded.passage import MAX_FILE_BYTES, MAX_PASSAGES, Passage, split
from dat_integrations.embedded.squad import squad_contents

_MARKDOWN = (".md", ".markdown", ".mdx")
_PROSE = (*_MARKDOWN, ".txt", ".text", ".rst")
_JSON = (".json", ".jsonl", ".ndjson")
_ID_KEYS = ("_id", "id", "doc_id", "docid")
_TEXT_KEYS = ("text", "contents", "content", "page_content", "body", "passage")
_OBJECT_PER_LINE = re.compile(r"\s*+\{[^\n]*\}\s*\n\s*+\{")
_ARRAY = re.compile(r"\s*+\[")


def read_corpus(path: Path | str) -> list[Passage]:
    """Return the passages of a file or a folder. A BEIR folder gives its `corpus.jsonl`."""
    passages = list(islice(_passages(Path(path)), MAX_PASSAGES + 1))
    if len(passages) > MAX_PASSAGES:
        raise InputError(f"more than the limit of {MAX_PASSAGES:,} passages", path)
    if not passages:
        raise InputError("holds no text to search", path)
    return passages


def _passages(path: Path) -> Iterator[Passage]:
    if (path / "corpus.jsonl").is_file():
        return _json_passages(path / "corpus.jsonl")
    if path.is_dir():
        return _folder_passages(path)
    if path.suffix.lower() in _JSON:
        return _json_passages(path)
    if path.suffix.lower() in _PROSE or not path.exists():
        return _prose_passages(path, path.name)
    raise InputError(f"a corpus is a folder, or a file ending in {', '.join(_PROSE + _JSON)}", path)


def _folder_passages(folder: Path) -> Iterator[Passage]:
    def refuse(error: OSError) -> None:
        raise InputError(f"cannot be read: {error.strerror}", error.filename)

    files: list[Path] = []
    for parent, folders, names in os.walk(folder, onerror=refuse):
        folders[:] = [name for name in folders if not name.startswith(".")]
        paths = (Path(parent, name) for name in names if not name.startswith("."))
        files += (path for path in paths if path.suffix.lower() in _PROSE and path.is_file())
    if not files:
        raise InputError(f"holds no file ending in {', '.join(_PROSE)}", folder)
    if sum(path.stat().st_size for path in files) > MAX_FILE_BYTES:
        raise InputError(f"larger than the limit of {MAX_FILE_BYTES // 10**6:,} MB", folder)
    for path in sorted(files):
        yield from _prose_passages(path, path.relative_to(folder).as_posix())


def _prose_passages(path: Path, name: str) -> Iterator[Passage]:
    return split(read_text(path, MAX_FILE_BYTES), name, markdown=path.suffix.lower() in _MARKDOWN)


def _json_passages(path: Path) -> Iterator[Passage]:
    content = read_text(path, MAX_FILE_BYTES)
    if _ARRAY.match(content):
        return _record_passages(enumerate(parse_json(content, path), start=1), path, "item")
    if path.suffix.lower() == ".json" and not _OBJECT_PER_LINE.match(content):
        whole = parse_json(content, path)
        if isinstance(whole, dict) and _text(_fields(whole)) is not None:
            return _record_passages([(1, whole)], path, "line")
        return iter(squad_contents(whole, path)[0])
    return _record_passages(json_lines(content, path), path, "line")


def _record_passages(
    records: Iterable[tuple[int, object]], path: Path, unit: str
) -> Iterator[Passage]:
    """`unit` is what a record's number counts: lines of the file, or items of its array."""
    seen: dict[str, tuple[int, str]] = {}
    for number, record in records:
        try:
            passage = _passage(record, f"{path.name}:{number}")
            first, text = seen.setdefault(passage.id, (number, passage.text))
            if text != passage.text:
                raise ValueError(f"the id {passage.id!r:.80} names another text on {unit} {first}")
        except ValueError as error:
            raise InputError(str(error), f"{path}, {unit} {number}") from None
        if first == number and text.strip():
            yield passage


def _passage(record: object, default_id: str) -> Passage:
    if not isinstance(record, dict):
        raise ValueError('must be an object, such as {"id": "a", "text": "…"}')
    fields = _fields(record)
    if (text := _text(fields)) is None:
        found = ", ".join(record) or "no keys"
        raise ValueError(f'needs a "text" key that holds a string; found {found:.200}')
    passage_id = next((fields[key] for key in _ID_KEYS if fields.get(key, "") != ""), default_id)
    if isinstance(passage_id, dict | list):
        raise ValueError("the id must be a string or a number")
    title = str(fields.get("title", "")).strip()
    return Passage(str(passage_id), f"{title}\n{text}" if title else text)


def _fields(record: dict[str, Any]) -> dict[str, Any]:
    # An export from a table writes null for an empty cell.
    return {key.strip().lower(): "" if value is None else value for key, value in record.items()}


def _text(fields: dict[str, Any]) -> str | None:
    texts = [fields[key] for key in _TEXT_KEYS if key in fields]
    text = next((text for text in texts if text != ""), "") if texts else None
    return text if isinstance(text, str) else None

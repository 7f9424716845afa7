"""Users' files as text and as JSON, with errors that say where the fault is."""

import codecs
import io
import json
import os
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import platformdirs
from bs4.dammit import UnicodeDammit

from dat_integrations.core.display import one_line
from dat_integrations.core.errors import InputError
from dat_integrations.core.log import logger

MEGABYTE = 1_000_000


def read_text(path: Path | str, limit: int) -> str:
    """Read up to `limit` bytes of UTF-8, UTF-16 or Windows-1252. `-` is standard input."""
    source = "standard input" if path == "-" else path
    too_large = InputError(f"larger than the limit of {limit / MEGABYTE:,g} MB", source)
    try:
        if path == "-":
            data = sys.stdin.buffer.read(limit + 1)
        elif Path(path).stat().st_size > limit:
            raise too_large
        else:
            with Path(path).open("rb") as file:
                data = file.read(limit + 1)  # A pipe has no size.
    except OSError as error:
        raise InputError(f"cannot be read: {error.strerror}", source) from None
    if len(data) > limit:
        raise too_large
    if data in (b"", codecs.BOM_UTF8, codecs.BOM_UTF16_LE):
        return ""  # UnicodeDammit takes an empty result for a failure.
    # A byte-order mark decides, then this order. Guessing by content misreads some valid UTF-8.
    decoded = UnicodeDammit(data, user_encodings=["utf-8", "windows-1252"])
    text, encoding = decoded.unicode_markup or "", decoded.original_encoding or "utf-8"
    if "\0" in text or decoded.contains_replacement_characters:
        raise InputError("not text, or in an unknown encoding; save it as UTF-8 text", source)
    if not encoding.startswith("utf"):
        logger.warning("%s is not UTF-8, and is read as %s.", one_line(str(source)), encoding)
    return text


def parse_json(text: str, source: object, line: int | None = None) -> Any:
    """Parse a whole file, or its line number `line`."""
    try:
        return json.loads(text)
    except json.JSONDecodeError as error:
        cause = f"not valid JSON: {error.msg} (column {error.colno})"
        raise InputError(cause, source, line or error.lineno) from None
    except RecursionError:
        raise InputError("JSON nested past the limit of about 1,000 levels", source, line) from None
    except ValueError:
        raise InputError("a number past the limit of 4,300 digits", source, line) from None


def json_lines(text: str, source: object) -> Iterator[tuple[int, dict[str, Any]]]:
    """Yield each line's number and object. Empty lines are skipped."""
    # Not splitlines, which also splits at separators that JSON allows within a string.
    for number, line in enumerate(io.StringIO(text, newline=None), start=1):
        if line.strip():
            record = parse_json(line, source, number)
            if not isinstance(record, dict):
                raise InputError("each line must hold one JSON object, {…}", source, number)
            yield number, record


def cache_folder() -> Path:
    """Where embeddings and judgments are kept between runs. It may not exist yet."""
    return Path(os.environ.get("DAT_CACHE_DIR") or platformdirs.user_cache_dir("dat-integrations"))

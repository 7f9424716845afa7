"""One searchable piece of text, and how a longer text is cut into them."""

from collections import Counter
from collections.abc import Iterator
from typing import NamedTuple

from semantic_text_splitter import MarkdownSplitter, TextSplitter

MAX_FILE_BYTES = 1_000_000_000
MAX_PASSAGES = 1_000_000

_CHARACTERS = (300, 1000)
"""A passage ends at the strongest break in this range. The default embedder reads about 1,000."""


class Passage(NamedTuple):
    id: str
    text: str


def split(text: str, source: str, *, markdown: bool = False) -> Iterator[Passage]:
    """Cut at headings, paragraphs or sentences. An id is the source and the line: `a.md:12`."""
    text = text.replace("\r\n", "\n").replace("\r", "\n")
    splitter = MarkdownSplitter(_CHARACTERS) if markdown else TextSplitter(_CHARACTERS)
    line, counted = 1, 0
    starts: Counter[int] = Counter()
    for offset, chunk in splitter.chunk_indices(text):
        line, counted = line + text.count("\n", counted, offset), offset
        starts[line] += 1
        yield Passage(f"{source}:{line}" + (f"#{starts[line]}" if starts[line] > 1 else ""), chunk)

"""One searchable piece of text, and how a longer text is cut into them."""

from collections import Counter
from collections.abc import Iterator
from typing import NamedTuple

from semantic_text_splitter import MarkdownSplitter, TextSplitter

MAX_FILE_BYTES = 1_000_000_000
MAX_PASSAGES = 1_000_000

_CHARACTERS = (300, 1000)
"""A passage ends at the strongest break in this range. The default embedder reads about 1,000."""
_STRIDE = 4000
_LOOKAHEAD = 2 * _CHARACTERS[1]


class Passage(NamedTuple):
    id: str
    text: str


def split(text: str, source: str, *, markdown: bool = False) -> Iterator[Passage]:
    """Cut at headings, paragraphs or sentences. An id is the source and the line: `a.md:12`."""
    text = text.replace("\r\n", "\n").replace("\r", "\n")
    line, counted = 1, 0
    starts: Counter[int] = Counter()
    for offset, chunk in _chunks(text, markdown):
        line, counted = line + text.count("\n", counted, offset), offset
        starts[line] += 1
        yield Passage(f"{source}:{line}" + (f"#{starts[line]}" if starts[line] > 1 else ""), chunk)


def _chunks(text: str, markdown: bool) -> Iterator[tuple[int, str]]:
    """Show the splitter a stretch at a time: its time grows with the square of what it is given."""
    splitter = MarkdownSplitter(_CHARACTERS) if markdown else TextSplitter(_CHARACTERS)
    start = 0
    while start < len(text):
        taken = _STRIDE
        for offset, chunk in splitter.chunk_indices(text[start : start + _STRIDE + _LOOKAHEAD]):
            if offset < _STRIDE:  # A later one might end only because the stretch does.
                yield start + offset, chunk
                taken = max(taken, offset + len(chunk))
        start += taken

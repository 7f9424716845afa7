"""The part of a long passage that bears on the query."""

import math
import re
from collections import Counter

from dat_integrations.core.tokenize import tokenize

LONGEST_SEARCHED = 1_000_000
"""Characters of a passage that are searched. Searching takes time out of the judge's deadline."""

_PIECES_KEPT = 8
_GAP = "…"
_SENTENCE_END = re.compile(r".*(?:[.!?]\s|[\n。！？；।])", re.DOTALL)
_WORD_END = re.compile(r".*[\s，、]", re.DOTALL)


def excerpt(query: str, passage: str, limit_chars: int) -> str:
    """Return at most `limit_chars` characters: the stretch richest in the query's terms.

    A term counts for more the rarer it is in the passage. With no term in common, the passage's
    opening is kept. An ellipsis marks each cut.
    """
    if len(passage) <= limit_chars:
        return passage
    room = limit_chars - 2 * len(_GAP)
    if room < _PIECES_KEPT:
        return passage[:limit_chars]
    pieces = _pieces(passage[:LONGEST_SEARCHED], max(room // _PIECES_KEPT, min(room // 2, 40)))
    wanted = set(tokenize(query[:LONGEST_SEARCHED]))
    matches = [wanted.intersection(tokenize(piece)) for piece in pieces]
    first, last = _richest(pieces, matches, room)
    start, end = sum(map(len, pieces[:first])), sum(map(len, pieces[:last]))
    # An answer tends to follow the words that announce it, so most spare room goes after them.
    start = max(0, min(start - (room - (end - start)) // 3, len(passage) - room))
    end = start + room
    return _GAP * (start > 0) + passage[start:end] + _GAP * (end < len(passage))


def _pieces(text: str, longest: int) -> list[str]:
    """Cut text at sentence ends, or failing that between words, or failing that anywhere."""
    pieces, start = [], 0
    while start < len(text):
        low, high = start + longest // 2, start + longest
        cut = _SENTENCE_END.match(text, low, high) or _WORD_END.match(text, low, high)
        end = cut.end() if cut else high
        pieces.append(text[start:end])
        start = end
    return pieces


def _richest(pieces: list[str], matches: list[set[str]], room: int) -> tuple[int, int]:
    """The first run of pieces that covers the most, leaving a quarter of the room for context."""
    spread = Counter(term for terms in matches for term in terms)
    weights = {term: math.log(1 + len(pieces) / count) for term, count in spread.items()}
    best, best_score = (0, 0), 0.0
    for first in range(len(pieces)):
        if not matches[first]:
            continue
        covered: set[str] = set()
        length = 0
        for last in range(first, len(pieces)):
            length += len(pieces[last])
            if length > room * 3 // 4:
                break
            covered |= matches[last]
            # Of two runs that cover the same terms, the tighter is likelier to state the answer.
            score = math.fsum(weights[term] for term in covered) * (1 - 0.01 * (last - first))
            if score > best_score:
                best, best_score = (first, last + 1), score
    return best

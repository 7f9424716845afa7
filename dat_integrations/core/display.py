"""Users' text and tables, made safe for a terminal or a log."""

import unicodedata
from collections.abc import Sequence

# Control characters and direction overrides can move the cursor or reorder what is shown.
_UNSAFE = dict.fromkeys(
    [*range(0x20), *range(0x7F, 0xA0), *range(0x202A, 0x202F), *range(0x2066, 0x206A)], " "
) | dict.fromkeys(range(0xD800, 0xE000), "\ufffd")


def one_line(text: str, limit: int = 200) -> str:
    """Return text on one line of at most `limit` characters, without control characters."""
    line = " ".join(text.translate(_UNSAFE).split())
    return line if len(line) <= limit else line[: limit - 1].rstrip() + "…"


def table(header: Sequence[str], rows: Sequence[Sequence[str]], left: Sequence[int] = (0,)) -> str:
    """Lay out cells in columns, aligned to the right except for the columns in `left`."""
    lines = [header, *rows]
    widths = [max(_width(line[column]) for line in lines) for column in range(len(header))]

    def padded(column: int, cell: str) -> str:
        gap = " " * (widths[column] - _width(cell))
        return cell + gap if column in left else gap + cell

    return "\n".join(
        "  ".join(padded(column, cell) for column, cell in enumerate(line)).rstrip()
        for line in lines
    )


def _width(cell: str) -> int:
    return sum(2 if unicodedata.east_asian_width(char) in "WF" else 1 for char in cell)

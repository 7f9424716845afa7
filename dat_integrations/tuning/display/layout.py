"""A report as paragraphs, tables and figures, laid out for a terminal or for a notebook."""

import textwrap
from collections.abc import Sequence
from html import escape
from typing import NamedTuple

from dat_integrations.core.display import one_line, table

_WIDTH = 80
_BAR = 30


class Table(NamedTuple):
    title: str
    header: Sequence[str]
    rows: Sequence[Sequence[str]]
    bars: Sequence[float] = ()
    """From 0 to 1 for each row. Drawn only in a terminal, which has no figure."""


class Figure(NamedTuple):
    """Shown only in a notebook."""

    svg: str


class Code(NamedTuple):
    text: str


Block = str | Table | Figure | Code


def as_text(blocks: Sequence[Block]) -> str:
    parts = []
    for block in blocks:
        if isinstance(block, Table):
            parts.append(f"{one_line(block.title)}\n{_table(block)}")
        elif isinstance(block, Code):
            parts.append(textwrap.indent(block.text, "    "))
        elif isinstance(block, str):
            line = one_line(block, 2000)
            parts.append(
                textwrap.fill(line, _WIDTH, break_on_hyphens=False, break_long_words=False)
            )
    return "\n\n".join(parts)


def as_html(blocks: Sequence[Block]) -> str:
    return f"<div>{''.join(map(_html, blocks))}</div>"


def counted(count: int, one: str, many: str = "") -> str:
    """`1 win`, `2 wins`."""
    return f"{count:,} {one if count == 1 else many or one + 's'}"


def counted_queries(count: int) -> str:
    return counted(count, "query", "queries")


def _table(block: Table) -> str:
    if not block.bars:
        return table(block.header, block.rows)
    bars = ("#" * (1 + round(bar * (_BAR - 1))) for bar in block.bars)
    rows = [[*row, bar] for row, bar in zip(block.rows, bars, strict=True)]
    return table([*block.header, ""], rows, left=(0, len(block.header)))


def _html(block: Block) -> str:
    if isinstance(block, Figure):
        return block.svg
    if isinstance(block, Code):
        return f"<pre>{escape(block.text)}</pre>"
    if isinstance(block, str):
        return f"<p>{escape(block)}</p>"
    body = "".join(_row("td", row) for row in block.rows)
    return (
        f"<p><b>{escape(block.title)}</b></p>"
        f"<table><thead>{_row('th', block.header)}</thead><tbody>{body}</tbody></table>"
    )


def _row(tag: str, cells: Sequence[str]) -> str:
    return f"<tr>{''.join(f'<{tag}>{escape(cell)}</{tag}>' for cell in cells)}</tr>"

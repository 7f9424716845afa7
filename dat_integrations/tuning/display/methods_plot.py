"""Each method's accuracy beside its cost, as inline SVG."""

from html import escape
from typing import Any

from dat_integrations.tuning.measures.metrics import Metric

_WIDTH, _LEFT, _RIGHT, _TOP, _ROW = 620, 96, 456, 32, 22
_ACCENT = "#3b82f6"


def methods_svg(methods: dict[str, dict[str, Any]], metric: Metric) -> str:
    """Draw a dot for each method: bars would have to start at 0, which hides the differences."""
    values = [row[metric.name] for row in methods.values()]
    margin = max((max(values) - min(values)) * 0.08, 0.01)
    low, high = max(min(values) - margin, 0), min(max(values) + margin, 1)
    bottom = _TOP + _ROW * len(methods)

    def x(value: float) -> str:
        return f"{_LEFT + (value - low) / (high - low) * (_RIGHT - _LEFT):.1f}"

    def label(left: object, top: float, anchor: str, text: str) -> str:
        return f'<text x="{left}" y="{top}" text-anchor="{anchor}">{escape(text)}</text>'

    marks = [
        label(_RIGHT + 64, 20, "end", metric.title),
        label(_WIDTH - 4, 20, "end", "judged/query"),
    ]
    for tick in (low + (high - low) * step / 4 for step in range(5)):
        marks.append(f'<path d="M{x(tick)} {_TOP}V{bottom}" stroke="currentColor" opacity="0.15"/>')
        marks.append(label(x(tick), bottom + 16, "middle", f"{tick:.3f}"))
    for index, (name, row) in enumerate(methods.items()):
        y, value = _TOP + _ROW * (index + 0.5), row[metric.name]
        colour = _ACCENT if row["calls"] else "currentColor"
        marks += [
            label(_LEFT - 12, y + 4, "end", name),
            f'<path d="M{_LEFT} {y}H{x(value)}" stroke="{colour}" opacity="0.3"/>',
            f'<circle cx="{x(value)}" cy="{y}" r="5" fill="{colour}"/>',
            label(_RIGHT + 64, y + 4, "end", f"{value:.4f}"),
            label(_WIDTH - 4, y + 4, "end", f"{row['judged_per_query']:.2f}" * bool(row["calls"])),
        ]
    return (
        f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {_WIDTH} {bottom + 24}" '
        f'width="{_WIDTH}" style="max-width:100%" role="img" aria-label="{metric.title} by method" '
        f'font-family="sans-serif" font-size="12" fill="currentColor">{"".join(marks)}</svg>'
    )

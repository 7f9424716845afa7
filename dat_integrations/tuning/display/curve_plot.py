"""The alpha curve as inline SVG, so that a notebook needs no plotting library."""

from typing import Any

_WIDTH, _HEIGHT = 480, 300
_LEFT, _RIGHT, _TOP, _BOTTOM = 56, 464, 28, 252
_ACCENT = "#3b82f6"


def curve_svg(report: dict[str, Any], title: str) -> str:
    """Draw the curve, the range that cannot be told from the best, and any best RRF."""
    values = [point["value"] for point in report["curve"]]
    rrfs = [report["rrf"]] if "rrf" in report else []
    values += [rrf["best_value"] for rrf in rrfs]
    low, high = min(values), max(values)
    margin = max((high - low) * 0.08, 0.01)
    low, high = max(low - margin, 0), min(high + margin, 1)

    def x(alpha: float) -> float:
        return round(_LEFT + alpha * (_RIGHT - _LEFT), 1)

    def y(value: float) -> float:
        return round(float(_BOTTOM - (value - low) / (high - low) * (_BOTTOM - _TOP)), 1)

    def label(left: float, top: float, anchor: str, text: str) -> str:
        return f'<text x="{left}" y="{top}" text-anchor="{anchor}">{text}</text>'

    def rule(value: float, style: str) -> str:
        return f'<path d="M{_LEFT} {y(value)}H{_RIGHT}" stroke="currentColor" {style}/>'

    start, end = map(x, report["alpha_range"])
    points = " ".join(f"{x(point['alpha'])},{y(point['value'])}" for point in report["curve"])
    ticks = [low + (high - low) * step / 4 for step in range(5)]
    return "".join(
        [
            f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {_WIDTH} {_HEIGHT}" '
            f'width="{_WIDTH}" style="max-width:100%" role="img" aria-label="{title} by alpha" '
            'font-family="sans-serif" font-size="12" fill="currentColor">',
            f'<rect x="{start}" y="{_TOP}" width="{end - start:.1f}" height="{_BOTTOM - _TOP}" '
            f'fill="{_ACCENT}" opacity="0.12"/>',
            *(rule(tick, 'opacity="0.15"') for tick in ticks),
            *(label(_LEFT - 8, y(tick) + 4, "end", f"{tick:.3f}") for tick in ticks),
            *(label(x(step / 4), _BOTTOM + 18, "middle", f"{step / 4:g}") for step in range(5)),
            label(x(0.5), _HEIGHT - 8, "middle", "alpha (0 is sparse, 1 is dense)"),
            label(_LEFT, 16, "start", title),
            *(rule(rrf["best_value"], 'opacity="0.6" stroke-dasharray="4 4"') for rrf in rrfs),
            *(label(_RIGHT, 16, "end", f"dashed: RRF, k = {rrf['best_k']}") for rrf in rrfs),
            f'<polyline points="{points}" fill="none" stroke="{_ACCENT}" stroke-width="2"/>',
            f'<circle cx="{x(report["best_alpha"])}" cy="{y(report["best_value"])}" r="5" '
            f'fill="{_ACCENT}"/></svg>',
        ]
    )

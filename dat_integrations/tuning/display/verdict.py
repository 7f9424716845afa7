"""A paired comparison in plain words."""

from dat_integrations.tuning.display.layout import counted
from dat_integrations.tuning.measures.comparison import SMALL_DIFFERENCE, Comparison


def sentence(found: Comparison, subject: str, other: str, measure: str) -> str:
    """Say it all: `DAT is better than X here: MRR +0.03 (95% interval …), with 9 wins …`."""
    text = (
        f"{subject} is {relation(found.verdict)} {other} here: {measure} "
        f"{change(found.difference, *found.interval)}, with "
        f"{tally(found.wins, found.losses, found.ties)}."
    )
    if found.verdict != "not distinguishable":
        return text
    if found.queries_needed is None:
        return f"{text} Any difference is too small to matter."
    size = "this size" if found.difference else f"{SMALL_DIFFERENCE:g}"
    return f"{text} About {found.queries_needed:,} queries would tell a difference of {size}."


def relation(verdict: str) -> str:
    return f"{verdict} {'from' if verdict == 'not distinguishable' else 'than'}"


def change(difference: float, low: float, high: float) -> str:
    return f"{difference:+z.4f} (95% interval {low:+z.4f} to {high:+z.4f})"


def tally(wins: int, losses: int, ties: int) -> str:
    return f"{counted(wins, 'win')}, {counted(losses, 'loss', 'losses')} and {counted(ties, 'tie')}"

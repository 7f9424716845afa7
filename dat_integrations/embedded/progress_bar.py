"""The progress bar of all long work."""

import sys
from collections.abc import Iterable

from tqdm import tqdm


def progress_bar(
    title: str, unit: str, total: int, items: Iterable[str] = (), *, shown: bool = True
) -> "tqdm[str]":
    """A bar on standard error, which quick work never shows."""
    # A log file or a notebook keeps every redrawing, so there it is seldom redrawn.
    interval = 0.1 if sys.stderr and sys.stderr.isatty() else 5
    return tqdm(
        items, title, total, unit=f" {unit}", delay=1, mininterval=interval, disable=not shown
    )

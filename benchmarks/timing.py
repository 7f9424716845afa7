"""What both overhead benchmarks share: their hits, an instant judge and interleaved timing."""

import argparse
import asyncio
import random
import statistics
import time
from collections.abc import Awaitable, Callable, Sequence
from typing import NamedTuple

from dat_integrations.core.display import table


class Calls(NamedTuple):
    """A retriever's two ways to run a query."""

    sync: Callable[[str], object]
    awaited: Callable[[str], Awaitable[object]]


class Case(NamedTuple):
    """Two rows of the table: sync and async."""

    work: str
    beside: str
    ours: Calls
    other: Calls
    queries: int
    """How many to time together in a round."""
    targets: tuple[float, float]
    """The highest ratio allowed, sync and async."""


class InstantJudge:
    def grade(self, query: str, passages: Sequence[str]) -> list[float]:
        return [3, 1]

    async def agrade(self, query: str, passages: Sequence[str]) -> list[float]:
        return [3, 1]


def hit_lists(count: int, *, agree: bool = False) -> list[list[tuple[str, float]]]:
    """Two children's (text, score) hits, `count` each and about half of them shared."""
    generator, lists = random.Random(0), []
    for top in (0, 0 if agree else 1):
        numbers = [top, *generator.sample(range(2, 2 * count), count - 1)]
        scores = sorted((generator.random() for _ in numbers), reverse=True)
        texts = [f"Passage {number}. " + "word " * 100 for number in numbers]
        lists.append(list(zip(texts, scores, strict=True)))
    return lists


def rounds_asked(description: str | None) -> int:
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("--rounds", type=int, default=31, help="interleaved rounds for each row")
    return int(parser.parse_args().rounds)


def report(cases: Sequence[Case], rounds: int) -> str:
    """Time every case, and return a table of medians."""
    rows = []
    with asyncio.Runner() as runner:
        for case in cases:
            modes = zip(("sync", "async"), (None, runner), case.targets, strict=True)
            for mode, loop, target in modes:
                figures = _compare(case, rounds, loop)
                rows.append([case.work, case.beside, mode, *figures, f"{target:g}"])
    header = ["work", "beside", "call", "µs", "µs beside", "ratio", "at most"]
    return table(header, rows, left=[0, 1, 2])


def _compare(case: Case, rounds: int, loop: asyncio.Runner | None) -> list[str]:
    """Time both in each round, so that a busy moment hits both. The first round only warms up."""
    pair = (case.ours, case.other)
    times = [[_seconds(calls, case.queries, loop) for calls in pair] for _ in range(rounds + 1)][1:]
    medians = [f"{statistics.median(column) * 1e6:,.0f}" for column in zip(*times, strict=True)]
    return [*medians, f"{statistics.median(ours / other for ours, other in times):.2f}"]


def _seconds(calls: Calls, queries: int, loop: asyncio.Runner | None) -> float:
    async def in_turn() -> None:
        for _ in range(queries):
            await calls.awaited("query")

    started = time.perf_counter()
    if loop is None:
        for _ in range(queries):
            calls.sync("query")
    else:
        loop.run(in_turn())
    return (time.perf_counter() - started) / queries

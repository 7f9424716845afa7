"""One shared retriever under 64 threads and under 500 tasks, with a judge that takes 100 ms.

The judge is the framework's own OpenAI client, and its server runs in another process.
"""

import argparse
import asyncio
import gc
import logging
import multiprocessing
import random
import sys
import threading
import time
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from itertools import cycle, islice, product
from typing import NamedTuple

import psutil

from benchmarks.load_subjects import QUERIES, SUBJECTS, needs_judge, reply_to
from benchmarks.timing import Calls
from dat_integrations.core.display import table
from tests.loopback import loopback_process

THREADS, TASKS = 64, 500
MODES = (f"{THREADS} threads", f"{TASKS} tasks")
DELAY = 0.1
# No endless drip: it would cost a framework's sync client a thread for good (docs/production.md).
FAULTS = (401, 429, 500, "malformed", "reset", "hang")
HANG_SECONDS = 5
"""The deadline where there are faults. The default of 10 would only make the run longer."""
BATCHES = 10
"""The long run is so many batches, under threads and under tasks in turn."""


class Row(NamedTuple):
    load: str
    figure: str
    measured: str
    target: str = ""
    met: bool | None = None


def one_in_five(request: int) -> int | str | None:
    generator = random.Random(request)
    return generator.choice(FAULTS) if generator.random() < 0.2 else None


def run_batch(calls: Calls, mode: str, queries: list[str], loop: asyncio.Runner) -> list[object]:
    """Each query's result, or the error that it raised."""
    results: list[object] = [None] * len(queries)

    def one(position: int) -> None:
        try:
            results[position] = calls.sync(queries[position])
        except Exception as error:
            results[position] = error

    async def task(positions) -> None:
        for position in positions:
            try:
                results[position] = await calls.awaited(queries[position])
            except Exception as error:
                results[position] = error

    async def tasks() -> None:
        positions = iter(range(len(queries)))
        await asyncio.gather(*(task(positions) for _ in range(TASKS)))

    if mode == MODES[0]:
        with ThreadPoolExecutor(THREADS) as pool:
            pool.map(one, range(len(queries)))
    else:
        loop.run(tasks())
    return results


def serial_results(name: str, queries: list[str], reply=reply_to, real=False) -> dict[str, object]:
    with loopback_process(reply) as url:
        run = SUBJECTS[name](url, real).retriever.sync
        return {query: run(query) for query in dict.fromkeys(queries)}


def healthy(name: str, queries: list[str], real: bool) -> list[Row]:
    serial, rows = serial_results(name, queries, real=real), []
    halves = queries[: len(queries) // 2], queries[len(queries) // 2 :]
    with loopback_process(reply_to, delay=DELAY) as url, asyncio.Runner() as loop:
        ours, direct = SUBJECTS[name](url, real)
        for mode in MODES:
            for calls in (ours, direct):  # Opens the connections.
                run_batch(calls, mode, queries[:TASKS], loop)
            seconds, equal = {ours: 0.0, direct: 0.0}, 0
            # In this order, a machine that speeds up or slows down favours neither.
            for calls, half in ((ours, 0), (direct, 0), (direct, 1), (ours, 1)):
                started = time.perf_counter()
                results = run_batch(calls, mode, halves[half], loop)
                seconds[calls] += time.perf_counter() - started
                if calls is ours:
                    equal += sum(serial[q] == r for q, r in zip(halves[half], results, strict=True))
                elif errors := [result for result in results if isinstance(result, Exception)]:
                    raise errors[0]
            count, share = len(queries), seconds[direct] / seconds[ours]
            rates = f"{count / seconds[ours]:.0f} and {count / seconds[direct]:.0f}"
            load = f"{mode}, {'real' if real else 'instant'} children"
            rows += [
                Row(load, "results equal to serial", f"{equal:,}", f"{count:,}", equal == count),
                Row(load, "queries a second, and direct", rates),
                Row(load, "throughput against direct", f"{share:.0%}", "80% or more", share >= 0.8),
            ]
    return rows


def faulty(name: str, queries: list[str], batches: int) -> list[Row]:
    logging.getLogger("dat_integrations").setLevel(logging.ERROR)
    serial, at_prior = serial_results(name, queries), serial_results(name, queries, "3 3")
    lost, judged, sizes, threads = dict.fromkeys(MODES, 0), dict.fromkeys(MODES, 0), [], []
    blocks = []
    with (
        loopback_process(reply_to, fault=one_in_five, delay=DELAY) as url,
        asyncio.Runner() as loop,
    ):
        ours = SUBJECTS[name](url, judge_timeout=HANG_SECONDS).retriever
        for mode in islice(cycle(MODES), batches):
            for query, result in zip(queries, run_batch(ours, mode, queries, loop), strict=True):
                lost[mode] += result not in (serial[query], at_prior[query])
                judged[mode] += result == serial[query] != at_prior[query]
            gc.collect()
            sizes.append(psutil.Process().memory_info().rss / 2**20)
            blocks.append(sys.getallocatedblocks() / 1000)
            threads.append(threading.active_count())
    rows = []
    for mode in MODES:
        load = f"{mode}, a fifth faults"
        share = judged[mode] / (sum(map(needs_judge, queries)) * batches // 2)
        rows += [
            Row(load, "queries lost or wrong", f"{lost[mode]:,}", "0", not lost[mode]),
            Row(load, "judged, of those that need it", f"{share:.0%}", "70% or more", share >= 0.7),
        ]
    load = f"{batches * len(queries):,} queries, a fifth faults"
    return [
        *rows,
        _growth(load, "memory in MiB", sizes, 1.05),
        _growth(load, "live allocations in thousands", blocks, 1.05),
        _growth(load, "threads", threads, 1.25),
    ]


def _growth(load: str, figure: str, readings: list[float], allowed: float) -> Row:
    """Compare the first batch of each mode, which fill the pools, with the last of each."""
    early, late = max(readings[:2]), max(readings[-2:])
    target = f"{early * allowed:.0f} or less"
    return Row(load, figure, f"{early:.0f}, then {late:.0f}", target, late <= early * allowed)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--quick", action="store_true", help="1,000 queries a batch, not 5,000")
    parser.add_argument("--only", choices=list(SUBJECTS), help="one framework")
    args = parser.parse_args()
    names = [args.only] if args.only else list(SUBJECTS)
    queries = QUERIES * (1 if args.quick else 5)
    batches = 4 if args.quick else BATCHES
    # A fresh process for each part, so that its memory and its threads are its own.
    spawn = multiprocessing.get_context("spawn")
    with ProcessPoolExecutor(len(names), spawn, max_tasks_per_child=1) as pool:
        timed: dict[str, list[Row]] = {name: [] for name in names}
        for name, real in product(names, (True, False)):
            timed[name] += pool.submit(healthy, name, queries, real).result()
        # These are not timed, so they can share the machine.
        untimed = {name: pool.submit(faulty, name, queries, batches) for name in names}
        rows = [(name, row) for name in names for row in timed[name] + untimed[name].result()]
    verdicts = {None: "", True: "met", False: "MISSED"}
    cells = [[name, *row[:-1], verdicts[row.met]] for name, row in rows]
    header = ["retriever", "load", "figure", "measured", "target", ""]
    print(table(header, cells, left=[0, 1, 2, 4, 5]))
    return any(row.met is False for _, row in rows)


if __name__ == "__main__":
    sys.exit(main())

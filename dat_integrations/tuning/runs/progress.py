"""Maps work over queries, in order, with a progress bar on standard error."""

import threading
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor, as_completed
from contextvars import copy_context
from typing import TypeVar

from dat_integrations.embedded.progress_bar import progress_bar

T = TypeVar("T")
R = TypeVar("R")


def each(
    work: Callable[[T], R],
    items: Sequence[T],
    concurrency: int,
    title: str,
    progress: bool,
    stopping: threading.Event | None = None,
) -> list[R]:
    """Return `work(item)` for every item. The first error ends the run.

    Work that is given `stopping` always runs on other threads, where Ctrl-C cannot cut it short: it
    is told through the event, and waited for.
    """
    results: list[R] = []
    bar = progress_bar(title, "query", len(items), shown=progress)
    if concurrency == 1 and stopping is None:
        with bar:
            for item in items:
                results.append(work(item))
                bar.update()
        return results
    pool = ThreadPoolExecutor(concurrency, thread_name_prefix="dat-tuning")
    try:
        with bar:
            futures = [pool.submit(copy_context().run, work, item) for item in items]
            for future in as_completed(futures):
                future.result()
                bar.update()
        return [future.result() for future in futures]
    finally:
        if stopping is not None:
            stopping.set()
        pool.shutdown(cancel_futures=True)

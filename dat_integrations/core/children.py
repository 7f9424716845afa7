"""Asks both children side by side, and watches for their faults."""

import asyncio
import math
import time
from collections.abc import Awaitable, Callable
from functools import partial
from typing import NamedTuple

from dat_integrations.core.candidates import Candidates
from dat_integrations.core.log import QuietLog
from dat_integrations.core.ranking import BY_RANK, Ranking
from dat_integrations.core.redaction import describe
from dat_integrations.core.threads import child_pool, discard

Ask = Callable[[], Ranking]
AsyncAsk = Callable[[], Awaitable[Ranking]]

DISJOINT_QUERIES = 20
"""After so many queries without one shared hit, the children's ids are unlikely to match."""

INSTANT_SECONDS, INSTANT_QUERIES = 0.001, 16
"""Children that were this quick so many times in a row run in turn: a thread would cost more."""


class _Answer(NamedTuple):
    ranking: Ranking
    seconds: float
    error: Exception | None = None


class ChildRunner:
    """Runs a pair of children. With `tolerant`, one of them may fail."""

    def __init__(self, tolerant: bool) -> None:
        self._tolerant = tolerant
        self._failures = QuietLog()
        self._once = QuietLog(math.inf)
        self._queries_until_warning = DISJOINT_QUERIES
        self._instant_queries = 0

    def ask(self, dense: Ask, sparse: Ask) -> Candidates:
        """Ask both, side by side unless they have proved instant."""
        if self._instant_queries >= INSTANT_QUERIES:
            first, second = self._answer(dense), self._answer(sparse)
        else:
            first, second = self._side_by_side(dense, sparse)
        instant = max(first.seconds, second.seconds) < INSTANT_SECONDS
        self._instant_queries = self._instant_queries + 1 if instant else 0
        return self._candidates(first, second)

    def _side_by_side(self, dense: Ask, sparse: Ask) -> tuple[_Answer, _Answer]:
        job = child_pool.submit(partial(self._answer, sparse))
        try:
            dense_answer = self._answer(dense)
        except BaseException:
            child_pool.abandon(job)
            raise
        # If no thread has got to it yet, running it here is quicker and cannot deadlock.
        if child_pool.withdraw(job):
            job.run()
        else:
            job.wait()
        return dense_answer, job.result()

    async def aask(self, dense: AsyncAsk, sparse: AsyncAsk) -> Candidates:
        """Await both. An error or a cancellation leaves neither running."""
        task = asyncio.create_task(self._aanswer(sparse))
        try:
            return self._candidates(await self._aanswer(dense), await task)
        except BaseException:
            discard(task)
            raise

    def _answer(self, child: Ask) -> _Answer:
        started = time.perf_counter()
        try:
            return _Answer(child(), time.perf_counter() - started)
        except Exception as error:
            if not self._tolerant:
                raise
            return _Answer(Ranking(), time.perf_counter() - started, error)

    async def _aanswer(self, child: AsyncAsk) -> _Answer:
        started = time.perf_counter()
        try:
            return _Answer(await child(), time.perf_counter() - started)
        except Exception as error:
            if not self._tolerant:
                raise
            return _Answer(Ranking(), time.perf_counter() - started, error)

    def _candidates(self, dense: _Answer, sparse: _Answer) -> Candidates:
        if dense.error is not None and sparse.error is not None:
            dense.error.add_note(f"The sparse child failed too: {describe(sparse.error)}")
            raise dense.error
        timings = {"dense": dense.seconds, "sparse": sparse.seconds}
        candidates = Candidates(dense.ranking, sparse.ranking, timings)
        for side, answer in (("dense", dense), ("sparse", sparse)):
            if answer.error is not None:
                candidates.failed_child = side
                candidates.error = f"the {side} child failed: {describe(answer.error)}"
                message = f"Ranking with one child, because {candidates.error}"
                self._failures.warn((side, type(answer.error).__name__), message)
            elif answer.ranking.scoring == BY_RANK and len(answer.ranking) > 1:
                self._once.warn(
                    side,
                    f"The {side} child gives no scores that follow its order, so its hits are "
                    "scored by rank. That works, but real scores blend better.",
                )
        if self._queries_until_warning > 0 and dense.ranking and sparse.ranking:
            self._watch_overlap(dense.ranking, sparse.ranking)
        return candidates

    def _watch_overlap(self, dense: Ranking, sparse: Ranking) -> None:
        if not dense.position.keys().isdisjoint(sparse.ids):
            self._queries_until_warning = 0
        elif self._queries_until_warning > 1:
            self._queries_until_warning -= 1
        else:
            self._queries_until_warning = 0
            self._once.warn(
                "overlap",
                f"The two children's hits did not overlap in any of {DISJOINT_QUERIES} queries, "
                "so their identities probably do not match. Index the same passages in both, or "
                "say what identifies a document (id_key, or Hit.id).",
            )

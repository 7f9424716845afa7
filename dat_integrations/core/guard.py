"""Calls a judge under a deadline, so that no fault of its own can hold up a query."""

import asyncio
import threading
import time
import weakref
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any, Protocol

from dat_integrations.core.breaker import Breaker
from dat_integrations.core.judge import (
    Grades,
    Judge,
    JudgeError,
    JudgeTimeoutError,
    checked_grades,
    judge_timeout,
)
from dat_integrations.core.log import QuietLog
from dat_integrations.core.redaction import describe
from dat_integrations.core.threads import DaemonPool, discard

JUDGE_THREADS = 64

Grade = Callable[[str, list[str]], Grades]
AsyncGrade = Callable[[str, list[str]], Awaitable[Grades]]


class Trace(Protocol):
    """How an adapter shows each call of the judge as a run in its framework."""

    def grade(self, call: Grade, query: str, passages: list[str]) -> Grades:
        """Return `call(query, passages)`, which raises if the judge fails or is late."""

    async def agrade(self, call: AsyncGrade, query: str, passages: list[str]) -> Grades:
        """Return `await call(query, passages)`."""


class JudgePausedError(JudgeError):
    """The judge was not called, because it has been failing."""


@dataclass(slots=True)
class Budget:
    """The time that one query may spend on all of its judging."""

    seconds: float
    spent: float = 0.0

    @property
    def left(self) -> float:
        return max(self.seconds - self.spent, 0.0)

    def overrun(self) -> JudgeTimeoutError:
        return JudgeTimeoutError(f"the judge timed out after judge_timeout={self.seconds:g} s")


class Guard:
    """One judge with its threads and its failure state. A copy starts with a clean record."""

    def __init__(self, judge: Judge) -> None:
        self.judge = judge
        self._loaded = not callable(getattr(judge, "load", None))
        self._loading = threading.Lock()
        self._breaker = Breaker()
        self._log = QuietLog()
        self._last_error = ""
        self._pool = DaemonPool(JUDGE_THREADS)
        weakref.finalize(self, self._pool.close)

    def __reduce__(self) -> tuple[Any, ...]:
        return Guard, (self.judge,)

    def grade(self, budget: Budget, query: str, passages: list[str]) -> Grades:
        """Return valid grades within the budget, or raise."""
        with _Call(self, budget) as call:
            if not self._loaded:
                self._load()
            call.start_clock()
            job = self._pool.submit(partial(self.judge.grade, query, passages))
            try:
                if not job.wait(budget.left):
                    raise budget.overrun()
            except BaseException:
                self._pool.abandon(job)
                raise
            return call.accept(job.result(), len(passages))

    async def agrade(self, budget: Budget, query: str, passages: list[str]) -> Grades:
        """The same, without blocking the event loop."""
        with _Call(self, budget) as call:
            if not self._loaded:
                await self._pool.arun(self._load)
            call.start_clock()
            # Not asyncio.timeout, which would wait for a judge that is slow to be cancelled.
            task = asyncio.ensure_future(self._answer(query, passages))
            try:
                await asyncio.sleep(0)  # An answer from memory needs no timer.
                if not task.done():
                    await asyncio.wait([task], timeout=budget.left)
                if not task.done():
                    raise budget.overrun()
            except BaseException:
                discard(task)
                raise
            if task.cancelled():
                raise JudgeError("the judge's call was cancelled from within")
            return call.accept(task.result(), len(passages))

    def _answer(self, query: str, passages: list[str]) -> Awaitable[Sequence[float]]:
        agrade: AsyncGrade | None = getattr(self.judge, "agrade", None)
        if agrade is not None:
            return agrade(query, passages)
        return self._pool.arun(partial(self.judge.grade, query, passages))

    def _load(self) -> None:
        with self._loading:
            if not self._loaded:
                self.judge.load()  # type: ignore[attr-defined]
                self._loaded = True

    def _admit(self) -> int:
        ticket = self._breaker.admit()
        if ticket is None:
            raise JudgePausedError(
                f"the judge is paused after repeated failures; the last was {self._last_error}"
            )
        return ticket

    def _record_failure(self, ticket: int, error: Exception) -> None:
        cause = self._last_error = describe(error)
        self._log.warn(type(error), f"The judge failed: {cause}")
        if pause := self._breaker.failed(ticket):
            message = f"The judge keeps failing and is paused for {pause:g} s: {cause}"
            self._log.warn("paused", message)


class _Call:
    """The bookkeeping around one call, shared by the sync and the async path."""

    __slots__ = ("_budget", "_guard", "_healthy", "_started", "_ticket", "_token")

    def __init__(self, guard: Guard, budget: Budget) -> None:
        self._guard = guard
        self._budget = budget
        self._started: float | None = None
        self._healthy = False

    def __enter__(self) -> "_Call":
        if not self._budget.left:
            raise self._budget.overrun()
        self._ticket = self._guard._admit()
        self._token = judge_timeout.set(self._budget.seconds)
        return self

    def start_clock(self) -> None:
        self._started = time.perf_counter()

    def accept(self, answer: object, count: int) -> Grades:
        grades = checked_grades(answer, count)
        self._healthy = not grades.cached
        return grades

    def __exit__(self, kind: object, error: BaseException | None, traceback: object) -> None:
        if self._started is not None:
            self._budget.spent += time.perf_counter() - self._started
        if isinstance(error, Exception):
            self._guard._record_failure(self._ticket, error)
        elif self._healthy:
            self._guard._breaker.succeeded(self._ticket)
        else:
            self._guard._breaker.forget(self._ticket)
        # A coroutine that is garbage-collected closes outside the context that it ran in.
        if not isinstance(error, GeneratorExit):
            judge_timeout.reset(self._token)



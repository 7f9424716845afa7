"""Calls a judge under a deadline, so that no fault of its own can hold up a query."""

import asyncio
import threading
import time
import weakref
from abc import ABC, abstractmethod
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any, Protocol

from dat_integrations.core.breaker import Breaker
from dat_integrations.core.forks import PerProcess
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


class Remembering(ABC):
    """A judge with stored grades, which stay good while the judge behind them is paused."""

    @abstractmethod
    def _recall(self, query: str, passages: Sequence[str]) -> Grades | None:
        """Return the grades if all of them are stored. Never raises, and never waits long."""

    @abstractmethod
    async def _arecall(self, query: str, passages: Sequence[str]) -> Grades | None:
        """The same, without blocking the event loop."""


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


class Guard(PerProcess):
    """One judge with its threads and its failure state. A copy starts with a clean record."""

    def __init__(self, judge: Judge) -> None:
        self.judge = judge
        self._cache = judge if isinstance(judge, Remembering) else None
        self._loaded = not callable(getattr(judge, "load", None))
        self._load_failure: tuple[float, Exception] | None = None
        self._log = QuietLog()
        self._last_error = ""
        self._pool = DaemonPool(JUDGE_THREADS)
        weakref.finalize(self, self._pool.close)
        super().__init__()

    def _reset(self) -> None:
        self._loading = threading.Lock()
        self._breaker = Breaker()

    def __reduce__(self) -> tuple[Any, ...]:
        return Guard, (self.judge,)

    def grade(self, budget: Budget, query: str, passages: list[str]) -> Grades:
        """Return valid grades within the budget, or raise."""
        with _Call(self, budget) as call:
            if call.paused:
                return call.stored(self._cache._recall(query, passages) if self._cache else None)
            if not self._loaded:
                self._load(time.monotonic())
            call.start_clock()
            job = self._pool.submit(partial(self._ask, query, passages))
            try:
                if not job.wait(budget.left):
                    raise budget.overrun()
            except BaseException:
                self._pool.abandon(job)
                raise
            return call.accept(job.result())

    async def agrade(self, budget: Budget, query: str, passages: list[str]) -> Grades:
        """The same, without blocking the event loop."""
        with _Call(self, budget) as call:
            if call.paused:
                cache = self._cache
                return call.stored(await cache._arecall(query, passages) if cache else None)
            if not self._loaded:
                await self._pool.arun(partial(self._load, time.monotonic()))
            call.start_clock()
            # Not asyncio.timeout, which would wait for a judge that is slow to be cancelled.
            task = asyncio.create_task(self._aask(query, passages))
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
            return call.accept(task.result())

    def _ask(self, query: str, passages: list[str]) -> Grades:
        # Checked here, under the deadline: an answer may be a generator that has yet to run.
        return checked_grades(self.judge.grade(query, list(passages)), len(passages))

    async def _aask(self, query: str, passages: list[str]) -> Grades:
        agrade: AsyncGrade | None = getattr(self.judge, "agrade", None)
        if agrade is None:
            return await self._pool.arun(partial(self._ask, query, passages))
        return checked_grades(await agrade(query, list(passages)), len(passages))

    def _load(self, wanted_at: float) -> None:
        with self._loading:
            if self._loaded:
                return
            # Queries that waited for a load share its failure, or each would sit through its own.
            if self._load_failure and self._load_failure[0] > wanted_at:
                raise self._load_failure[1]
            try:
                self.judge.load()  # type: ignore[attr-defined]
            except Exception as error:
                self._load_failure = (time.monotonic(), error)
                raise
            self._loaded, self._load_failure = True, None

    def _record_failure(self, ticket: int, error: Exception) -> None:
        cause = self._last_error = describe(error)
        self._log.warn(type(error).__name__, f"The judge failed: {cause}")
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
        self._ticket = self._guard._breaker.admit()
        self._token = judge_timeout.set(self._budget.seconds)
        if self.paused:
            self.start_clock()
        return self

    @property
    def paused(self) -> bool:
        return self._ticket is None

    def start_clock(self) -> None:
        self._started = time.perf_counter()

    def accept(self, grades: Grades) -> Grades:
        self._healthy = not grades.cached
        return grades

    def stored(self, grades: Grades | None) -> Grades:
        if grades is None:
            last = self._guard._last_error
            raise JudgePausedError(f"the judge is paused after repeated failures; the last: {last}")
        return grades

    def __exit__(self, kind: object, error: BaseException | None, traceback: object) -> None:
        if self._started is not None:
            self._budget.spent += time.perf_counter() - self._started
        if self._ticket is not None:
            if isinstance(error, Exception):
                self._guard._record_failure(self._ticket, error)
            elif self._healthy:
                self._guard._breaker.succeeded(self._ticket)
            else:
                self._guard._breaker.forget(self._ticket)
        # A coroutine that is garbage-collected closes outside the context that it ran in.
        if not isinstance(error, GeneratorExit):
            judge_timeout.reset(self._token)

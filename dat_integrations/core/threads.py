"""Daemon threads for work that may never return.

`ThreadPoolExecutor` will not do: the process waits for its threads at exit, a hung call keeps its
place for ever, and its futures cost more than the rest of a query.
"""

import asyncio
import contextlib
import threading
from collections import OrderedDict
from collections.abc import Callable
from contextvars import copy_context
from typing import Any, Generic, TypeVar, cast

from dat_integrations.core.forks import PerProcess

T = TypeVar("T")

_IDLE_SECONDS = 10.0


class Job(Generic[T]):
    """One call, run in the context variables of whoever submitted it."""

    __slots__ = ("_context", "_error", "_finished", "_notify", "_value", "_work")

    def __init__(self, work: Callable[[], T], notify: Callable[[], None] | None) -> None:
        self._work = work
        self._notify = notify
        self._context = copy_context()
        self._value: T | None = None
        self._error: BaseException | None = None
        self._finished = threading.Lock()
        self._finished.acquire()

    def run(self) -> None:
        try:
            self._value = self._context.run(self._work)
        except BaseException as error:
            self._error = error

    def announce(self) -> None:
        self._finished.release()
        if self._notify is not None:
            self._notify()

    def wait(self, timeout: float = -1) -> bool:
        """Block until the call has ended, and say whether it did so in time."""
        return self._finished.acquire(timeout=min(timeout, threading.TIMEOUT_MAX))

    def result(self) -> T:
        if self._error is not None:
            raise self._error
        return cast(T, self._value)


class DaemonPool(PerProcess):
    """Runs up to `limit` calls at once, and lets as many again hang on after being abandoned."""

    def __init__(self, limit: int) -> None:
        self._limit = limit
        super().__init__()

    def _reset(self) -> None:
        self._lock = threading.Lock()
        self._waiting: OrderedDict[Job[Any], None] = OrderedDict()
        self._running: set[Job[Any]] = set()
        self._abandoned: set[Job[Any]] = set()
        self._sleepers: list[threading.Lock] = []
        self._waking = 0
        self._threads = 0
        self._closed = False

    def submit(self, work: Callable[[], T], notify: Callable[[], None] | None = None) -> Job[T]:
        job = Job(work, notify)
        with self._lock:
            self._waiting[job] = None
            self._call_a_worker()
        return job

    def withdraw(self, job: Job[Any]) -> bool:
        """Take a job back, if no thread has started it."""
        with self._lock:
            return self._waiting.pop(job, True) is None

    def abandon(self, job: Job[Any]) -> None:
        """Give up on a job: it never starts, or its thread stops counting toward the limit."""
        with self._lock:
            self._waiting.pop(job, None)
            if job in self._running:
                self._abandoned.add(job)
                self._call_a_worker()

    async def arun(self, work: Callable[[], T]) -> T:
        """Await a blocking call. Cancelling abandons it."""
        loop = asyncio.get_running_loop()
        finished = asyncio.Event()

        def notify() -> None:
            with contextlib.suppress(RuntimeError):  # The loop may have closed in the meantime.
                loop.call_soon_threadsafe(finished.set)

        job = self.submit(work, notify)
        try:
            await finished.wait()
        except asyncio.CancelledError:
            self.abandon(job)
            raise
        return job.result()

    def close(self) -> None:
        """Let idle threads end now. Takes no lock, since the garbage collector calls it."""
        self._closed = True
        while self._sleepers:
            with contextlib.suppress(IndexError):
                self._sleepers.pop().release()

    def _call_a_worker(self) -> None:
        if self._waking >= len(self._waiting):
            return
        if self._sleepers:
            self._sleepers.pop().release()
        elif self._threads < self._limit + min(len(self._abandoned), self._limit):
            threading.Thread(target=self._serve, name="dat-worker", daemon=True).start()
            self._threads += 1
        else:
            return
        self._waking += 1

    def _serve(self) -> None:
        alarm = threading.Lock()
        alarm.acquire()
        job: Job[Any] | None = None
        while True:
            ended = job
            with self._lock:
                if ended is None:
                    self._waking -= 1
                else:
                    self._running.discard(ended)
                    self._abandoned.discard(ended)
                job = self._waiting.popitem(last=False)[0] if self._waiting else None
                if job is None:
                    self._sleepers.append(alarm)
                else:
                    self._running.add(job)
            # Only now, so that the caller's next job finds this thread free and starts no other.
            if ended is not None:
                ended.announce()
                ended = None
            if job is not None:
                job.run()
            elif not self._sleep(alarm):
                return

    def _sleep(self, alarm: threading.Lock) -> bool:
        """Wait to be called, and say whether to go on."""
        if not self._closed and not alarm.acquire(timeout=_IDLE_SECONDS):
            with self._lock, contextlib.suppress(ValueError):  # Called just as the wait ran out.
                self._sleepers.remove(alarm)
                self._threads -= 1
                return False
            alarm.acquire()
        return not self._closed


def discard(task: "asyncio.Future[Any]") -> None:
    """Cancel a task without waiting for it, and without a complaint about its unread error."""
    task.cancel()
    task.add_done_callback(lambda ended: ended.cancelled() or ended.exception())


child_pool = DaemonPool(128)
"""Shared by all retrievers, for children and other calls that would block an event loop."""

scan_pool = DaemonPool(2)
"""For an async query's searches that only compute, and so hold the interpreter's lock.

More threads would finish no sooner. They would crowd out the event loop, and with it the judge's
answer, until the deadline passed.
"""

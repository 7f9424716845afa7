"""The judge over a long run: each call is timed, and an outage is waited out or ends the run."""

import threading
import time
from collections.abc import Callable, Sequence
from concurrent.futures import CancelledError
from typing import TypeVar

from dat_integrations.core.engine import Engine
from dat_integrations.core.guard import Grade, JudgePausedError
from dat_integrations.core.judge import Grades, Judge, JudgeError, usage_of
from dat_integrations.core.policies import RRF
from dat_integrations.core.redaction import describe
from dat_integrations.tuning.runs.cost import Call
from dat_integrations.tuning.runs.progress import each
from dat_integrations.tuning.runs.recorded_judge import RecordedJudge

T = TypeVar("T")
R = TypeVar("R")

PATIENCE = 60.0
"""Seconds to wait for a judge that worked and then began to fail."""
_RETRY_SECONDS = 0.1


Answer = tuple[Grades | Exception, Call]


class Judging:
    """One run's judge. It has its own failure state, so it never pauses a live retriever."""

    def __init__(self, judge: Judge | None, timeout: float, *, fresh: bool) -> None:
        self._recorded = None if judge is None else RecordedJudge(judge, timeout, fresh=fresh)
        self.engine = Engine(self._recorded, policy=RRF(), judge_timeout=timeout)
        self._stopping = threading.Event()
        self._has_answered, self._last_error = False, ""
        self._paused_since: float | None = None

    def each(
        self, work: Callable[[T], R], items: Sequence[T], concurrency: int, progress: bool
    ) -> list[R]:
        """Map over queries. An interruption lets the calls under way end, since they are paid."""
        if self._recorded is None:
            return each(work, items, 1, "Ranking", progress)
        return each(work, items, concurrency, "Judging", progress, self._stopping)

    def ask(self, call: Grade, query: str, passages: list[str]) -> Answer:
        """Make one call through the engine. A pause is waited out and is no failed judgment."""
        while self._recorded is not None and not self._stopping.is_set():
            started = time.perf_counter()
            try:
                grades = call(query, passages)
            except JudgePausedError as pause:
                self._wait_out(pause, self._recorded.lasting)
            except Exception as error:
                seconds = time.perf_counter() - started
                cause = self._last_error = describe(error)
                return error, Call(len(passages), usage_of(error), seconds, cause)
            else:
                self._has_answered, self._paused_since = True, None
                live = self._recorded.seconds(query, passages)
                return grades, Call(len(passages), grades.usage, live)
        raise CancelledError

    def _wait_out(self, pause: JudgePausedError, lasting: bool) -> None:
        """Ranking on at the prior would compare a fixed alpha with itself: wait, or stop."""
        now = time.monotonic()
        since = self._paused_since = self._paused_since or now
        if not self._has_answered or now - since > PATIENCE:
            cause = self._last_error or pause
            kept = " The judgments so far are kept: run this again to resume."
            advice = kept if self._has_answered and lasting else ""
            raise StopError(f"stopped, because the judge keeps failing ({cause}).{advice}")
        self._stopping.wait(_RETRY_SECONDS)


class StopError(JudgeError):
    """The run cannot go on."""

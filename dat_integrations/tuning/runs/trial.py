"""Runs policies over many queries, paying once for each judgment and counting its live cost."""

import copy
import threading
import time
from collections.abc import Callable, Sequence
from concurrent.futures import CancelledError
from typing import NamedTuple, TypeVar

from dat_integrations.core.candidates import Candidates
from dat_integrations.core.decision import Decision
from dat_integrations.core.engine import Engine
from dat_integrations.core.guard import AsyncGrade, Budget, Grade, JudgePausedError
from dat_integrations.core.judge import Grades, Judge, JudgeError, Usage, usage_of
from dat_integrations.core.policies import RRF, Policy
from dat_integrations.core.redaction import describe
from dat_integrations.tuning.runs.progress import each
from dat_integrations.tuning.runs.recorded_judge import RecordedJudge

T = TypeVar("T")
R = TypeVar("R")

PATIENCE = 60.0
"""Seconds to wait for a judge that worked and then began to fail."""
_RETRY_SECONDS = 0.1


class Call(NamedTuple):
    """One call to the judge, as it went when it was really made."""

    passages: int
    usage: Usage | None
    seconds: float | None
    """`None` if a cache inside the judge answered, so that the cost is unknown."""
    error: str | None = None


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
            raise _StopError(f"stopped, because the judge keeps failing ({cause}).{advice}")
        self._stopping.wait(_RETRY_SECONDS)


class _StopError(JudgeError):
    """The run cannot go on."""


class Trial:
    """One query on one set of candidates. Its policies share each judgment, even a failed one."""

    def __init__(self, judging: Judging, query: str, candidates: Candidates) -> None:
        self._judging = judging
        self._query = query
        self._candidates = candidates
        self._answers: dict[tuple[str, ...], Answer] = {}
        self._calls: list[Call] = []
        self._stop: Exception | None = None

    def decide(self, policy: Policy, prior_alpha: float = 0.5) -> tuple[Decision, list[Call]]:
        """Return the engine's decision, and the calls that it would make on its own."""
        engine = copy.copy(self._judging.engine)
        engine.policy, engine.prior_alpha = policy, prior_alpha
        self._calls = []
        decision = engine.decide(self._query, self._candidates, trace=self)
        if self._stop is not None:
            raise self._stop
        return decision, self._calls

    def grade(self, call: Grade, query: str, passages: list[str]) -> Grades:
        key = tuple(passages)
        if key not in self._answers:
            try:
                self._answers[key] = self._judging.ask(call, query, passages)
            except (_StopError, CancelledError) as stop:
                self._stop = stop  # The engine takes any error here for one failed judgment.
                raise
        answer, cost = self._answers[key]
        # A shared or replayed call takes no time now, but live it would use up the deadline.
        budget = Budget(
            self._judging.engine.judge_timeout, sum(c.seconds or 0 for c in self._calls)
        )
        if cost.error is None and (cost.seconds or 0) > budget.left:
            answer = budget.overrun()
            cost = cost._replace(seconds=budget.left, error=describe(answer))
        self._calls.append(cost)
        if isinstance(answer, Exception):
            raise answer
        return answer

    async def agrade(self, call: AsyncGrade, query: str, passages: list[str]) -> Grades:
        raise NotImplementedError("a trial runs on threads")

"""Tries policies on one query, paying once for each judgment and counting its live cost."""

import copy
from concurrent.futures import CancelledError

from dat_integrations.core.candidates import Candidates
from dat_integrations.core.decision import Decision
from dat_integrations.core.guard import AsyncGrade, Budget, Grade
from dat_integrations.core.judge import Grades
from dat_integrations.core.policies import Policy
from dat_integrations.core.redaction import describe
from dat_integrations.tuning.runs.cost import Call
from dat_integrations.tuning.runs.judging import Answer, Judging, StopError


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
            except (StopError, CancelledError) as stop:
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

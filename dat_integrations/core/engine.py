"""From two children to a decision. `DAT` and both retrievers are thin shells around this."""

import time
from collections.abc import Generator
from functools import partial
from typing import Literal

from dat_integrations.core.candidates import Candidates
from dat_integrations.core.checks import check_choice, check_number
from dat_integrations.core.children import Ask, AsyncAsk, ChildRunner
from dat_integrations.core.decision import Decision
from dat_integrations.core.guard import Budget, Guard, JudgePausedError, Trace
from dat_integrations.core.judge import Grades, Judge, Usage, check_judge, usage_of
from dat_integrations.core.policies import Plan, Policy, TopOne, blended
from dat_integrations.core.redaction import describe

OnError = Literal["continue", "raise"]

_Steps = Generator[list[str], Grades, Decision]
"""Yields passages to grade; receives their grades, or has the judge's error thrown into it."""


class Engine:
    """The options and the failure state that all queries share. It keeps nothing per query."""

    def __init__(
        self,
        judge: Judge | None,
        *,
        policy: Policy = TopOne(),
        prior_alpha: float = 0.5,
        judge_timeout: float = 10,
        on_judge_error: OnError = "continue",
        on_child_error: OnError = "raise",
    ) -> None:
        if not isinstance(policy, Policy):
            raise TypeError(
                "policy must be one such as TopOne() or Fixed(0.5), from "
                f"dat_integrations.policies, not {policy!r}"
            )
        if judge is not None:
            check_judge(judge)
        elif policy.needs_judge:
            raise ValueError(f"{policy!r} needs a judge: pass judge=, or policy=Fixed(alpha)")
        check_number("prior_alpha", prior_alpha, 0, 1)
        check_number("judge_timeout", judge_timeout, 0, above=True)
        check_choice("on_judge_error", on_judge_error, "continue", "raise")
        check_choice("on_child_error", on_child_error, "continue", "raise")
        self.judge = judge
        self.policy = policy
        self.prior_alpha = float(prior_alpha)
        self.judge_timeout = float(judge_timeout)
        self.on_judge_error = on_judge_error
        self.on_child_error = on_child_error
        self.children = ChildRunner(tolerant=on_child_error == "continue")
        self._guard = None if judge is None else Guard(judge)

    def share_state(self, other: "Engine") -> None:
        """Take over another engine's failure state and warnings, as far as they apply here."""
        if self.judge is other.judge:
            self._guard = other._guard
        if self.on_child_error == other.on_child_error:
            self.children = other.children

    def search(self, query: str, dense: Ask, sparse: Ask, trace: Trace | None = None) -> Decision:
        """Ask both children, then decide."""
        started = time.perf_counter()
        return self.decide(query, self.children.ask(dense, sparse), trace, started)

    async def asearch(
        self, query: str, dense: AsyncAsk, sparse: AsyncAsk, trace: Trace | None = None
    ) -> Decision:
        """Await both children, then decide."""
        started = time.perf_counter()
        candidates = await self.children.aask(dense, sparse)
        budget = Budget(self.judge_timeout)
        steps = self._steps(query, candidates, budget, started)
        try:
            passages = next(steps)
            while self._guard is not None:
                call = partial(self._guard.agrade, budget)
                try:
                    grades = await (
                        trace.agrade(call, query, passages) if trace else call(query, passages)
                    )
                except Exception as error:
                    passages = steps.throw(error)
                else:
                    passages = steps.send(grades)
        except StopIteration as stop:
            decision: Decision = stop.value
        return decision

    def decide(
        self,
        query: str,
        candidates: Candidates,
        trace: Trace | None = None,
        started: float | None = None,
    ) -> Decision:
        """Rank candidates that are already at hand."""
        budget = Budget(self.judge_timeout)
        steps = self._steps(query, candidates, budget, started or time.perf_counter())
        try:
            passages = next(steps)
            while self._guard is not None:
                call = partial(self._guard.grade, budget)
                try:
                    grades = trace.grade(call, query, passages) if trace else call(query, passages)
                except Exception as error:
                    passages = steps.throw(error)
                else:
                    passages = steps.send(grades)
        except StopIteration as stop:
            decision: Decision = stop.value
        return decision

    def _plan(self, candidates: Candidates) -> Plan:
        if candidates.failed_child is not None:
            return blended(candidates, float(candidates.failed_child == "sparse"), "child_failed")
        if candidates.dense and candidates.sparse:
            return (yield from self.policy.plan(candidates, self.prior_alpha))
        if candidates.dense:
            return blended(candidates, 1.0, "dense_only")
        if candidates.sparse:
            return blended(candidates, 0.0, "sparse_only")
        return blended(candidates, self.prior_alpha, "empty")

    def _steps(self, query: str, candidates: Candidates, budget: Budget, started: float) -> _Steps:
        """Run the policy, and keep the account of what its judging gave and cost."""
        graded: dict[str, float] = {}
        usage: Usage | None = None
        error, calls, blending = candidates.error, 0, 0.0
        plan = self._plan(candidates)
        grades: Grades | None = None
        while True:
            resumed = time.perf_counter()
            try:
                ids = plan.send(grades)
            except StopIteration as stop:
                outcome = stop.value
                break
            finally:
                blending += time.perf_counter() - resumed
            passages = [candidates.passage(hit_id) for hit_id in ids]
            try:
                grades = yield passages
            except Exception as failure:
                if self.on_judge_error == "raise":
                    raise
                grades, error, spent = None, describe(failure), usage_of(failure)
                calls += not isinstance(failure, JudgePausedError)
            else:
                graded.update(zip(ids, grades, strict=True))
                spent = grades.usage
                calls += not grades.cached
            if spent is not None:
                usage = spent if usage is None else usage + spent
        total = time.perf_counter() - started
        return Decision(
            query=query,
            alpha=outcome.alpha,
            reason=outcome.reason,
            grades=graded,
            timings={
                **candidates.timings,
                "judge": budget.spent,
                "blend": blending,
                "total": total,
            },
            error=error,
            usage=usage,
            judge_calls=calls,
            notes=outcome.notes,
            _candidates=candidates,
            _ranked=outcome.ranked,
        )

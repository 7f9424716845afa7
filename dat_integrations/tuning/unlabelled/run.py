"""Tuning without labels: the best alpha is the one whose first hit the judge most often prefers."""

import zlib
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from dat_integrations.core.candidates import Candidates
from dat_integrations.core.contenders import contenders
from dat_integrations.core.errors import InputError
from dat_integrations.core.judge import JudgeError
from dat_integrations.core.policies import Fixed, Outcome, Plan, Policy, blended
from dat_integrations.tuning.measures.metrics import Metric
from dat_integrations.tuning.measures.scores import Scores
from dat_integrations.tuning.measures.statistics import curve_summary
from dat_integrations.tuning.measures.sweep import alpha_grid, sweep_alpha
from dat_integrations.tuning.runs.cases import Tunable, child_failures
from dat_integrations.tuning.runs.cost import Call, cost
from dat_integrations.tuning.runs.judging import Judging
from dat_integrations.tuning.runs.progress import each
from dat_integrations.tuning.runs.recorded_judge import judge_name
from dat_integrations.tuning.runs.trial import Trial
from dat_integrations.tuning.unlabelled.report import UnlabelledReport

FEW_CONTESTED = 30


@dataclass(frozen=True)
class _GradeContenders(Policy):
    """Has every document that comes first at some alpha graded, in one call."""

    dense_first: bool

    def plan(self, candidates: Candidates, prior_alpha: float) -> Plan:
        ids = [contender.id for contender in contenders(candidates)]
        if len(ids) == 1:
            return blended(candidates, prior_alpha, "agreed")
        grades = yield ids[::-1] if self.dense_first else ids
        return Outcome(prior_alpha, "judge_failed" if grades is None else "judged", [])


@dataclass(frozen=True)
class UnlabelledTuning:
    """What to tune, and how to run it."""

    retriever: Tunable
    steps: int
    child_concurrency: int = 1
    judge_concurrency: int = 1
    fresh: bool = False
    progress: bool = True

    def run(self, queries: Sequence[str]) -> UnlabelledReport:
        """Ask the children, have the contenders graded, and sweep alpha."""
        engine, alphas = self.retriever._engine, alpha_grid(self.steps)
        if engine.judge is None:
            raise ValueError("tuning without labels needs a retriever with a judge: pass judge=")
        texts = list(dict.fromkeys(filter(None, map(str.strip, queries))))
        if not texts:
            raise InputError("there are no queries to tune on")
        ask = self.retriever._ask_children
        found = each(ask, texts, self.child_concurrency, "Retrieving", self.progress)
        judging = Judging(engine.judge, engine.judge_timeout, fresh=self.fresh)
        judged = judging.each(
            lambda index: _preferred(judging, texts[index], found[index]),
            range(len(texts)),
            self.judge_concurrency,
            self.progress,
        )
        calls = [made for _, made in judged]
        errors = [call.error for made in calls for call in made if call.error]
        if errors and len(errors) == sum(map(len, calls)):
            raise JudgeError(f"stopped, because every judgment failed ({errors[0]}).")
        kept = [index for index, (preferred, _) in enumerate(judged) if preferred]
        if not kept:
            raise InputError("neither child returned a hit for any query")
        labels = [dict.fromkeys(judged[index][0], 1.0) for index in kept]
        scores = Scores.from_candidates([texts[i] for i in kept], [found[i] for i in kept], labels)
        values = sweep_alpha(scores, Metric("p", 1), alphas)
        contested = int((values.min(axis=1) < values.max(axis=1)).sum())
        policy = engine.policy
        data: dict[str, Any] = {
            "metric": "agreement",
            **curve_summary(values, alphas),
            "queries": len(kept),
            "unreachable": len(texts) - len(kept) - len(errors),
            "contested": contested,
            "labels": "model-labelled",
            "judge": judge_name(engine.judge),
            "cost": cost(calls),
            "current_alpha": policy.alpha if isinstance(policy, Fixed) else engine.prior_alpha,
            "warnings": child_failures(found) + _warnings(contested, errors),
        }
        return UnlabelledReport(data, list(zip(texts, found, strict=True)))


def _preferred(judging: Judging, query: str, found: Candidates) -> tuple[list[str], list[Call]]:
    """The contenders with the highest grade; none if there is no hit or the judge failed."""
    # A chat model that favours one position would otherwise pull alpha toward one child.
    dense_first = zlib.crc32(query.encode(errors="replace")) % 2 == 0
    decision, calls = Trial(judging, query, found).decide(_GradeContenders(dense_first))
    if not calls:
        return [hit_id for hit_id, _ in decision._ranked[:1]], calls
    top = max(decision.grades.values(), default=None)
    return [hit_id for hit_id, grade in decision.grades.items() if grade == top], calls


def _warnings(contested: int, errors: Sequence[str]) -> list[str]:
    warnings = []
    if not contested:
        warnings.append(
            "The judge prefers no alpha's first hit to another's on any query, so this result says "
            "nothing about alpha."
        )
    elif contested < FEW_CONTESTED:
        warnings.append(
            f"Too few queries: alpha matters to the judge on only {contested}, so the best alpha "
            f"may be chance. Add queries until that is {FEW_CONTESTED} or more."
        )
    if errors:
        warnings.append(
            f"The judge failed on {len(errors):,} of the queries, and they are left out. Running "
            f"this again retries only those. The first error: {errors[0]}"
        )
    return warnings

"""Compares the methods on a retriever's own children, and says whether the judge pays."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from dat_integrations.core.judge import Judge
from dat_integrations.tuning.evaluation.methods import JUDGED_METHODS, REPORTED_METRICS
from dat_integrations.tuning.evaluation.rankings import Setting, scored, settings, try_methods
from dat_integrations.tuning.evaluation.report import EvaluationReport
from dat_integrations.tuning.evaluation.results import Result, summary
from dat_integrations.tuning.measures.comparison import compare
from dat_integrations.tuning.measures.metrics import Metric
from dat_integrations.tuning.measures.scores import Floats, Scores
from dat_integrations.tuning.measures.statistics import best_step, cross_validated_steps
from dat_integrations.tuning.measures.sweep import alpha_grid, sweep_alpha
from dat_integrations.tuning.readers.datasets import LabelledQuery
from dat_integrations.tuning.rules import RULES
from dat_integrations.tuning.runs.cases import Case, Tunable, ask_other, gather, names_of, scores_of
from dat_integrations.tuning.runs.judging import Judging
from dat_integrations.tuning.runs.labels import best_label
from dat_integrations.tuning.runs.progress import each
from dat_integrations.tuning.runs.recorded_judge import judge_name

MANY_FAILURES = 0.05
"""From this share of failed calls on, a verdict speaks of the outage more than of the judge."""

Results = dict[str, list[Result]]


@dataclass(frozen=True)
class Evaluation:
    """What to compare, and how to run it."""

    retriever: Tunable
    methods: Sequence[str]
    metric: Metric
    configured: bool = False
    """Whether to add the retriever's own policy and prior as a method."""
    baseline: Any = None
    child_concurrency: int = 1
    judge_concurrency: int = 1
    fresh: bool = False
    progress: bool = True

    def run(self, queries: Sequence[LabelledQuery], skipped: int = 0) -> EvaluationReport:
        """Ask the children, tune alpha by cross-validation, try each method, and compare."""
        cases = gather(self.retriever, queries, self.child_concurrency, self.progress)
        scores, alphas = scores_of(cases), alpha_grid()
        swept = {metric.name: sweep_alpha(scores, metric, alphas) for metric in self._metrics}
        steps = cross_validated_steps(swept[self.metric.name], scores.names)
        # Before any judgment is paid for, in case the baseline cannot be run.
        baseline = {} if self.baseline is None else {"baseline": self._ask_baseline(cases)}
        results = self._try_methods(cases, [alphas[step] for step in steps])
        results["oracle"] = [
            Result({name: float(values[query].max()) for name, values in swept.items()})
            for query in range(len(cases))
        ]
        results |= baseline
        shown = [*self.methods, *["configured"] * self.configured, *baseline]
        differing = [index for index, case in enumerate(cases) if _tops_differ(case)]
        comparisons = self._comparisons(cases, results)
        judge = self._judge
        return EvaluationReport(
            {
                "queries": len(cases),
                "verdict": comparisons[0]["verdict"] if comparisons else None,
                "methods": {name: summary(results[name]) for name in shown},
                "metric": self.metric.name,
                "best_alpha": alphas[best_step(swept[self.metric.name].mean(axis=0))],
                "judge": None if judge is None else judge_name(judge),
                "tops_differ": {
                    "queries": len(differing),
                    "methods": {
                        name: summary([results[name][index] for index in differing])
                        for name in (shown if differing else ())
                    },
                },
                "comparisons": comparisons,
                "unreachable": int((~scores.reachable).sum()),
                "skipped": skipped,
                "warnings": _warnings(scores, results),
            }
        )

    @property
    def _metrics(self) -> list[Metric]:
        return list(dict.fromkeys([*map(Metric.parse, REPORTED_METRICS), self.metric]))

    @property
    def _judge(self) -> Judge | None:
        needed = any(policy.needs_judge for policy, _ in self._settings(0.5).values())
        return self.retriever._engine.judge if needed else None

    def _settings(self, tuned_alpha: float) -> dict[str, Setting]:
        wanted, engine = {*self.methods, "best_fixed"}, self.retriever._engine
        own = {"configured": (engine.policy, engine.prior_alpha)} if self.configured else {}
        return own | {name: how for name, how in settings(tuned_alpha).items() if name in wanted}

    def _try_methods(self, cases: Sequence[Case], tuned_alphas: Sequence[float]) -> Results:
        engine, metrics, chosen = self.retriever._engine, self._metrics, self._settings(0.5)
        judging = Judging(self._judge, engine.judge_timeout, fresh=self.fresh)

        def one(index: int) -> dict[str, Result]:
            return try_methods(judging, cases[index], self._settings(tuned_alphas[index]), metrics)

        rows = judging.each(one, range(len(cases)), self.judge_concurrency, self.progress)
        return {name: [row[name] for row in rows] for name in chosen}

    def _ask_baseline(self, cases: Sequence[Case]) -> list[Result]:
        retriever, metrics = self.retriever, self._metrics

        def one(case: Case) -> Result:
            items = ask_other(retriever, self.baseline, case.query.text)
            labels = [
                best_label(names_of(retriever, item), case.query.gains)
                or case.label_of.get(retriever._hit_id(item))
                for item in items
            ]
            return scored(case, labels, metrics)

        return each(one, cases, self.child_concurrency, "Baseline", self.progress)

    def _comparisons(self, cases: Sequence[Case], results: Results) -> list[dict[str, Any]]:
        """The first is the verdict: the user's own method, or else DAT, against the best alpha."""
        judged = [name for name in JUDGED_METHODS if name in results]
        if self.configured and self.retriever._engine.policy.needs_judge:
            judged.insert(0, "configured")
        pairs: list[tuple[str, str, int | None]] = [(name, "best_fixed", None) for name in judged]
        if "baseline" in results:
            # A baseline that returns four hits must not lose by the hits that it was not asked for.
            depth = max(len(result.gains) for result in results["baseline"]) or None
            own = ["configured"] if self.configured else ["dat"] if "dat" in results else []
            named = [name for name in ("cascade", "rerank") if name in results]
            pairs += [(name, "baseline", depth) for name in (*own, *named, "best_fixed")]

        def values(name: str, depth: int | None) -> Floats:
            found = zip(results[name], cases, strict=True)
            return np.array([self._value(result, case, depth) for result, case in found])

        return [
            {
                "method": name,
                "against": other,
                **compare(values(name, depth), values(other, depth)).to_dict(),
                "depth": depth,
                "reliable": _failed_share(results[name]) < MANY_FAILURES,
            }
            for name, other, depth in pairs
        ]

    def _value(self, result: Result, case: Case, depth: int | None) -> float:
        if depth is None:
            return result.values[self.metric.name]
        return self.metric.of(result.gains[:depth], case.query.gains.values())


def _tops_differ(case: Case) -> bool:
    dense, sparse = case.candidates.dense, case.candidates.sparse
    return bool(dense and sparse) and dense.ids[0] != sparse.ids[0]


def _failed_share(results: Sequence[Result]) -> float:
    failed = [call.error is not None for result in results for call in result.calls]
    return sum(failed) / max(len(failed), 1)


def _warnings(scores: Scores, results: Results) -> list[str]:
    warnings = list(scores.notes)
    if len(scores) < RULES["few_queries"]:
        warnings.append(
            f"Too few queries: with only {len(scores)}, most differences are chance. Use at least "
            f"{RULES['few_queries']}, and several hundred if you can."
        )
    if not scores.reachable.any():
        warnings.append(RULES["warnings"]["nothing_relevant"])
    # Methods that share a judgment share its Call.
    calls = {id(c): c for rows in results.values() for row in rows for c in row.calls}.values()
    if errors := [call.error for call in calls if call.error]:
        warnings.append(
            f"{len(errors):,} of {len(calls):,} judgments failed, and their queries were ranked "
            f"without them. Running this again retries only those. The first error: {errors[0]}"
        )
    if unmeasured := sum(call.seconds is None for call in calls):
        warnings.append(
            f"Your judge's own cache answered {unmeasured:,} of {len(calls):,} calls, so their "
            "latency and tokens were not measured."
        )
    return warnings

"""Runs every method on the same candidates, through the engine that serves live queries."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from dat_integrations.core.policies import Policy, Rerank
from dat_integrations.core.ranking import Ranking
from dat_integrations.policies import RRF, Cascade, Fixed, TopOne
from dat_integrations.tuning.evaluation.results import Result
from dat_integrations.tuning.measures.metrics import Metric
from dat_integrations.tuning.runs.cases import Case
from dat_integrations.tuning.runs.judging import Judging
from dat_integrations.tuning.runs.labels import ranked_gains
from dat_integrations.tuning.runs.trial import Trial

Setting = tuple[Policy, float]
"""A policy and its prior alpha."""

_WITHOUT_ONE_ALPHA = ("sparse", "dense", "rrf", "rerank")


def settings(tuned_alpha: float) -> dict[str, Setting]:
    """What each method that is a policy runs. `tuned_alpha` never saw the query at hand."""
    return {
        "sparse": (Fixed(0), 0.5),
        "dense": (Fixed(1), 0.5),
        "rrf": (RRF(), 0.5),
        "fixed": (Fixed(0.5), 0.5),
        "best_fixed": (Fixed(tuned_alpha), tuned_alpha),
        "dat": (TopOne(), 0.5),
        "dat_tuned": (TopOne(), tuned_alpha),
        "cascade": (Cascade(), 0.5),
        "rerank": (Rerank(), 0.5),
    }


def try_methods(
    judging: Judging, case: Case, methods: Mapping[str, Setting], metrics: Sequence[Metric]
) -> dict[str, Result]:
    """Return each method's result for one query."""
    shared = Trial(judging, case.query.text, case.candidates)
    results = {}
    for name, (policy, prior_alpha) in methods.items():
        trial = shared
        if name in ("sparse", "dense"):
            # A child alone does not fall back on the other's hits, as a blend at 0 or 1 does.
            alone = replace(case.candidates, failed_child=None)
            setattr(alone, "dense" if name == "sparse" else "sparse", Ranking())
            trial = Trial(judging, case.query.text, alone)
        decision, calls = trial.decide(policy, prior_alpha)
        labels = [case.label_of.get(hit_id) for hit_id, _ in decision._ranked]
        alpha = None if name in _WITHOUT_ONE_ALPHA else decision.alpha
        results[name] = scored(case, labels, metrics)._replace(alpha=alpha, calls=calls)
    return results


def scored(case: Case, labels: Sequence[str | None], metrics: Sequence[Metric]) -> Result:
    """Score a list of hits, given as the label that names each."""
    gains = ranked_gains(labels, case.query.gains)
    return Result({m.name: m.of(gains, case.query.gains.values()) for m in metrics}, gains)

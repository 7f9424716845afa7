"""Tuning and evaluation for a `DAT` or a `DATRetriever` of either framework."""

from collections.abc import Iterable
from typing import Any

from dat_integrations.core.checks import check_count, check_number
from dat_integrations.core.policies import TopOne
from dat_integrations.tuning.evaluation.methods import (
    DEFAULT_METHODS,
    DEFAULT_METRIC,
    JUDGED_METHODS,
    MAX_CONCURRENCY,
    chosen_methods,
)
from dat_integrations.tuning.evaluation.report import EvaluationReport
from dat_integrations.tuning.evaluation.run import Evaluation
from dat_integrations.tuning.labelled.report import TuningReport
from dat_integrations.tuning.labelled.run import tune_scores
from dat_integrations.tuning.measures.metrics import Metric
from dat_integrations.tuning.measures.sweep import alpha_grid
from dat_integrations.tuning.rules import RULES
from dat_integrations.tuning.runs.cases import Tunable, check_tunable, gather, scores_of
from dat_integrations.tuning.runs.labels import Labelled, labelled_queries
from dat_integrations.tuning.unlabelled.report import UnlabelledReport
from dat_integrations.tuning.unlabelled.run import UnlabelledTuning


def tune(
    retriever: Tunable,
    queries: Labelled,
    *,
    metric: str = RULES["metric"],
    steps: int = RULES["steps"],
    concurrency: int = 1,
    progress: bool = True,
) -> TuningReport:
    """Find the best fixed alpha. Each child is asked once for each query, and the judge never.

    Args:
        retriever: A `DATRetriever` or a `DAT`.
        queries: Each query with its relevant document, a list of them, or `{document: gain}`; as
            a mapping or as pairs. Name a document by its id, its source's id or its text.
        metric: `mrr`, `mrr@K`, `hit@K`, `p@K`, `recall@K` or `ndcg@K`.
        steps: How many alphas to try, from 0 to 1.
        concurrency: Queries to run at once.
        progress: Whether a long run shows a bar on standard error.
    """
    _check(retriever, concurrency)
    # Before the children are asked, which may be slow or cost money.
    Metric.parse(metric)
    alpha_grid(steps)
    labelled, skipped = labelled_queries(queries)
    cases = gather(retriever, labelled, concurrency, progress)
    return tune_scores(scores_of(cases, skipped), metric, steps)


def evaluate(
    retriever: Tunable,
    queries: Labelled,
    *,
    baseline: Any = None,
    methods: str | Iterable[str] | None = None,
    metric: str = DEFAULT_METRIC,
    concurrency: int = 1,
    fresh: bool = False,
    progress: bool = True,
) -> EvaluationReport:
    """Compare DAT with each child, RRF and the best fixed alpha, and say whether the judge pays.

    Args:
        retriever: A `DATRetriever` or a `DAT`, whose children and judge every method uses.
        queries: Labelled queries, as for `tune`.
        baseline: The retriever that you use today, of the same framework.
        methods: As for `dat eval --methods`. By default its usual ones, and `configured` if your
            own policy or prior differs from those of `dat`.
        metric: What alpha is tuned on and the verdict tests.
        concurrency: Queries to run at once.
        fresh: Ask the judge again, in place of the judgments kept from earlier runs.
        progress: Whether a long run shows a bar on standard error.
    """
    _check(retriever, concurrency)
    engine = retriever._engine
    names = list(DEFAULT_METHODS) if methods is None else chosen_methods(methods)
    if engine.judge is None:
        judged = [name for name in names if name in JUDGED_METHODS]
        if judged and methods is not None:
            raise ValueError(f"the method {judged[0]} needs a retriever with a judge: pass judge=")
        names = [name for name in names if name not in judged]
    evaluation = Evaluation(
        retriever,
        names,
        Metric.parse(metric),
        configured=methods is None and (engine.policy, engine.prior_alpha) != (TopOne(), 0.5),
        baseline=baseline,
        child_concurrency=concurrency,
        judge_concurrency=concurrency,
        fresh=fresh,
        progress=progress,
    )
    return evaluation.run(*labelled_queries(queries))


def tune_without_labels(
    retriever: Tunable,
    queries: Iterable[str],
    *,
    steps: int = RULES["steps"],
    concurrency: int = 1,
    fresh: bool = False,
    progress: bool = True,
) -> UnlabelledReport:
    """Find the alpha whose first hit the retriever's judge most often prefers.

    The result is model-labelled: check it with the report's `write_check`, then `read_check`.
    The other arguments are those of `tune` and `evaluate`.
    """
    _check(retriever, concurrency)
    texts = None if isinstance(queries, str) or not isinstance(queries, Iterable) else list(queries)
    if texts is None or not all(isinstance(text, str) for text in texts):
        raise TypeError("queries must be a list of strings, one for each query")
    return UnlabelledTuning(retriever, steps, concurrency, concurrency, fresh, progress).run(texts)


def _check(retriever: object, concurrency: int) -> None:
    check_tunable(retriever)
    check_count("concurrency", concurrency)
    check_number("concurrency", concurrency, 1, MAX_CONCURRENCY)

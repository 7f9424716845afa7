"""Compare DAT with each child, RRF and the best fixed alpha on a labelled set."""

import argparse

from dat_integrations.cli.judged_runs import add_judging_flags, concurrency_from, show
from dat_integrations.cli.labelled_set import add_set_flags, children_for, set_from
from dat_integrations.cli.models import add_model_flags, judge_from
from dat_integrations.core.dat import DAT
from dat_integrations.core.errors import InputError
from dat_integrations.core.judge import JudgeError
from dat_integrations.policies import RRF
from dat_integrations.tuning.evaluation.methods import (
    DEFAULT_METHODS,
    DEFAULT_METRIC,
    JUDGED_METHODS,
    METHODS,
    chosen_methods,
)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("dataset", metavar="DATASET", help="a BEIR folder or a SQuAD-layout file")
    parser.add_argument(
        "--methods",
        default=DEFAULT_METHODS,
        metavar="A,B",
        help=f"any of {', '.join(METHODS)} (default: all but cascade and rerank, which judge more)",
    )
    parser.add_argument(
        "--metric",
        default=DEFAULT_METRIC,
        help="what alpha is tuned on and the verdict tests: mrr, mrr@K, hit@K, p@K, recall@K or "
        f"ndcg@K (default: {DEFAULT_METRIC})",
    )
    add_set_flags(parser)
    parser.add_argument("--json", action="store_true", help="print one JSON object")
    add_judging_flags(parser)
    add_model_flags(parser)


def run(args: argparse.Namespace) -> None:
    from dat_integrations.tuning.evaluation.run import Evaluation
    from dat_integrations.tuning.measures.metrics import Metric

    methods, metric = chosen_methods(args.methods), Metric.parse(args.metric)
    dataset = set_from(args, args.dataset)
    judge = judge_from(args) if set(methods) & set(JUDGED_METHODS) else None
    dense, sparse = children_for(args, dataset)
    dat = DAT(
        dense=dense, sparse=sparse, judge=judge, policy=RRF(), judge_timeout=args.judge_timeout
    )
    evaluation = Evaluation(
        dat, methods, metric, judge_concurrency=concurrency_from(args), fresh=args.fresh
    )
    try:
        report = evaluation.run(dataset.queries, dataset.unlabelled)
    except JudgeError as error:
        raise InputError(str(error)) from None
    show(report, args)

"""A labelled set's flags and children, for `dat tune` and `dat eval`."""

import argparse
from typing import TYPE_CHECKING

from dat_integrations.cli.judged_runs import whole_number
from dat_integrations.cli.models import children_from

if TYPE_CHECKING:
    from dat_integrations.embedded.children import Search
    from dat_integrations.tuning.readers.datasets import Dataset

_DEPTH = 20


def add_set_flags(parser: "argparse._ActionsContainer") -> None:
    parser.add_argument("--split", help="which BEIR labels (default: test, else dev)")
    parser.add_argument("--limit", type=whole_number, metavar="N", help="draw N queries at random")
    parser.add_argument("--seed", type=int, default=0, metavar="S", help="for --limit (default: 0)")


def set_from(args: argparse.Namespace, path: str) -> "Dataset":
    """Read the set, and keep the queries that are drawn."""
    from dat_integrations.tuning.readers.datasets import read_dataset, sample

    dataset = read_dataset(path, args.split)
    return dataset._replace(queries=sample(dataset.queries, args.limit, args.seed))


def children_for(args: argparse.Namespace, dataset: "Dataset") -> "tuple[Search, Search]":
    """The dense and the sparse child, each as deep as the metric looks."""
    from dat_integrations.tuning.measures.metrics import Metric

    depth = max(_DEPTH, Metric.parse(args.metric).cutoff or 0)
    return children_from(args, dataset.passages, depth, [query.text for query in dataset.queries])

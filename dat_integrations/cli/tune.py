"""Find the best alpha for your data: a table of scores, TREC runs, or a labelled set."""

import argparse
import os
import re
import sys
from typing import TYPE_CHECKING

from dat_integrations.cli import tune_page, tune_unlabelled
from dat_integrations.cli.judged_runs import as_output
from dat_integrations.cli.labelled_set import add_set_flags, children_for, set_from
from dat_integrations.cli.models import add_model_flags
from dat_integrations.core.dat import DAT
from dat_integrations.core.errors import InputError
from dat_integrations.core.log import logger
from dat_integrations.policies import RRF
from dat_integrations.tuning.rules import RULES

if TYPE_CHECKING:
    from dat_integrations.tuning.measures.scores import Scores

_TREC_FLAGS = ("dense", "sparse", "qrels")
_SET_FLAGS = ("limit", "split", "embedder", "multilingual")
_JUDGE_FLAGS = ("base_url", "concurrency", "fresh")
_SQUAD = re.compile(r'\s*\{(?>.*?"data"\s*:\s*\[).*"paragraphs"\s*:', re.S | re.I)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "input",
        nargs="?",
        metavar="INPUT",
        help="a table with the columns query, doc (optional), bm25, dense and relevant (CSV, TSV "
        "or JSON Lines; - is standard input), or a labelled set (BEIR folder or SQuAD file)",
    )
    parser.add_argument(
        "--metric",
        default=RULES["metric"],
        help="mrr (the default), mrr@K, hit@K, p@K, recall@K or ndcg@K",
    )
    parser.add_argument(
        "--steps",
        type=int,
        default=RULES["steps"],
        metavar="N",
        help=f"how many alphas to try from 0 to 1 (default: {RULES['steps']})",
    )
    parser.add_argument(
        "--dense-is-distance", action="store_true", help="a lower dense score is better"
    )
    output = parser.add_argument_group("output")
    output.add_argument("--json", action="store_true", help="print one JSON object")
    output.add_argument(
        "--web", action="store_true", help="open the offline page, with the input if there is one"
    )
    output.add_argument("--html", metavar="FILE", help="write that page to a file, to share")
    trec = parser.add_argument_group("TREC files, in place of INPUT")
    trec.add_argument("--dense", metavar="RUN", help="the dense child's run")
    trec.add_argument("--sparse", metavar="RUN", help="the sparse child's run")
    trec.add_argument("--qrels", metavar="QRELS", help="the labels, in TREC's or BEIR's format")
    add_set_flags(parser.add_argument_group("a labelled set"))
    tune_unlabelled.add_arguments(parser)
    add_model_flags(parser)


def run(args: argparse.Namespace) -> None:
    from dat_integrations.tuning.labelled.run import tune_scores
    from dat_integrations.tuning.measures.metrics import Metric
    from dat_integrations.tuning.measures.sweep import alpha_grid

    # A mistyped flag must not wait for a corpus to be embedded.
    Metric.parse(args.metric)
    alpha_grid(args.steps)
    if tune_unlabelled.wanted(args):
        if args.input is not None:
            raise InputError("give INPUT or --corpus with --queries, not both")
        _refuse(
            args,
            (*_TREC_FLAGS, "dense_is_distance", "web", "html", "split"),
            "tuning without labels",
        )
        if args.metric != RULES["metric"]:
            raise InputError("--metric needs labels, so it cannot be used without them")
        tune_unlabelled.run(args)
        return
    if args.judge != "local" or _given(args, _JUDGE_FLAGS):
        raise InputError(
            "tuning on labels calls no judge, so leave the judge's flags out. "
            "To measure a judge, use dat eval"
        )
    tune_page.check_file(args)
    scores = _scores(args)
    if scores is not None:
        report = tune_scores(scores, args.metric, args.steps)
        print(as_output(report, args), flush=True)
        # Last, where a long curve cannot push them off the screen: they may void the result.
        for warning in report.warnings:
            logger.warning("%s", warning)
    if args.web or args.html:
        tune_page.run(args, scores)


def _scores(args: argparse.Namespace) -> "Scores | None":
    """Read whichever input was given. Only the page can do without one."""
    from dat_integrations.tuning.readers.lines import read
    from dat_integrations.tuning.readers.table import parse_table

    if _given(args, _TREC_FLAGS):
        return _runs(args)
    if args.input is None:
        if args.json or not (args.web or args.html):
            raise InputError(
                "nothing to tune on. Give a table (dat tune scores.csv), a labelled set, "
                "--dense RUN --sparse RUN --qrels QRELS, or --corpus PATH --queries FILE; "
                "or paste a table into the page that dat tune --web opens"
            )
        _refuse(args, _SET_FLAGS, "the empty page")
        return None
    # Path.is_dir raises for a name that is too long, as a table given in its place would be.
    if args.input != "-" and os.path.isdir(args.input):  # noqa: PTH112
        return _labelled_set(args)
    if args.input == "-" and sys.stdin.isatty():
        print("Paste the table, then press Ctrl-D (on Windows, Ctrl-Z and Enter).", file=sys.stderr)
    text, source = read(args.input)
    if _SQUAD.match(text, endpos=10_000):
        if args.input == "-":
            raise InputError("give a SQuAD-layout set by its file name", source)
        return _labelled_set(args)
    _refuse(args, _SET_FLAGS, "a table of scores")
    return parse_table(text, source).scores(args.dense_is_distance)


def _runs(args: argparse.Namespace) -> "Scores":
    from dat_integrations.tuning.readers.trec import read_runs

    if args.input is not None:
        raise InputError("give INPUT or --dense, --sparse and --qrels, not both")
    if missing := [f"--{flag}" for flag in _TREC_FLAGS if getattr(args, flag) is None]:
        raise InputError(f"--dense, --sparse and --qrels go together; add {' and '.join(missing)}")
    if [args.dense, args.sparse, args.qrels].count("-") > 1:
        raise InputError("only one of --dense, --sparse and --qrels can be standard input")
    _refuse(args, _SET_FLAGS, "TREC files")
    return read_runs(args.dense, args.sparse, args.qrels).scores(args.dense_is_distance)


def _labelled_set(args: argparse.Namespace) -> "Scores":
    from dat_integrations.tuning.runs.cases import gather, scores_of

    _refuse(args, ("dense_is_distance",), "a labelled set, whose dense scores are cosines")
    dataset = set_from(args, args.input)
    dense, sparse = children_for(args, dataset)
    cases = gather(DAT(dense=dense, sparse=sparse, policy=RRF()), dataset.queries, 1, True)
    return scores_of(cases, dataset.unlabelled)


def _given(args: argparse.Namespace, flags: tuple[str, ...]) -> list[str]:
    return [
        f"--{flag.replace('_', '-')}" for flag in flags if getattr(args, flag) not in (None, False)
    ]


def _refuse(args: argparse.Namespace, flags: tuple[str, ...], what: str) -> None:
    if given := _given(args, flags):
        raise InputError(f"{' and '.join(given)} cannot be used with {what}")

"""The part of `dat tune` that needs no labels, and the spreadsheet that checks its result."""

import argparse
import json
import math
from pathlib import Path
from typing import TYPE_CHECKING

from dat_integrations.cli.judged_runs import add_judging_flags, concurrency_from, show
from dat_integrations.cli.models import children_from, judge_from
from dat_integrations.core.dat import DAT
from dat_integrations.core.errors import InputError
from dat_integrations.core.judge import JudgeError

if TYPE_CHECKING:
    from dat_integrations.tuning.unlabelled.report import UnlabelledReport


def add_arguments(parser: argparse.ArgumentParser) -> None:
    flags = parser.add_argument_group("without labels")
    flags.add_argument("--corpus", metavar="PATH", help="a folder or a file, as for dat search")
    flags.add_argument("--queries", metavar="FILE", help="one query on each line")
    flags.add_argument(
        "--write-check",
        metavar="CSV",
        help="write the queries whose first hit changes to a spreadsheet, for you to judge",
    )
    flags.add_argument(
        "--current-alpha",
        type=_alpha,
        metavar="ALPHA",
        help="the alpha in use, which the check compares with (default: 0.5)",
    )
    flags.add_argument("--read-check", metavar="CSV", help="turn your choices into a verdict")
    add_judging_flags(flags)


def wanted(args: argparse.Namespace) -> bool:
    """Whether any flag asks for this part."""
    return args.read_check is not None or bool(_tuning_flags(args))


def run(args: argparse.Namespace) -> None:
    from dat_integrations.tuning.unlabelled.check_report import read_check

    if args.read_check is None:
        show(_tune(args), args)
    elif others := _tuning_flags(args):
        raise InputError(f"--read-check needs only the sheet; leave {others[0]} out")
    else:
        check = read_check(args.read_check)
        print(json.dumps(check.to_dict(), allow_nan=False) if args.json else check)


def _tune(args: argparse.Namespace) -> "UnlabelledReport":
    from dat_integrations.embedded.corpus import read_corpus
    from dat_integrations.tuning.measures.sweep import alpha_grid
    from dat_integrations.tuning.readers.datasets import sample
    from dat_integrations.tuning.readers.query_lines import read_query_lines
    from dat_integrations.tuning.unlabelled.check_sheet import check_replaceable
    from dat_integrations.tuning.unlabelled.run import UnlabelledTuning

    if args.corpus is None or args.queries is None:
        raise InputError("tuning without labels needs both --corpus PATH and --queries FILE")
    # Before any model is loaded or any judgment paid for.
    alpha_grid(args.steps)
    if args.write_check is not None:
        check_replaceable(Path(args.write_check))
    queries = sample(read_query_lines(args.queries), args.limit, args.seed)
    passages = read_corpus(args.corpus)
    judge = judge_from(args)
    dense, sparse = children_from(args, passages, queries=queries)
    current = 0.5 if args.current_alpha is None else args.current_alpha
    dat = DAT(
        dense=dense,
        sparse=sparse,
        judge=judge,
        prior_alpha=current,
        judge_timeout=args.judge_timeout,
    )
    tuning = UnlabelledTuning(
        dat, args.steps, judge_concurrency=concurrency_from(args), fresh=args.fresh
    )
    try:
        report = tuning.run(queries)
    except JudgeError as error:
        raise InputError(str(error)) from None
    if args.write_check is not None:
        report.write_check(args.write_check)
    return report


def _tuning_flags(args: argparse.Namespace) -> list[str]:
    names = ("corpus", "queries", "write_check", "current_alpha")
    return [f"--{name.replace('_', '-')}" for name in names if getattr(args, name) is not None]


def _alpha(text: str) -> float:
    try:
        alpha = float(text)
    except ValueError:
        alpha = math.nan
    if not 0 <= alpha <= 1:
        raise argparse.ArgumentTypeError(f"{text!r} is not a number from 0 to 1")
    return alpha

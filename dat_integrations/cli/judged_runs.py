"""The flags and the output of the commands that judge many queries."""

import argparse
import json
from typing import TYPE_CHECKING

from dat_integrations.core.log import logger
from dat_integrations.tuning.evaluation.methods import MAX_CONCURRENCY

if TYPE_CHECKING:
    from dat_integrations.tuning.display.report import Report

_SERVER_CONCURRENCY = 4


def add_judging_flags(parser: "argparse._ActionsContainer") -> None:
    parser.add_argument(
        "--concurrency",
        type=_concurrency,
        metavar="N",
        help=f"queries judged at once (default: {_SERVER_CONCURRENCY}, or 1 with a local judge)",
    )
    parser.add_argument(
        "--fresh",
        action="store_true",
        help="ask the judge again, in place of the judgments kept from earlier runs",
    )


def concurrency_from(args: argparse.Namespace) -> int:
    """A local judge takes one call at a time, so more would only add queueing to its latency."""
    return int(args.concurrency or (1 if args.judge.startswith("local") else _SERVER_CONCURRENCY))


def show(report: "Report", args: argparse.Namespace) -> None:
    """Warnings go to standard error, and first, so that the terminal ends on the result."""
    for warning in report.warnings:
        logger.warning("%s", warning)
    print(as_output(report, args))


def as_output(report: "Report", args: argparse.Namespace) -> str:
    if args.json:
        return json.dumps(report.to_dict(), allow_nan=False)
    return report._without_warnings()


def whole_number(text: str) -> int:
    if not (text.isdecimal() and int(text) > 0):
        raise argparse.ArgumentTypeError(f"{text!r} is not a whole number of 1 or more")
    return int(text)


def _concurrency(text: str) -> int:
    if whole_number(text) > MAX_CONCURRENCY:
        raise argparse.ArgumentTypeError(f"{text} is past the limit of {MAX_CONCURRENCY}")
    return int(text)

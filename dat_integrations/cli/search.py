"""Search a folder of text and Markdown files, a JSON Lines corpus or a SQuAD-layout file."""

import argparse
import json
import textwrap

from dat_integrations.cli.models import add_model_flags, children_from, judge_from
from dat_integrations.core.checks import check_count, check_number
from dat_integrations.core.dat import DAT
from dat_integrations.core.decision import Decision
from dat_integrations.core.display import one_line
from dat_integrations.core.errors import InputError
from dat_integrations.core.policies import Policy
from dat_integrations.policies import RRF, Cascade, Fixed, TopOne

_DEPTH = 20


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("query", metavar="QUERY")
    parser.add_argument("--corpus", required=True, metavar="PATH", help="a folder or a file")
    parser.add_argument("-k", "--k", type=int, default=5, help="hits to show (default: 5)")
    parser.add_argument(
        "--policy",
        type=str.lower,
        choices=["top-one", "cascade", "fixed", "rrf"],
        default="top-one",
        help="top-one (the default) is the paper's rule; cascade judges more and ranks better; "
        "fixed and rrf need no judge",
    )
    parser.add_argument(
        "--prior-alpha",
        type=float,
        default=0.5,
        metavar="ALPHA",
        help="the dense share when no judge decides, and for --policy fixed (default: 0.5)",
    )
    parser.add_argument("--json", action="store_true", help="print one JSON object")
    add_model_flags(parser)


def run(args: argparse.Namespace) -> None:
    from dat_integrations.embedded.corpus import read_corpus

    try:
        check_count("-k", args.k)
        check_number("--prior-alpha", args.prior_alpha, 0, 1)
    except ValueError as error:
        raise InputError(str(error)) from None
    if not args.query.strip():
        raise InputError("the query is empty")
    policies: dict[str, Policy] = {
        "top-one": TopOne(),
        "cascade": Cascade(),
        "fixed": Fixed(args.prior_alpha),
        "rrf": RRF(),
    }
    policy = policies[args.policy]
    passages = read_corpus(args.corpus)
    judge = judge_from(args) if policy.needs_judge else None
    dense, sparse = children_from(args, passages, max(_DEPTH, args.k), [args.query])
    decision = DAT(
        dense=dense,
        sparse=sparse,
        judge=judge,
        policy=policy,
        prior_alpha=args.prior_alpha,
        judge_timeout=args.judge_timeout,
    ).search(args.query)
    print(json.dumps(decision.to_dict(args.k)) if args.json else _listing(decision, args.k))


def _listing(decision: Decision, k: int) -> str:
    lines = [f"alpha {decision.alpha:g} ({decision.reason})", *decision.notes]
    for rank, hit in enumerate(decision.hits[:k], start=1):
        grade = "" if hit.grade is None else f", grade {hit.grade:.1f}"
        lines += ["", f"{rank}. {one_line(hit.id)}  (score {hit.score:.3f}{grade})"]
        lines.append(textwrap.indent(textwrap.fill(one_line(hit.text, 380), 96), "   "))
    return "\n".join(lines)

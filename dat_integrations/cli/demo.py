"""Search Python's language reference with two kinds of query, and show how each is decided."""

import argparse
import json

from dat_integrations.cli.models import add_model_flags, children_from, judge_from
from dat_integrations.core.dat import DAT
from dat_integrations.core.decision import Decision
from dat_integrations.core.display import one_line, table
from dat_integrations.judges.excerpt import excerpt

_QUERIES = {
    "A keyword-shaped query": "PEP 572",
    "A meaning-shaped query": "how can I stop a loop before it has finished?",
}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--json", action="store_true", help="print one JSON object")
    add_model_flags(parser)


def run(args: argparse.Namespace) -> None:
    from pydoc_data.topics import topics

    from dat_integrations.embedded.passage import split

    # Topics repeat each other's sections.
    by_text = {
        passage.text: passage
        for topic in sorted(topics, key=lambda name: -len(topics[name]))
        for passage in split(topics[topic], topic)
    }
    judge = judge_from(args)
    dense, sparse = children_from(args, list(by_text.values()), queries=list(_QUERIES.values()))
    dat = DAT(dense=dense, sparse=sparse, judge=judge, judge_timeout=args.judge_timeout)
    decisions = {kind: dat.search(query) for kind, query in _QUERIES.items()}
    if args.json:
        print(json.dumps({"decisions": [decision.to_dict(3) for decision in decisions.values()]}))
        return
    print(f"Searching {len(by_text)} passages of Python's language reference.")
    print("A judge grades each child's top hit from 0 to 5. That sets alpha, the dense share.")
    for kind, decision in decisions.items():
        print(f"\n{kind}: {decision.query}\n{_story(decision)}")
    print('\nNext, your own files: dat search "your question" --corpus FOLDER')


def _story(decision: Decision) -> str:
    shown = [("dense top", hit) for hit in decision.hits if hit.dense and hit.dense.rank == 1]
    shown += [("sparse top", hit) for hit in decision.hits if hit.sparse and hit.sparse.rank == 1]
    shown += [(f"result {rank}", hit) for rank, hit in enumerate(decision.hits[:3], start=1)]
    rows = [
        [
            role,
            "" if hit.grade is None else f"{hit.grade:.1f}",
            hit.id,
            one_line(excerpt(decision.query, one_line(hit.text, 1000), 64), 64),
        ]
        for role, hit in shown
    ]
    lines = table(["", "grade", "source", "text"], rows, left=[0, 2, 3]).splitlines()
    tops = sum(role.endswith("top") for role, _ in shown)
    lines.insert(1 + tops, f"alpha = {decision.alpha:g} ({decision.reason})")
    return "\n".join(f"  {line}" for line in lines)

"""The flags that choose the judge and the embedder, shared by every command."""

import argparse
import math
import re
from collections.abc import Sequence
from typing import TYPE_CHECKING

import regex

from dat_integrations.core.errors import InputError
from dat_integrations.core.judge import Judge
from dat_integrations.core.log import logger
from dat_integrations.core.redaction import describe
from dat_integrations.judges import CrossEncoderJudge, OpenAIJudge, local_model

if TYPE_CHECKING:
    from dat_integrations.embedded.children import Search
    from dat_integrations.embedded.passage import Passage

_ENGLISH_ONLY = re.compile(r"all-MiniLM|all-mpnet|multi-qa-|ms-marco|/e5-|-en\b")
_OTHER_SCRIPT = regex.compile(r"(?V1)[\p{L}--\p{Latin}]")


def add_model_flags(parser: argparse.ArgumentParser) -> None:
    flags = parser.add_argument_group("models")
    flags.add_argument(
        "--judge",
        type=_judge_name,
        default="local",
        help="local (the default, a small cross-encoder), local:MODEL or openai:MODEL",
    )
    flags.add_argument(
        "--base-url", metavar="URL", help="an OpenAI-compatible server, for --judge openai:MODEL"
    )
    flags.add_argument(
        "--judge-timeout",
        type=_seconds,
        default=60.0,
        metavar="SECONDS",
        help="for all of one query's judging (default: 60)",
    )
    flags.add_argument(
        "--embedder", metavar="MODEL", help="a sentence-transformers model, by name or folder"
    )
    flags.add_argument(
        "--multilingual", action="store_true", help="use a multilingual embedder and local judge"
    )


def judge_from(args: argparse.Namespace) -> Judge:
    """Return the chosen judge, ready to grade: a wrong model name must not pass for a fallback."""
    if local := _local_judge(args):
        if args.base_url:
            raise InputError("--base-url needs --judge openai:MODEL")
        judge = CrossEncoderJudge(local)
        try:
            judge.load()
        except (OSError, ValueError) as error:
            raise InputError(f"cannot be loaded as a judge: {describe(error)}", local) from None
        return judge
    try:
        return OpenAIJudge(args.judge.partition(":")[2], base_url=args.base_url)
    except ValueError as error:
        raise InputError(str(error), f"--judge {args.judge}") from None


def children_from(
    args: argparse.Namespace,
    passages: "Sequence[Passage]",
    depth: int = 20,
    queries: Sequence[str] = (),
) -> "tuple[Search, Search]":
    """Index the passages, and return the dense and the sparse child."""
    from dat_integrations.embedded.children import embedded_children
    from dat_integrations.embedded.embedder import Embedder

    embedder = args.embedder or (
        local_model.MULTILINGUAL_EMBEDDER if args.multilingual else local_model.ENGLISH_EMBEDDER
    )
    english = [name for name in (embedder, _local_judge(args)) if _ENGLISH_ONLY.search(name)]
    if english and _is_in_another_script(passages):
        logger.warning(
            "Much of this corpus is not in the Latin script, but %s can read only English. "
            "Use --multilingual.",
            " and ".join(english),
        )
    return embedded_children(passages, Embedder(embedder), depth, queries)


def _local_judge(args: argparse.Namespace) -> str:
    """The cross-encoder's name, or nothing for a judge behind a server."""
    kind, _, model = str(args.judge).partition(":")
    default = local_model.MULTILINGUAL_JUDGE if args.multilingual else local_model.ENGLISH_JUDGE
    return (model or default) if kind == "local" else ""


def _is_in_another_script(passages: "Sequence[Passage]") -> bool:
    sample = "".join(passage.text[:500] for passage in passages[:: len(passages) // 200 + 1])
    return len(_OTHER_SCRIPT.findall(sample)) > 0.2 * sum(map(str.isalpha, sample))


def _judge_name(text: str) -> str:
    if not re.fullmatch(r"local|(local|openai):.+", text):
        raise argparse.ArgumentTypeError(f"{text!r} is not local, local:MODEL or openai:MODEL")
    return text


def _seconds(text: str) -> float:
    try:
        if 0 < float(text) < math.inf:
            return float(text)
    except ValueError:
        pass
    raise argparse.ArgumentTypeError(f"{text!r} is not a number of seconds above 0")

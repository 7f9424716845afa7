"""Chooses the command, and turns its outcome into an exit code."""

import argparse
import io
import logging
import os
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from dat_integrations.cli import demo, evaluate, search, tune
from dat_integrations.core.errors import InputError
from dat_integrations.core.log import logger

_COMMANDS = {
    "demo": (demo, "see it work on Python's language reference, with no key"),
    "search": (search, "search your own files"),
    "tune": (tune, "find the best alpha for your data"),
    "eval": (evaluate, "find out whether the judge pays on your data"),
}


def main(argv: Sequence[str] | None = None) -> int:
    """Run one command, and return 0, or 2 for bad input."""
    try:
        args = _parser().parse_args(argv)
    except SystemExit as stop:
        return int(stop.code or 0)
    try:
        with _terminal():
            args.run(args)
            sys.stdout.flush()
    except (InputError, ImportError) as error:
        print(f"dat {args.command}: error: {error}", file=sys.stderr)
        return 2
    except KeyboardInterrupt:
        print("\nInterrupted. Run the same command again to go on.", file=sys.stderr)
        return 130
    except BrokenPipeError:
        # The reader, such as head, has had enough. Python would complain again at exit.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    return 0


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="dat",
        description="Hybrid search that weighs keywords and vectors anew for each query.",
    )
    commands = parser.add_subparsers(dest="command", required=True, metavar="COMMAND")
    for name, (module, summary) in _COMMANDS.items():
        # No abbreviations: a flag added later would break a script that used one.
        command = commands.add_parser(
            name, help=summary, description=module.__doc__, allow_abbrev=False
        )
        module.add_arguments(command)
        command.set_defaults(run=module.run)
    return parser


@contextmanager
def _terminal() -> Iterator[None]:
    """Send warnings to standard error, and survive a console that cannot show α."""
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    handler = logging.StreamHandler()
    handler.setFormatter(logging.Formatter("warning: %(message)s"))
    logger.addHandler(handler)
    try:
        yield
    finally:
        logger.removeHandler(handler)

"""The part of `dat tune` that writes and opens the browser page."""

import argparse
import sys
import webbrowser
from pathlib import Path
from typing import TYPE_CHECKING

from dat_integrations.core.errors import InputError
from dat_integrations.core.log import logger

if TYPE_CHECKING:
    from dat_integrations.tuning.measures.scores import Scores


def check_file(args: argparse.Namespace) -> None:
    """With the file name forgotten, `--html scores.csv` would write over the scores."""
    if args.html is None:
        return
    if Path(args.html).suffix.lower() not in (".html", ".htm"):
        raise InputError("--html takes the name of the page to write, ending in .html", args.html)
    if not Path(args.html).parent.is_dir():
        raise InputError("cannot be written: there is no such folder", args.html)


def run(args: argparse.Namespace, scores: "Scores | None") -> None:
    from dat_integrations.embedded.files import cache_folder
    from dat_integrations.tuning.page import write_page

    path = Path(args.html or cache_folder() / "tuner.html")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise InputError(
            f"cannot be made: {error.strerror}. Use --html FILE", path.parent
        ) from None
    name = "standard input" if args.input == "-" else Path(args.input or args.qrels or "").name
    write_page(
        path, scores, args.metric, args.steps, dense_is_distance=args.dense_is_distance, source=name
    )
    # With no report, the path is the result.
    print(f"The page is at {path.resolve()}", file=sys.stdout if scores is None else sys.stderr)
    if args.web and not webbrowser.open(path.resolve().as_uri()):
        logger.warning("No browser could be started. Open that file in one.")

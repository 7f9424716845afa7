"""Joins the page's source files, the tuner's rules and the user's scores into one HTML file."""

import base64
import hashlib
import json
import re
from importlib.resources import files
from pathlib import Path

from dat_integrations.core.display import one_line
from dat_integrations.core.errors import InputError
from dat_integrations.tuning.measures.metrics import Metric
from dat_integrations.tuning.measures.scores import Scores
from dat_integrations.tuning.measures.sweep import alpha_grid
from dat_integrations.tuning.rules import RULES

PAGE_LIMITS = {"lines": 2_000_000, "bytes": 100_000_000, "queries_times_steps": 25_000_000}
"""Lower than the command's own, because a browser tab has less memory."""

_SOURCE = files(__package__)
_MARKER = re.compile(r"(?:<!--)?\{(\w+)\}(?:-->)?")
_STRICT = '"use strict";\n'


def write_page(
    path: Path | str,
    scores: Scores | None = None,
    metric: str = RULES["metric"],
    steps: int = RULES["steps"],
    *,
    dense_is_distance: bool = False,
    source: str = "",
) -> None:
    """Write the page, empty or with `scores` in it under the name `source`.

    `dense_is_distance` ticks the box of an empty page; scores know how they were read.
    """
    settings = {
        "metric": Metric.parse(metric).name,
        "steps": len(alpha_grid(steps)),
        "dense_is_distance": dense_is_distance if scores is None else scores.dense_is_distance,
        "source": one_line(source),
    }
    page = _page(settings, "" if scores is None else _scores_element(scores, steps))
    try:
        # Bytes, because Windows would change the line ends of text.
        Path(path).write_bytes(page.encode())
    except OSError as error:
        raise InputError(f"cannot be written: {error.strerror}", path) from None


def _page(settings: dict[str, object], scores_element: str) -> str:
    constants = {"RULES": RULES, "PAGE_LIMITS": PAGE_LIMITS, "SETTINGS": settings}
    declared = "".join(f"const {name} = {_inert(value)};\n" for name, value in constants.items())
    shared = _STRICT + declared + _joined("shared")
    view = _STRICT + _joined("view") + _read("main.js")
    worker = _joined("read") + _joined("compute")
    style = _joined("style", ".css")
    policy = (
        f"default-src 'none'; script-src {_hash(shared)} {_hash(view)}; "
        f"style-src {_hash(style)}; worker-src blob:; img-src data:; "
        "base-uri 'none'; form-action 'none'"
    )
    scripts = (
        f'{scores_element}<script id="worker" type="text/plain">{worker}</script>\n'
        f'<script id="shared">{shared}</script>\n<script>{view}</script>'
    )
    parts = {"policy": policy, "style": f"<style>{style}</style>", "scripts": scripts}
    # One pass, so that a marker in the user's text is never filled in.
    return _MARKER.sub(lambda marker: parts[marker[1]], _read("index.html"))


def _scores_element(scores: Scores, steps: int) -> str:
    if len(scores.gain) > PAGE_LIMITS["lines"]:
        raise InputError(
            f"the page holds at most {PAGE_LIMITS['lines']:,} rows, not {len(scores.gain):,}. "
            "Use fewer queries, or the report in the terminal"
        )
    if len(scores) * steps > PAGE_LIMITS["queries_times_steps"]:
        raise InputError(
            "on the page, queries times steps can be at most "
            f"{PAGE_LIMITS['queries_times_steps']:,}. Use fewer steps"
        )
    columns = {
        "names": list(scores.names),
        "texts": scores.texts,
        "starts": scores.starts.tolist(),
        "dense": {"share": scores.dense.tolist(), "rank": scores.dense_rank.tolist()},
        "sparse": {"share": scores.sparse.tolist(), "rank": scores.sparse_rank.tolist()},
        "gain": scores.gain.tolist(),
        "document": None if scores.document is None else scores.document.tolist(),
        "relevant": scores.relevant.tolist(),
        "relevantStarts": scores.relevant_starts.tolist(),
        "skipped": scores.skipped,
        "notes": scores.notes,
        "denseIsDistance": scores.dense_is_distance,
    }
    return f'<script id="scores" type="application/json">{_inert(columns)}</script>\n'


def _inert(value: object) -> str:
    """ASCII JSON without `<`, so that no text in it can end its element or open a comment."""
    return json.dumps(value, separators=(",", ":"), allow_nan=False).replace("<", "\\u003c")


def _joined(folder: str, suffix: str = ".js") -> str:
    """A folder's files in order of name. No script uses another of its folder while loading."""
    names = sorted(file.name for file in (_SOURCE / folder).iterdir() if file.name.endswith(suffix))
    return "".join(_read(f"{folder}/{name}") for name in names)


def _read(name: str) -> str:
    return (_SOURCE / name).read_text(encoding="utf-8")


def _hash(text: str) -> str:
    return f"'sha256-{base64.b64encode(hashlib.sha256(text.encode()).digest()).decode()}'"

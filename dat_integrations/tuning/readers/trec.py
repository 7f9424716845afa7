"""Reads runs and relevance labels (qrels) in the TREC formats, and labels in BEIR's."""

import math
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import numpy as np

from dat_integrations.core.errors import InputError
from dat_integrations.core.log import logger
from dat_integrations.tuning.measures.scores import Floats, Ints
from dat_integrations.tuning.readers.collector import Collector
from dat_integrations.tuning.readers.lines import read
from dat_integrations.tuning.readers.numbers import NumberColumn
from dat_integrations.tuning.readers.rows import UNNAMED, Rows, quoted
from dat_integrations.tuning.readers.trec_lines import QRELS, RUN, Format, trec_records


def read_qrels(path: Path | str) -> dict[str, dict[str, float]]:
    """Return each query's labelled documents with their gains. A negative label gains 0."""
    collector, notes = Collector(), list[str]()
    rows = _joined(collector, {"gain": _read(collector, path, QRELS, notes)})
    for note in notes:
        logger.warning("%s", note)
    labels: dict[str, dict[str, float]] = {}
    for query, doc, gain in zip(
        rows.query.tolist(), rows.doc.tolist(), rows.gain.tolist(), strict=True
    ):
        if not math.isnan(gain):
            labels.setdefault(rows.query_names[query], {})[rows.doc_names[doc]] = max(gain, 0.0)
    return labels


def read_runs(dense: Path | str, sparse: Path | str, qrels: Path | str) -> Rows:
    """Join two runs and their labels. As in trec_eval, the scores decide and the ranks do not."""
    collector, notes = Collector(), list[str]()
    files = {
        "dense": _read(collector, dense, RUN, notes),
        "sparse": _read(collector, sparse, RUN, notes),
        "gain": _read(collector, qrels, QRELS, notes),
    }
    names = list(collector.queries)
    labelled = np.unique(files["gain"].query[~np.isnan(files["gain"].values)])
    if not len(labelled):
        raise InputError("no line has a label", files["gain"].source)
    for child in ("dense", "sparse"):
        run = files[child]
        missing = [names[query] for query in np.setdiff1d(labelled, run.query)]
        if len(missing) == len(labelled):
            raise InputError(
                f"none of its queries, such as {quoted(names[run.query[0]])}, has a label in "
                f"{files['gain'].source}, which has such as {quoted(min(missing))}. The files "
                "must use the same query ids",
                run.source,
            )
        if missing:
            notes.append(
                f"The {child} run lacks {len(missing):,} of the {len(labelled):,} labelled "
                f"queries, such as {quoted(min(missing))}. They count as having no {child} hits."
            )
    return replace(_joined(collector, files), notes=tuple(notes))


class _File(NamedTuple):
    source: str
    lines: Ints
    query: Ints
    doc: Ints
    values: Floats


def _read(collector: Collector, path: Path | str, form: Format, notes: list[str]) -> _File:
    text, source = read(path)
    if form is QRELS:
        column = NumberColumn("label", labels=True)
    else:
        column = NumberColumn("score", may_be_empty=False)
    records = trec_records(text, source, form, notes)
    lines, query, doc, (values,) = collector.collect(records, [column], source)
    if (doc == UNNAMED).any():
        raise InputError("the document is empty", source, int(lines[doc == UNNAMED][0]))
    return _File(source, lines, query, doc, values)


def _joined(collector: Collector, files: dict[str, _File]) -> Rows:
    """Stack the files, each filling its own column, and merge the rows of one pair."""

    def column(name: str) -> Floats:
        return np.concatenate(
            [
                file.values if role == name else np.full(len(file.values), np.nan)
                for role, file in files.items()
            ]
        )

    rows = Rows(
        list(collector.queries),
        list(collector.docs),
        np.concatenate([file.query for file in files.values()]),
        np.concatenate([file.doc for file in files.values()]),
        column("dense"),
        column("sparse"),
        column("gain"),
    )
    lines = np.concatenate([file.lines for file in files.values()])
    return rows.merged(lines, {role: file.source for role, file in files.items()})

"""Labelled sets: a folder in the BEIR layout, or a file in the SQuAD layout."""

import random
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import NamedTuple, TypeVar

from dat_integrations.core.display import one_line
from dat_integrations.core.errors import InputError
from dat_integrations.core.log import logger
from dat_integrations.embedded.corpus import read_corpus
from dat_integrations.embedded.files import MEGABYTE, json_lines, read_text
from dat_integrations.embedded.passage import Passage
from dat_integrations.embedded.squad import read_squad
from dat_integrations.tuning.readers.trec import read_qrels

T = TypeVar("T")

QUERIES_LIMIT = 250 * MEGABYTE
_LAYOUTS = (
    "a labelled set is a BEIR folder (corpus.jsonl, queries.jsonl and qrels/test.tsv) or a "
    "SQuAD .json file"
)


class LabelledQuery(NamedTuple):
    """A query and its labels. A gain above 0 marks a document as relevant."""

    id: str
    text: str
    gains: Mapping[str, float]


class Dataset(NamedTuple):
    """A corpus, and its labelled queries in the order of their file."""

    passages: list[Passage]
    queries: list[LabelledQuery]
    unlabelled: int
    """Queries left out because they have no labels, or only those of another split."""


def read_dataset(path: Path | str, split: str | None = None) -> Dataset:
    """Read a labelled set. Without `split`, BEIR labels are `test`, else `dev`, else the only."""
    path = Path(path)
    if path.is_dir():
        dataset = _read_beir(path, split)
    elif not path.exists():
        raise InputError(f"no such file or folder; {_LAYOUTS}", path)
    elif path.suffix.lower() in (".jsonl", ".csv", ".tsv"):
        raise InputError(_LAYOUTS, path)
    elif split is not None:
        raise InputError("only a BEIR folder has splits; leave --split out", path)
    else:
        dataset = _read_squad(path)
    if not dataset.queries:
        raise InputError("no query has a label", path)
    return dataset


def sample(queries: Sequence[T], limit: int | None, seed: int = 0) -> list[T]:
    """Draw `limit` queries, so that a smaller draw is the start of a larger; `None` keeps all."""
    drawn = list(queries)
    if limit is not None:
        random.Random(seed).shuffle(drawn)
    return drawn[:limit]


def _read_squad(path: Path) -> Dataset:
    passages, questions = read_squad(path)
    queries = [
        LabelledQuery(question.id, question.text, {question.passage_id: 1.0})
        for question in questions
        if question.passage_id is not None
    ]
    return Dataset(list(passages), queries, len(questions) - len(queries))


def _read_beir(folder: Path, split: str | None) -> Dataset:
    corpus_file, queries_file = _entry(folder, "corpus.jsonl"), _entry(folder, "queries.jsonl")
    qrels_file = _qrels_file(folder, split)
    labels, texts = read_qrels(qrels_file), read_queries(queries_file)
    _check_known("queries", set(labels), set(texts), qrels_file, queries_file)
    passages = read_corpus(corpus_file)
    documents = {document for gains in labels.values() for document in gains}
    _check_known("documents", documents, {p.id for p in passages}, qrels_file, corpus_file)
    queries = [
        LabelledQuery(key, text, labels[key]) for key, text in texts.items() if key in labels
    ]
    return Dataset(passages, queries, len(texts) - len(queries))


def _entries(folder: Path) -> dict[str, Path]:
    """A folder's entries by lower-case name, since sets are also made on Windows."""
    try:
        return {entry.name.lower(): entry for entry in sorted(folder.iterdir())}
    except OSError as error:
        raise InputError(f"cannot be read: {error.strerror}", folder) from None


def _entry(folder: Path, name: str) -> Path:
    entry = _entries(folder).get(name)
    if entry is None:
        raise InputError(f"there is no {name} here; {_LAYOUTS}", folder)
    return entry


def _qrels_file(folder: Path, split: str | None) -> Path:
    entries = _entries(folder)
    if split is None and "qrels" not in entries and "qrels.tsv" in entries:
        return entries["qrels.tsv"]
    qrels = _entry(folder, "qrels")
    splits = {
        Path(name).stem: entry
        for name, entry in _entries(qrels).items()
        if entry.is_file() and not name.startswith(".")
    }
    if not splits:
        raise InputError(f"the folder is empty; {_LAYOUTS}", qrels)
    wanted = [split.lower()] if split else ["test", "dev", *(splits if len(splits) == 1 else ())]
    for name in wanted:
        if name in splits:
            return splits[name]
    raise InputError(
        f"there is no {' or '.join(wanted)} split; choose with --split from {', '.join(splits)}",
        qrels,
    )


def read_queries(path: Path) -> dict[str, str]:
    """Read a BEIR `queries.jsonl`: each query's text by its id."""
    texts: dict[str, str] = {}
    for line, record in json_lines(read_text(path, QUERIES_LIMIT), path):
        fields = {name.strip().lower(): value for name, value in record.items()}
        key, text = fields.get("_id", fields.get("id")), fields.get("text")
        if isinstance(key, bool) or not isinstance(key, str | int):
            raise InputError('a query needs an "_id", as a string or a whole number', path, line)
        if not isinstance(text, str):
            raise InputError('a query needs its "text", as a string', path, line)
        if texts.setdefault(str(key).strip(), text) != text:
            raise InputError(f"the id {key!r} was already used for another query", path, line)
    return texts


def _check_known(kind: str, labelled: set[str], known: set[str], qrels: Path, other: Path) -> None:
    """Published sets do label a few ids that they lack; a wrong pairing of files lacks them all."""
    missing = labelled - known
    if not missing:
        return
    example = f"such as {one_line(min(missing), 60)!r}"
    if missing == labelled:
        raise InputError(f"none of the labelled {kind}, {example}, is in {other.name}", qrels)
    logger.warning(
        "%s lacks %d of the %d labelled %s, %s.",
        *(other.name, len(missing), len(labelled), kind, example),
    )

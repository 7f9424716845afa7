"""Asks a retriever's children once for each labelled query, and matches the hits to the labels."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import Any, NamedTuple, Protocol

from dat_integrations.core.candidates import Candidates
from dat_integrations.core.dat import DAT
from dat_integrations.core.engine import Engine
from dat_integrations.tuning.measures.scores import Scores
from dat_integrations.tuning.readers.datasets import LabelledQuery
from dat_integrations.tuning.runs.labels import best_label, never_matched
from dat_integrations.tuning.runs.progress import each

_SUSPECT_SHARE = 0.5


class Tunable(Protocol):
    """`DAT` and both retrievers. The retrievers also have `_labels` and `_ask_other`."""

    @property
    def _engine(self) -> Engine: ...

    def _ask_children(self, query: str, /) -> Candidates: ...

    def _hit_id(self, item: Any, /) -> str: ...


class Case(NamedTuple):
    """One labelled query with its candidates."""

    query: LabelledQuery
    candidates: Candidates
    label_of: dict[str, str]
    """The label that names each candidate, for those that have one."""


def check_tunable(retriever: object) -> None:
    if not hasattr(retriever, "_ask_children"):
        raise TypeError(
            f"the retriever must be a DATRetriever or a DAT, not a {type(retriever).__name__}. "
            "Build one around your two children, with policy=Fixed(0.5) if you have no judge."
        )


def gather(
    retriever: Tunable, queries: Sequence[LabelledQuery], concurrency: int, progress: bool
) -> list[Case]:
    """Return one case for each query, or raise if labels and hits never name the same document."""

    def case(query: LabelledQuery) -> Case:
        found = retriever._ask_children(query.text)
        label_of = {}
        for hit_id in found.dense.position | found.sparse.position:
            label = best_label(_candidate_names(retriever, found, hit_id), query.gains)
            if label is not None:
                label_of[hit_id] = label
        return Case(query, found, label_of)

    cases = each(case, queries, concurrency, "Retrieving", progress)
    if not any(case.label_of for case in cases):
        _check_naming(retriever, cases)
    return cases


def names_of(retriever: Tunable, item: Any) -> Iterable[str]:
    """Every name by which a label may refer to a hit."""
    labels = getattr(retriever, "_labels", None)
    return labels(item) if labels else (str(retriever._hit_id(item)), item.text)


def ask_other(retriever: Tunable, other: Any, query: str) -> Sequence[Any]:
    """Run another retriever of the same framework. Beside a `DAT`, a function or another `DAT`."""
    if ask := getattr(retriever, "_ask_other", None):
        return list(ask(other, query))
    if isinstance(other, DAT):
        return other.search(query).hits
    if not callable(other):
        raise TypeError(
            "beside a DAT, baseline must be a function from a query to a list of Hit, not a "
            f"{type(other).__name__}"
        )
    return list(other(query))


def scores_of(cases: Sequence[Case], skipped: int = 0) -> Scores:
    """The cases as columns, for the sweep."""
    unmatched = sum(not case.label_of for case in cases)
    notes = child_failures([case.candidates for case in cases])
    if _SUSPECT_SHARE * len(cases) < unmatched < len(cases):
        notes.append(
            f"For {unmatched:,} of {len(cases):,} queries no label names any candidate. Check that "
            "the labels use the ids that the children return."
        )
    scores = Scores.from_candidates(
        [case.query.id for case in cases],
        [case.candidates for case in cases],
        [case.query.gains for case in cases],
        documents=[case.label_of for case in cases],
        skipped=skipped,
        notes=notes,
    )
    return replace(scores, texts=[case.query.text for case in cases])


def child_failures(candidates: Sequence[Candidates]) -> list[str]:
    """A warning, if `on_child_error="continue"` left some queries with one child."""
    errors = [found.error for found in candidates if found.error]
    if not errors:
        return []
    return [f"{len(errors):,} of {len(candidates):,} queries had one child, because {errors[0]}"]


def _candidate_names(retriever: Tunable, found: Candidates, hit_id: str) -> list[str]:
    """Of both children's copies, since one passage often has another id in each."""
    return [
        name
        for ranking in (found.dense, found.sparse)
        if hit_id in ranking.position
        for name in names_of(retriever, ranking.items[ranking.position[hit_id]])
    ]


def _check_naming(retriever: Tunable, cases: Sequence[Case]) -> None:
    """A label that names another query's hit shows that the naming works and the search missed."""
    labelled = {name for case in cases for name in case.query.gains}
    example: list[str] = []
    for _, found, _ in cases:
        for hit_id in found.dense.position | found.sparse.position:
            names = _candidate_names(retriever, found, hit_id)
            if not labelled.isdisjoint(names):
                return
            example = example or names
    raise never_matched(cases[0].query, example)

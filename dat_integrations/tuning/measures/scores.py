"""Both children's scores for labelled queries, held as columns."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import accumulate
from typing import Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from dat_integrations.core.candidates import Candidates

Floats = NDArray[np.float64]
Ints = NDArray[np.int64]

ABSENT = 2**31 - 1
"""The rank of a document that a child did not return: after every other."""


@dataclass(frozen=True, eq=False)
class Scores:
    """One row per candidate. The rows of query `q` are `starts[q]:starts[q + 1]`, maybe none."""

    names: Sequence[str]
    starts: Ints
    dense: Floats
    """Normalised as the retrievers do it; 0 where the child did not return the document."""
    sparse: Floats
    dense_rank: Ints
    """From 1, or `ABSENT`."""
    sparse_rank: Ints
    gain: Floats
    """Above 0 for a relevant document."""
    relevant: Floats
    """Each query's gains above 0, largest first, with those of documents that no child returned."""
    relevant_starts: Ints
    skipped: int = 0
    """Queries left out because they have no label."""
    notes: tuple[str, ...] = ()
    """What the reader noticed about the input, for the report's warnings."""
    dense_is_distance: bool = False
    document: Ints | None = None
    """Rows with one number are chunks of one labelled document. Only the best ranked one gains."""
    texts: Sequence[str] | None = None
    """What the page shows for each query, where `names` are ids."""

    def __len__(self) -> int:
        return len(self.names)

    @property
    def query(self) -> Ints:
        """The query of each row."""
        return owners(self.starts)

    @property
    def reachable(self) -> NDArray[np.bool_]:
        """For each query, whether any candidate is relevant."""
        return np.bincount(self.query[self.gain > 0], minlength=len(self)) > 0

    @classmethod
    def from_rows(
        cls,
        names: Sequence[str],
        query: ArrayLike,
        dense: ArrayLike,
        sparse: ArrayLike,
        gain: ArrayLike,
        *,
        dense_is_distance: bool = False,
        notes: Sequence[str] = (),
    ) -> Self:
        """Build from raw scores in any order. `query` indexes `names`, and NaN is an empty cell.

        Queries are put in order of name, so that no sum depends on the order of the rows. Equal
        scores share a rank (1, 1, 3). A row with neither score is a label and not a candidate.
        """
        owner = np.asarray(query, dtype=np.int64)
        gains, dense_raw, sparse_raw = (np.asarray(c, np.float64) for c in (gain, dense, sparse))
        labelled = np.flatnonzero(np.bincount(owner[~np.isnan(gains)], minlength=len(names)))
        kept = sorted(labelled.tolist(), key=names.__getitem__)
        renumbered = np.full(len(names), -1)
        renumbered[kept] = np.arange(len(kept))
        owner = renumbered[owner]
        gains = np.where((gains > 0) & (owner >= 0), gains, 0.0)

        rows = np.flatnonzero((owner >= 0) & ~(np.isnan(dense_raw) & np.isnan(sparse_raw)))
        rows = rows[np.argsort(owner[rows], kind="stable")]
        starts = _starts(owner[rows], len(kept))
        sign = -1 if dense_is_distance else 1
        dense_share, dense_rank = _normalised_and_ranked(sign * dense_raw[rows], starts)
        sparse_share, sparse_rank = _normalised_and_ranked(sparse_raw[rows], starts)

        relevant = np.flatnonzero(gains)
        relevant = relevant[np.lexsort((-gains[relevant], owner[relevant]))]
        return cls(
            names=[names[index] for index in kept],
            starts=starts,
            dense=dense_share,
            sparse=sparse_share,
            dense_rank=dense_rank,
            sparse_rank=sparse_rank,
            gain=gains[rows],
            relevant=gains[relevant],
            relevant_starts=_starts(owner[relevant], len(kept)),
            skipped=len(names) - len(kept),
            notes=tuple(notes),
            dense_is_distance=dense_is_distance,
        )

    @classmethod
    def from_candidates(
        cls,
        names: Sequence[str],
        candidates: Sequence[Candidates],
        labels: Sequence[Mapping[str, float]],
        *,
        documents: Sequence[Mapping[str, str]] | None = None,
        skipped: int = 0,
        notes: Sequence[str] = (),
    ) -> Self:
        """Build from children's answers, keeping their order, their scaling and the queries' order.

        `labels` maps hit ids to gains. An id that is no candidate's is a document that both missed.
        Where labels name whole documents, `documents` maps the id of a chunk to its label's name.
        """
        rows: list[tuple[float, int, float, int, float, int]] = []
        starts, relevant = [0], []
        for _, found, gains, label_of in zip(
            names, candidates, labels, documents or [{}] * len(names), strict=True
        ):
            first_row: dict[str, int] = {}
            dense, sparse = found.dense, found.sparse
            for hit_id in dense.position | sparse.position:
                d, s = dense.position.get(hit_id), sparse.position.get(hit_id)
                from_dense = (0.0, ABSENT) if d is None else (dense.normalised[d], d + 1)
                from_sparse = (0.0, ABSENT) if s is None else (sparse.normalised[s], s + 1)
                label = label_of.get(hit_id, hit_id)
                gain, document = gains.get(label, 0.0), first_row.setdefault(label, len(rows))
                rows.append((*from_dense, *from_sparse, max(gain, 0.0), document))
            starts.append(len(rows))
            relevant.append(sorted((gain for gain in gains.values() if gain > 0), reverse=True))
        columns = np.array(rows, dtype=np.float64).reshape(-1, 6).T
        return cls(
            names=list(names),
            starts=np.array(starts),
            dense=columns[0],
            sparse=columns[2],
            dense_rank=columns[1].astype(np.int64),
            sparse_rank=columns[3].astype(np.int64),
            gain=columns[4],
            relevant=np.array([gain for gains in relevant for gain in gains], dtype=np.float64),
            relevant_starts=np.array([0, *accumulate(map(len, relevant))]),
            skipped=skipped,
            notes=tuple(notes),
            document=columns[5].astype(np.int64) if documents else None,
        )


def owners(starts: Ints) -> Ints:
    """For each element of consecutive groups, the number of its group."""
    return np.repeat(np.arange(len(starts) - 1), np.diff(starts))


def blocks(starts: Ints, cells: int = 32_768) -> list[tuple[Ints, int]]:
    """Group the queries that have rows into rectangles: which queries, and how wide.

    Sorting along a rectangle's rows is fast. Grouping by size keeps one huge query from widening
    all the others, and `cells` keeps a rectangle in the processor's cache.
    """
    sizes = np.diff(starts)
    filled = np.flatnonzero(sizes)
    size_class = np.ceil(2 * np.log2(sizes[filled]))
    found = []
    for value in np.unique(size_class):
        queries = filled[size_class == value]
        width = int(sizes[queries].max())
        height = max(1, cells // width)
        found += [(queries[top : top + height], width) for top in range(0, len(queries), height)]
    return found


def block_rows(starts: Ints, queries: Ints, width: int) -> tuple[Ints, NDArray[np.bool_]]:
    """The row behind each cell of a rectangle, and which cells are real and not padding."""
    rows = starts[queries, None] + np.arange(width)
    real = rows < starts[queries + 1, None]
    return np.where(real, rows, 0), real


def _starts(sorted_owner: Ints, count: int) -> Ints:
    return np.searchsorted(sorted_owner, np.arange(count + 1))


def _normalised_and_ranked(raw: Floats, starts: Ints) -> tuple[Floats, Ints]:
    shares, ranks = np.zeros(len(raw)), np.full(len(raw), ABSENT)
    for queries, width in blocks(starts):
        rows, real = block_rows(starts, queries, width)
        values = np.where(real, raw[rows], np.nan)
        order = np.argsort(-values, axis=1)
        rows, values = np.take_along_axis(rows, order, 1), np.take_along_axis(values, order, 1)
        first, last = values[:, :1], np.fmin.reduce(values, axis=1, keepdims=True)
        share = np.divide(values - last, first - last, np.ones_like(values), where=first > last)
        rank = np.tile(np.arange(1, width + 1), (len(queries), 1))
        rank[:, 1:][values[:, 1:] == values[:, :-1]] = 0
        returned = ~np.isnan(values)
        shares[rows[returned]] = share[returned]
        ranks[rows[returned]] = np.maximum.accumulate(rank, axis=1)[returned]
    return shares, ranks

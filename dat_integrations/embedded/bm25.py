"""Keyword search in memory."""

import logging
from collections.abc import Iterable

import bm25s
import numpy as np

from dat_integrations.core.tokenize import tokenize
from dat_integrations.embedded.top import top

# bm25s sets its own logger to DEBUG, which would put its chatter in every application's log.
logging.getLogger("bm25s").setLevel(logging.NOTSET)


class BM25Index:
    """Lucene's variant of BM25 over the terms of `tokenize`."""

    def __init__(self, texts: Iterable[str]) -> None:
        vocabulary: dict[str, int] = {}
        # Numbers that share one object per term, where strings would take ten times the memory.
        documents = [
            [vocabulary.setdefault(term, len(vocabulary)) for term in tokenize(text)]
            for text in texts
        ]
        self._vocabulary = vocabulary
        self._scorer = bm25s.BM25(method="lucene", auto_compile=False)
        if vocabulary:
            self._scorer.index(
                (documents, vocabulary), create_empty_token=False, show_progress=False
            )

    def search(self, query: str, k: int) -> list[tuple[int, float]]:
        """Return positions and scores of the best `k` texts that share a term with the query."""
        terms = [self._vocabulary[term] for term in tokenize(query) if term in self._vocabulary]
        if not terms:
            return []
        scores = self._scorer.get_scores_from_ids(terms)
        matches = np.flatnonzero(scores > 0)
        return [(int(matches[index]), score) for index, score in top(scores[matches], k)]

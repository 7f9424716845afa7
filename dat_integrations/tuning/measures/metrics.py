"""Ranking metrics, as trec_eval defines them. A document is relevant when its gain is above 0."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Self

import numpy as np

from dat_integrations.core.errors import InputError
from dat_integrations.tuning.measures.scores import Floats, Ints, owners
from dat_integrations.tuning.rules import LIMITS

_NAME = re.compile(r"mrr|(mrr|hit|p|recall|ndcg)@([0-9]{1,9})")


@dataclass(frozen=True)
class Metric:
    """A kind of metric and how many places it looks at; `None` means all."""

    kind: str
    cutoff: int | None = None

    @classmethod
    def parse(cls, name: str) -> Self:
        """Read `mrr`, `mrr@K`, `hit@K`, `p@K`, `recall@K` or `ndcg@K`, in any letter case."""
        match = _NAME.fullmatch(name.strip().lower())
        if match is None:
            raise InputError(
                f"{name!r} is not a metric. Use mrr, mrr@K, hit@K, p@K, recall@K or ndcg@K, "
                "with a number for K, such as ndcg@10"
            )
        if match[1] is None:
            return cls("mrr")
        if not 1 <= int(match[2]) <= LIMITS["cutoff"]:
            raise InputError(f"K in {name!r} must be from 1 to {LIMITS['cutoff']:,}")
        return cls(match[1], int(match[2]))

    @property
    def name(self) -> str:
        """The spelling for flags and JSON: `ndcg@10`."""
        return self.kind if self.cutoff is None else f"{self.kind}@{self.cutoff}"

    @property
    def title(self) -> str:
        """The spelling for readers: `nDCG@10`."""
        titles = {"mrr": "MRR", "hit": "Hit", "p": "P", "recall": "Recall", "ndcg": "nDCG"}
        return titles[self.kind] + self.name.removeprefix(self.kind)

    def of(self, ranked: Iterable[float], labels: Iterable[float]) -> float:
        """Score one list from its gains, best first, and the gains of all the query's labels."""
        relevant = np.array(sorted((gain for gain in labels if gain > 0), reverse=True), np.float64)
        gains = np.array([[*(max(gain, 0) for gain in ranked), 0]], np.float64)
        divisor = self.divisors(relevant, np.array([0, len(relevant)]))
        return float(self.totals(gains[:, : self.cutoff])[0] / divisor[0])

    def totals(self, gains: Floats) -> Floats:
        """The numerator for each row of gains, which are best first and end at the cutoff."""
        if self.kind == "ndcg":
            return np.asarray((gains / np.log2(np.arange(gains.shape[1]) + 2)).sum(axis=1))
        found = gains > 0
        if self.kind == "mrr":
            return np.asarray(found.any(axis=1) / (found.argmax(axis=1) + 1))
        counts = found.any(axis=1) if self.kind == "hit" else found.sum(axis=1)
        return np.asarray(counts, dtype=np.float64)

    def divisors(self, relevant: Floats, starts: Ints) -> Floats:
        """The denominator for each query, from its relevant gains, largest first. Never 0."""
        count = len(starts) - 1
        if self.kind == "recall":
            return np.maximum(np.diff(starts), 1.0)
        if self.kind == "ndcg":
            query = owners(starts)
            place = np.arange(len(relevant)) - starts[query]
            discounted = relevant / np.log2(place + 2) * (place < (self.cutoff or len(place)))
            ideal = np.bincount(query, discounted, minlength=count)
            return np.where(ideal > 0, ideal, 1.0)
        return np.full(count, self.cutoff if self.kind == "p" else 1, dtype=np.float64)

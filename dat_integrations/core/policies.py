"""Policies: which passages to have graded, and how to rank once they are."""

from abc import ABC, abstractmethod
from collections.abc import Generator
from dataclasses import dataclass
from typing import ClassVar, Literal, NamedTuple

from dat_integrations.core.alpha import dynamic_alpha
from dat_integrations.core.blend import Ranked, blend, promoted, reciprocal_rank_fusion
from dat_integrations.core.candidates import Candidates
from dat_integrations.core.checks import check_number

Reason = Literal[
    "judged",
    "agreed",
    "dense_only",
    "sparse_only",
    "empty",
    "judge_failed",
    "child_failed",
    "unjudged",
]


class Outcome(NamedTuple):
    """What a policy concluded."""

    alpha: float
    reason: Reason
    ranked: Ranked
    notes: tuple[str, ...] = ()


Plan = Generator[list[str], list[float] | None, Outcome]
"""Yields the ids to grade in one call, and receives their grades, or `None` if the call failed."""


def blended(candidates: Candidates, alpha: float, reason: Reason) -> Outcome:
    """The outcome of blending at one alpha."""
    return Outcome(alpha, reason, blend(candidates, alpha))


class Policy(ABC):
    """Written once as a generator, so that the sync and the async engine run the same code."""

    needs_judge: ClassVar[bool] = True

    @abstractmethod
    def plan(self, candidates: Candidates, prior_alpha: float) -> Plan:
        """Decide one query for which both children have hits."""


@dataclass(frozen=True)
class TopOne(Policy):
    """The paper's method: grade each child's top document, and set alpha from the two grades."""

    def plan(self, candidates: Candidates, prior_alpha: float) -> Plan:
        dense_top, sparse_top = candidates.dense.ids[0], candidates.sparse.ids[0]
        if dense_top == sparse_top:
            return blended(candidates, prior_alpha, "agreed")
        grades = yield [dense_top, sparse_top]
        if grades is None:
            return blended(candidates, prior_alpha, "judge_failed")
        return blended(candidates, dynamic_alpha(grades[0], grades[1], prior_alpha), "judged")


@dataclass(frozen=True)
class Fixed(Policy):
    """One alpha for every query, and no judge."""

    alpha: float
    needs_judge: ClassVar[bool] = False

    def __post_init__(self) -> None:
        check_number("alpha", self.alpha, 0, 1)

    def plan(self, candidates: Candidates, prior_alpha: float) -> Plan:
        yield from ()
        return blended(candidates, float(self.alpha), "unjudged")


@dataclass(frozen=True)
class RRF(Policy):
    """Reciprocal rank fusion: each child adds `1 / (k + rank)`. No judge; alpha reads 0.5."""

    k: float = 60
    needs_judge: ClassVar[bool] = False

    def __post_init__(self) -> None:
        check_number("k", self.k, 0)

    def plan(self, candidates: Candidates, prior_alpha: float) -> Plan:
        yield from ()
        return Outcome(0.5, "unjudged", reciprocal_rank_fusion(candidates, self.k))


@dataclass(frozen=True)
class Rerank(Policy):
    """A plain reranker over the even blend's first hits: what `dat eval` compares the others to."""

    depth: int = 10

    def plan(self, candidates: Candidates, prior_alpha: float) -> Plan:
        ranked = blend(candidates, 0.5)
        ids = [hit_id for hit_id, _ in ranked[: self.depth]]
        grades = yield ids
        if grades is None:
            return Outcome(0.5, "judge_failed", ranked)
        ids.sort(key=dict(zip(ids, grades, strict=True)).__getitem__, reverse=True)
        return Outcome(0.5, "judged", promoted(ids, ranked))

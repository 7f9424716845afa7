"""Dynamic alpha tuning over two plain functions."""

import copy
import inspect
from collections.abc import Awaitable, Callable, Iterable
from functools import partial
from typing import Self

from dat_integrations.core.candidates import Candidates
from dat_integrations.core.checks import check_query
from dat_integrations.core.decision import Decision
from dat_integrations.core.engine import Engine, OnError
from dat_integrations.core.hit import Hit
from dat_integrations.core.judge import Judge
from dat_integrations.core.policies import Policy, TopOne
from dat_integrations.core.ranking import Ranking
from dat_integrations.core.threads import child_pool

Child = Callable[[str], Iterable[Hit] | Awaitable[Iterable[Hit]]]


class DAT:
    """A hybrid search that weighs its two children anew for each query.

    Args:
        dense: A function from a query to hits, best first. `asearch` also takes an async one.
        sparse: The same, for keyword search.
        judge: Grades passages. `Fixed` and `RRF` need none.
        policy: What to have graded, and how to rank.
        prior_alpha: The dense share when the judge is not asked, sees no difference or fails.
        judge_timeout: Seconds for all of one query's judging.
        on_judge_error: `"continue"` ranks at `prior_alpha`.
        on_child_error: `"continue"` keeps the other child's ranking.
    """

    def __init__(
        self,
        *,
        dense: Child,
        sparse: Child,
        judge: Judge | None = None,
        policy: Policy = TopOne(),
        prior_alpha: float = 0.5,
        judge_timeout: float = 10,
        on_judge_error: OnError = "continue",
        on_child_error: OnError = "raise",
    ) -> None:
        self._dense = _checked("dense", dense)
        self._sparse = _checked("sparse", sparse)
        self._engine = Engine(
            judge,
            policy=policy,
            prior_alpha=prior_alpha,
            judge_timeout=judge_timeout,
            on_judge_error=on_judge_error,
            on_child_error=on_child_error,
        )

    def search(self, query: str) -> Decision:
        """Rank the documents for a query."""
        check_query(query)
        dense, sparse = partial(_ask, self._dense, query), partial(_ask, self._sparse, query)
        return self._engine.search(query, dense, sparse)

    async def asearch(self, query: str) -> Decision:
        """Rank the documents for a query. Children that are not async run on threads."""
        check_query(query)
        dense, sparse = partial(_aask, self._dense, query), partial(_aask, self._sparse, query)
        return await self._engine.asearch(query, dense, sparse)

    def with_children(self, *, dense: Child | None = None, sparse: Child | None = None) -> Self:
        """Return a cheap copy with other children, sharing the judge and its failure state."""
        other = copy.copy(self)
        other._dense = self._dense if dense is None else _checked("dense", dense)
        other._sparse = self._sparse if sparse is None else _checked("sparse", sparse)
        return other

    def _ask_children(self, query: str) -> Candidates:
        dense, sparse = partial(_ask, self._dense, query), partial(_ask, self._sparse, query)
        return self._engine.children.ask(dense, sparse)

    def _hit_id(self, item: Hit) -> str:
        return item.id


def _checked(name: str, child: Child) -> Child:
    if not callable(child):
        raise TypeError(
            f"{name} must be a function from a query to a list of Hit, not a "
            f"{type(child).__name__}. For a framework's retrievers use its DATRetriever."
        )
    return child


def _ask(child: Child, query: str) -> Ranking:
    answer = child(query)
    if isinstance(answer, Awaitable):
        if inspect.iscoroutine(answer):
            answer.close()
        raise TypeError("a child is async: use `await dat.asearch(query)`")
    return _ranking(answer)


async def _aask(child: Child, query: str) -> Ranking:
    def call() -> Ranking | Awaitable[Iterable[Hit]]:
        answer = child(query)
        return answer if isinstance(answer, Awaitable) else _ranking(answer)

    answer = call() if inspect.iscoroutinefunction(child) else await child_pool.arun(call)
    return answer if isinstance(answer, Ranking) else _ranking(await answer)


def _ranking(answer: Iterable[Hit]) -> Ranking:
    if not isinstance(answer, Iterable):
        raise TypeError(f"a child must return a list of Hit, not a {type(answer).__name__}")
    hits = list(answer)
    try:
        return Ranking([hit.id for hit in hits], [hit.score for hit in hits], hits)
    except AttributeError as error:
        raise TypeError(f"a child must return a list of Hit(id, text, score): {error}") from None

"""From a LangChain child's bare documents to a ranking with scores."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from functools import partial
from operator import attrgetter
from typing import Any

from langchain_core.documents import Document
from langchain_core.runnables import Runnable, RunnableConfig

from dat_integrations.core.identity import Identity
from dat_integrations.core.ranking import BY_RANK, Ranking
from dat_integrations.core.threads import child_pool, scan_pool
from dat_integrations.langchain.lineage import is_async
from dat_integrations.langchain.probe import Probe, only_computes, probe

Score = str | Callable[[Document], float | None]

_SCORE_KEYS = ("score", "relevance_score", "dat_score")
_text = attrgetter("page_content")


class Child:
    """One side of a retriever: the user's runnable, and how to read what it returns."""

    def __init__(
        self,
        side: str,
        runnable: Runnable[Any, Any],
        score: Score | None,
        identity: Identity[Document],
        judge_text: Callable[[Document], str] | None,
    ) -> None:
        if not isinstance(runnable, Runnable):
            hint = (
                "Call its as_retriever()."
                if hasattr(runnable, "as_retriever")
                else "Wrap a function in RunnableLambda."
            )
            raise TypeError(
                f"{side} must be a retriever or another Runnable from a query to documents, "
                f"not a {type(runnable).__name__}. {hint}"
            )
        if not (score is None or isinstance(score, str) or callable(score)):
            raise TypeError(f"{side}_score must be a metadata key or a function, not {score!r}")
        self._side = side
        self._runnable = runnable
        self._score = score
        self._identity = identity
        self._judge_text = judge_text

    def ask(self, query: str, config: RunnableConfig, depth: int | None) -> Ranking:
        """Invoke the child."""
        return self._invoke(probe(self._runnable, config, {}, depth), query)

    async def aask(self, query: str, config: RunnableConfig, depth: int | None) -> Ranking:
        """Await the child, on a thread if it has no async form of its own."""
        call = probe(self._runnable, config, {}, depth)
        if not is_async(call.child):
            pool = scan_pool if only_computes(call) else child_pool
            return await pool.arun(partial(self._invoke, call, query))
        return self._ranking(call, await call.runnable.ainvoke(query, call.config, **call.kwargs))

    def _invoke(self, call: Probe, query: str) -> Ranking:
        return self._ranking(call, call.runnable.invoke(query, call.config, **call.kwargs))

    def _ranking(self, call: Probe, answer: Any) -> Ranking:
        documents = as_documents(answer, f"the {self._side} child")
        if call.tap is not None:
            documents = call.tap.without_padding(documents)
        ids = self._identity.ids(documents, list(map(_text, documents)))
        ranked = partial(Ranking, ids, items=documents, text=_text, passage=self._judge_text)
        for scoring, scores in self._scores(call, documents):
            ranking = ranked(scores, scoring=scoring)
            if ranking.scoring != BY_RANK or self._score is not None:
                return ranking
        return ranked(None)

    def _scores(self, call: Probe, documents: list[Document]) -> Iterator[tuple[str, list[Any]]]:
        """Offer scores from each source in turn, until some follow the child's order."""
        if callable(self._score):
            yield f"{self._side}_score", list(map(self._score, documents))
        elif self._score is not None:
            yield _from_metadata(self._score, documents)
        if call.tap is not None:
            yield call.scoring, call.tap.scores_of(documents)
        for key in _SCORE_KEYS:
            if documents and key in documents[0].metadata:
                yield _from_metadata(key, documents)


def as_documents(answer: Any, source: str) -> list[Document]:
    """Check a retriever's answer. A string counts as a document, as in `EnsembleRetriever`."""
    wanted = f"{source} must return a list of Document"
    if type(answer) is not list:
        if not isinstance(answer, Iterable) or isinstance(answer, str | Mapping | Document):
            raise TypeError(f"{wanted}, not a {type(answer).__name__}")
        answer = list(answer)
    others = set(map(type, answer)) - {Document}
    for kind in others:
        if not issubclass(kind, Document | str):
            raise TypeError(f"{wanted}, not of {kind.__name__}")
    if others:
        return [Document(item) if isinstance(item, str) else item for item in answer]
    return list(answer)


def _from_metadata(key: str, documents: list[Document]) -> tuple[str, list[Any]]:
    return f"metadata[{key!r}]", [document.metadata.get(key) for document in documents]

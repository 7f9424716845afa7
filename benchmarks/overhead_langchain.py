"""What the LangChain retriever itself costs, as ratios measured in one run."""

import asyncio
import time
from typing import Any

from langchain_classic.retrievers import EnsembleRetriever
from langchain_core.documents import Document
from langchain_core.retrievers import BaseRetriever

from benchmarks.timing import Calls, Case, InstantJudge, hit_lists, report, rounds_asked
from dat_integrations.langchain import DATRetriever


class SyncOnly(BaseRetriever):
    """Gives the same hits after `delay` seconds. Like BM25, it has no async path of its own."""

    hits: list[Document]
    delay: float

    def _get_relevant_documents(self, query: str, *, run_manager: Any) -> list[Document]:
        if self.delay:
            time.sleep(self.delay)
        return self.hits


class Canned(SyncOnly):
    """The same, with an async path."""

    async def _aget_relevant_documents(self, query: str, *, run_manager: Any) -> list[Document]:
        if self.delay:
            await asyncio.sleep(self.delay)
        return self.hits


def children(
    count: int, kind: type[SyncOnly] = Canned, *, agree: bool = False, delay: float = 0.0
) -> list[BaseRetriever]:
    return [
        kind(hits=[Document(text, metadata={"score": score}) for text, score in hits], delay=delay)
        for hits in hit_lists(count, agree=agree)
    ]


def calls(retriever: BaseRetriever) -> Calls:
    return Calls(retriever.invoke, retriever.ainvoke)


def hybrid(pair: list[BaseRetriever], reason: str = "judged") -> Calls:
    retriever = DATRetriever(dense=pair[0], sparse=pair[1], judge=InstantJudge(), k=10)
    decision = retriever.explain("query")
    if decision.reason != reason or "from rank" in str(decision):
        raise SystemExit(f"not the path that is to be measured:\n{decision}")
    return calls(retriever)


def beside_ensemble(work: str, kind: type[SyncOnly]) -> Case:
    pair = children(100, kind)
    ensemble = calls(EnsembleRetriever(retrievers=[*pair], weights=[0.5, 0.5]))
    return Case(work, "EnsembleRetriever", hybrid(pair), ensemble, 50, (1.6, 1.5))


def main() -> None:
    rounds = rounds_asked(__doc__)
    slow = children(20, agree=True, delay=0.05)
    agreeing, one = hybrid(slow, "agreed"), calls(slow[0])
    deep, shallow = hybrid(children(10_000)), hybrid(children(1_000))
    cases = [
        beside_ensemble("100 instant hits a child", Canned),
        beside_ensemble("the same, sync-only children", SyncOnly),
        Case("two 50 ms children, tops agreeing", "one child", agreeing, one, 1, (1.1, 1.1)),
        Case("10,000 hits a child", "1,000 hits", deep, shallow, 3, (13, 13)),
    ]
    print(report(cases, rounds))


if __name__ == "__main__":
    main()

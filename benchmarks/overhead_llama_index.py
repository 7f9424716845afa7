"""What the LlamaIndex retriever itself costs, as ratios measured in one run."""

import asyncio
import time

from llama_index.core.llms import MockLLM
from llama_index.core.retrievers import BaseRetriever, QueryFusionRetriever
from llama_index.core.retrievers.fusion_retriever import FUSION_MODES
from llama_index.core.schema import NodeWithScore, QueryBundle, TextNode

from benchmarks.timing import Calls, Case, InstantJudge, hit_lists, report, rounds_asked
from dat_integrations.llama_index import DATRetriever


class SyncOnly(BaseRetriever):
    """Gives the same hits after `delay` seconds. Like BM25, it has no async path of its own."""

    def __init__(self, hits: list[tuple[str, float]], delay: float) -> None:
        super().__init__()
        self._hits = [NodeWithScore(node=TextNode(text=text), score=score) for text, score in hits]
        self._delay = delay

    def _retrieve(self, query_bundle: QueryBundle) -> list[NodeWithScore]:
        if self._delay:
            time.sleep(self._delay)
        return self._hits


class Canned(SyncOnly):
    """The same, with an async path."""

    async def _aretrieve(self, query_bundle: QueryBundle) -> list[NodeWithScore]:
        if self._delay:
            await asyncio.sleep(self._delay)
        return self._hits


def children(
    count: int, kind: type[SyncOnly] = Canned, *, agree: bool = False, delay: float = 0.0
) -> list[BaseRetriever]:
    return [kind(hits, delay) for hits in hit_lists(count, agree=agree)]


def calls(retriever: BaseRetriever) -> Calls:
    return Calls(retriever.retrieve, retriever.aretrieve)


def hybrid(pair: list[BaseRetriever], reason: str = "judged") -> Calls:
    retriever = DATRetriever(
        dense=pair[0], sparse=pair[1], judge=InstantJudge(), similarity_top_k=10
    )
    if (decision := retriever.explain("query")).reason != reason:
        raise SystemExit(f"not the path that is to be measured:\n{decision}")
    return calls(retriever)


def beside_fusion(work: str, kind: type[SyncOnly], *, use_async: bool = True) -> Case:
    # A pair each, since QueryFusionRetriever overwrites its children's scores.
    ours, pair = children(100, kind), children(100, kind)
    mode = FUSION_MODES.RELATIVE_SCORE
    fusion = QueryFusionRetriever(
        pair, MockLLM(), mode=mode, similarity_top_k=10, num_queries=1, use_async=use_async
    )
    beside = "QueryFusionRetriever" + ("" if use_async else ", use_async=False")
    return Case(work, beside, hybrid(ours), calls(fusion), 20, (1.0, 1.0))


def main() -> None:
    rounds = rounds_asked(__doc__)
    slow = children(20, agree=True, delay=0.05)
    deep, shallow = hybrid(children(10_000)), hybrid(children(1_000))
    agreeing = hybrid(slow, "agreed")
    cases = [
        beside_fusion("100 instant hits a child", Canned),
        # The hardest case: fusion calls these in turn, and blocks the loop where DAT uses threads.
        beside_fusion("the same, sync-only children", SyncOnly, use_async=False),
        Case(
            "two 50 ms children, tops agreeing",
            "one child",
            agreeing,
            calls(slow[0]),
            1,
            (1.1, 1.1),
        ),
        Case("10,000 hits a child", "1,000 hits", deep, shallow, 3, (13, 13)),
    ]
    print(report(cases, rounds))


if __name__ == "__main__":
    main()

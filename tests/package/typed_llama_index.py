"""A user's program. Each `type: ignore` marks a mistake that mypy must go on catching."""

from collections.abc import Sequence
from typing import assert_type

from llama_index.core import Settings, VectorStoreIndex
from llama_index.core.query_engine import RetrieverQueryEngine
from llama_index.core.retrievers import BaseRetriever
from llama_index.core.schema import NodeWithScore

from dat_integrations import Decision
from dat_integrations.judges import CachedJudge
from dat_integrations.llama_index import DATRetriever, DecisionEvent, as_judge
from dat_integrations.policies import Cascade, Fixed


class OwnJudge:
    def grade(self, query: str, passages: Sequence[str]) -> list[float]:
        return [0.0 for _ in passages]


async def use(index: VectorStoreIndex, bm25: BaseRetriever, event: DecisionEvent) -> None:
    retriever = DATRetriever(
        dense=index.as_retriever(),
        sparse=bm25,
        judge=Settings.llm,
        id_key=lambda node: node.node_id,
        judge_text=lambda node: node.get_content(),
    )
    RetrieverQueryEngine.from_args(retriever)
    assert_type(retriever.retrieve("q"), list[NodeWithScore])
    assert_type(retriever.explain("q"), Decision)
    assert_type(await retriever.aexplain("q"), Decision)
    assert_type(retriever.with_children(sparse=bm25), DATRetriever)
    assert_type(event.decision, Decision)
    retriever.policy = Fixed(0.4)
    retriever.judge = OwnJudge()
    retriever.child_k = None
    DATRetriever.from_index(index, judge=CachedJudge(as_judge(Settings.llm)), policy=Cascade())
    DATRetriever.from_index(index, on_child_error="ignore")  # type: ignore[arg-type]
    DATRetriever.from_index(index, filters=None)  # type: ignore[call-arg]
    DATRetriever(dense=index, sparse=bm25)  # type: ignore[arg-type]

"""The LlamaIndex retriever: nodes in, the core's decision, nodes out."""

import copy
from collections.abc import Callable, Iterable
from functools import partial
from operator import attrgetter
from typing import Any, Never, Self, TypedDict, Unpack

from llama_index.core import VectorStoreIndex
from llama_index.core.base.llms.base import BaseLLM
from llama_index.core.callbacks import CallbackManager
from llama_index.core.retrievers import BaseRetriever
from llama_index.core.schema import (
    BaseNode,
    IndexNode,
    MetadataMode,
    NodeWithScore,
    QueryBundle,
    TextNode,
)

from dat_integrations.core.candidates import Candidates
from dat_integrations.core.checks import check_count, half_filtered, refuse_arguments
from dat_integrations.core.decision import Decision
from dat_integrations.core.engine import Engine, OnError
from dat_integrations.core.identity import Identity
from dat_integrations.core.judge import Judge
from dat_integrations.core.policies import Policy, TopOne
from dat_integrations.core.ranking import Ranking
from dat_integrations.llama_index.bm25 import EmbeddedBM25Retriever
from dat_integrations.llama_index.children import aask, ask, check_child, is_filtered, is_narrowed
from dat_integrations.llama_index.instrumentation import (
    DATJudge,
    DecisionEvent,
    dispatcher,
    forget_events,
    without_a_span,
)
from dat_integrations.llama_index.judge import as_judge

_ENGINE_OPTIONS = (
    "judge",
    "policy",
    "prior_alpha",
    "judge_timeout",
    "on_judge_error",
    "on_child_error",
)
_JUDGE_SPANS = DATJudge()


class _Options(TypedDict, total=False):
    similarity_top_k: int
    policy: Policy
    prior_alpha: float
    judge_timeout: float
    on_judge_error: OnError
    on_child_error: OnError
    child_k: int | None
    id_key: str | Callable[[BaseNode], object] | None
    judge_text: Callable[[BaseNode], str] | None
    callback_manager: CallbackManager | None
    object_map: dict[str, Any] | None
    objects: list[IndexNode] | None
    verbose: bool


class DATRetriever(BaseRetriever):
    """A hybrid retriever that weighs its two children anew for each query.

    Each argument up to `judge_text` is also an attribute, and assigning one takes effect.

    Args:
        dense: The retriever that searches by meaning, such as `index.as_retriever()`.
        sparse: The retriever that searches by keyword, such as a `BM25Retriever`.
        judge: An LLM or any `Judge`. `Fixed` and `RRF` need none.
        similarity_top_k: How many nodes to return.
        policy: What to have graded, and how to rank.
        prior_alpha: The dense share when the judge is not asked, sees no difference or fails.
        judge_timeout: Seconds for all of one query's judging.
        on_judge_error: `"continue"` ranks at `prior_alpha`.
        on_child_error: `"continue"` keeps the other child's ranking.
        child_k: Hits to ask of a child that is set to fewer. `None` leaves children alone.
        id_key: A metadata key or a function of a node that identifies it, in place of its text.
        judge_text: A function from a node to what the judge sees, in place of its text.
    """

    def __init__(
        self,
        *,
        dense: BaseRetriever,
        sparse: BaseRetriever,
        judge: BaseLLM | Judge | None = None,
        similarity_top_k: int = 4,
        policy: Policy = TopOne(),
        prior_alpha: float = 0.5,
        judge_timeout: float = 10,
        on_judge_error: OnError = "continue",
        on_child_error: OnError = "raise",
        child_k: int | None = 20,
        id_key: str | Callable[[BaseNode], object] | None = None,
        judge_text: Callable[[BaseNode], str] | None = None,
        callback_manager: CallbackManager | None = None,
        object_map: dict[str, Any] | None = None,
        objects: list[IndexNode] | None = None,
        verbose: bool = False,
    ) -> None:
        super().__init__(callback_manager, object_map, objects, verbose)
        self.dense = dense
        self.sparse = sparse
        self.similarity_top_k = similarity_top_k
        self.child_k = child_k
        self.id_key = id_key
        self.judge_text = judge_text
        self.policy = policy
        self.prior_alpha = prior_alpha
        self.judge_timeout = judge_timeout
        self.on_judge_error = on_judge_error
        self.on_child_error = on_child_error
        self.judge = judge  # Last, since assigning it builds the engine.

    def __setattr__(self, name: str, value: Any) -> None:
        """Check an option, and rebuild what depends on it. A refused value changes nothing."""
        if name in ("dense", "sparse"):
            check_child(name, value)
        elif name == "similarity_top_k" or (name == "child_k" and value is not None):
            check_count(name, value)
        elif name == "judge_text" and not (value is None or callable(value)):
            raise TypeError(f"judge_text must be a function from a node to text, not {value!r}")
        elif name == "id_key":
            self._identity: Identity[BaseNode] = Identity(
                value, metadata=attrgetter("metadata"), own_id=attrgetter("node_id")
            )
        elif name == "judge" or (name in _ENGINE_OPTIONS and "_engine" in vars(self)):
            if name == "judge" and isinstance(value, BaseLLM):
                value = as_judge(value)
            options = {**vars(self), name: value}
            engine = Engine(**{option: options[option] for option in _ENGINE_OPTIONS})
            engine.share_state(options.get("_engine", engine))
            self._engine = engine
        super().__setattr__(name, value)

    @classmethod
    def from_index(
        cls,
        index: VectorStoreIndex,
        judge: BaseLLM | Judge | None = None,
        *,
        nodes: Iterable[BaseNode] | None = None,
        **options: Unpack[_Options],
    ) -> Self:
        """Pair an index's own vectors with a BM25 of its nodes, as they are now.

        Pass all of the index's `nodes` if its store keeps the text, so that it has no docstore.
        """
        if not isinstance(index, VectorStoreIndex):
            raise TypeError(f"index must be a VectorStoreIndex, not a {type(index).__name__}")
        if cls.__init__ is DATRetriever.__init__ and (unknown := options.keys() - _OPTION_NAMES):
            raise TypeError(
                f"from_index has no option {min(unknown)!r}. A filter or a search mode belongs on "
                "the children: pass both to DATRetriever, or to with_children."
            )
        k = options.get("similarity_top_k", 4)
        dense = index.as_retriever(similarity_top_k=k)
        options.setdefault("callback_manager", dense.callback_manager)
        # BM25 is built last, so that a wrong option fails before that work.
        retriever = cls(dense=dense, sparse=dense, judge=judge, **options)
        retriever.sparse = EmbeddedBM25Retriever(index, nodes, k)
        return retriever

    def with_children(
        self, *, dense: BaseRetriever | None = None, sparse: BaseRetriever | None = None
    ) -> Self:
        """Return a cheap copy with other children, sharing the judge and its failure state."""
        other = copy.copy(self)
        other.dense = self.dense if dense is None else dense
        other.sparse = self.sparse if sparse is None else sparse
        keeps_one = isinstance(self.sparse, EmbeddedBM25Retriever) and None in (dense, sparse)
        filtered = is_filtered(other.dense) or is_filtered(other.sparse) or is_narrowed(dense)
        if keeps_one and filtered:
            raise half_filtered("from_index")
        return other

    @without_a_span
    def retrieve(
        self, str_or_query_bundle: str | QueryBundle, **unknown: Never
    ) -> list[NodeWithScore]:
        """Return the best nodes for a query. A filter belongs on the children."""
        refuse_arguments(unknown)
        return super().retrieve(str_or_query_bundle)

    @without_a_span
    async def aretrieve(
        self, str_or_query_bundle: str | QueryBundle, **unknown: Never
    ) -> list[NodeWithScore]:
        """The async form of `retrieve`."""
        refuse_arguments(unknown)
        return await super().aretrieve(str_or_query_bundle)

    @dispatcher.span
    def explain(self, query: str | QueryBundle) -> Decision:
        """Run a query, and return how it was ranked and why."""
        return self._decide(_bundle(query))

    @dispatcher.span
    async def aexplain(self, query: str | QueryBundle) -> Decision:
        """Run a query, and return how it was ranked and why."""
        return await self._adecide(_bundle(query))

    def _retrieve(self, query_bundle: QueryBundle) -> list[NodeWithScore]:
        return self._best(self._decide(query_bundle))

    async def _aretrieve(self, query_bundle: QueryBundle) -> list[NodeWithScore]:
        return self._best(await self._adecide(query_bundle))

    def _decide(self, query: QueryBundle) -> Decision:
        dense, sparse = (partial(self._ask, child, query) for child in (self.dense, self.sparse))
        return self._announced(self._engine.search(query.query_str, dense, sparse, _JUDGE_SPANS))

    async def _adecide(self, query: QueryBundle) -> Decision:
        dense, sparse = (partial(self._aask, child, query) for child in (self.dense, self.sparse))
        decision = await self._engine.asearch(query.query_str, dense, sparse, _JUDGE_SPANS)
        return self._announced(decision)

    def _announced(self, decision: Decision) -> Decision:
        dispatcher.event(DecisionEvent(decision=decision))
        forget_events(self)
        if self._verbose:
            print(decision)
        return decision

    @property
    def _depth(self) -> int | None:
        return self.child_k and max(self.child_k, self.similarity_top_k)

    def _ask(self, child: BaseRetriever, query: QueryBundle) -> Ranking:
        return self._ranking(ask(child, query, self._depth))

    async def _aask(self, child: BaseRetriever, query: QueryBundle) -> Ranking:
        return self._ranking(await aask(child, query, self._depth))

    def _ranking(self, hits: list[NodeWithScore]) -> Ranking:
        nodes = [hit.node for hit in hits]
        ids = self._identity.ids(nodes, list(map(_text, nodes)))
        return Ranking(ids, [hit.score for hit in hits], nodes, text=_text, passage=self.judge_text)

    def _best(self, decision: Decision) -> list[NodeWithScore]:
        # The base class drops repeated node ids afterwards, which would leave too few nodes.
        best: dict[str, NodeWithScore] = {}
        for hit_id, score in decision._ranked:
            node = decision._candidates.item(hit_id)
            if node.id_ not in best:
                best[node.id_] = NodeWithScore(node=node, score=score)
                if len(best) == self.similarity_top_k:
                    break
        return list(best.values())

    # What the tuner needs of a retriever.

    def _ask_children(self, query: str) -> Candidates:
        bundle = _bundle(query)
        dense, sparse = (partial(self._ask, child, bundle) for child in (self.dense, self.sparse))
        return self._engine.children.ask(dense, sparse)

    def _ask_other(self, retriever: BaseRetriever, query: str) -> list[NodeWithScore]:
        check_child("a retriever to compare with", retriever)
        return retriever.retrieve(query)

    def _hit_id(self, item: BaseNode | NodeWithScore) -> str:
        node = _node(item)
        return self._identity.ids([node], [_text(node)])[0]

    def _labels(self, item: BaseNode | NodeWithScore) -> list[str]:
        node = _node(item)
        names = (node.node_id, node.ref_doc_id, self._hit_id(node), _text(node))
        return [name for name in dict.fromkeys(names) if name]


_OPTION_NAMES = frozenset(_Options.__annotations__)


def _bundle(query: str | QueryBundle) -> QueryBundle:
    if not isinstance(query, str | QueryBundle):
        raise TypeError(f"the query must be a str or a QueryBundle, not a {type(query).__name__}")
    return QueryBundle(query) if isinstance(query, str) else query


def _node(item: BaseNode | NodeWithScore) -> BaseNode:
    return item.node if isinstance(item, NodeWithScore) else item


def _text(node: BaseNode) -> str:
    # The same as get_content for a plain node, at a tenth of the cost.
    return node.text if type(node) is TextNode else node.get_content(MetadataMode.NONE)

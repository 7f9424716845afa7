"""The LangChain retriever."""

import copy
from collections.abc import Callable, Iterable, Mapping
from functools import partial
from typing import Any, Self

from langchain_core.callbacks import (
    AsyncCallbackManagerForChainRun,
    AsyncCallbackManagerForRetrieverRun,
    CallbackManagerForChainRun,
    CallbackManagerForRetrieverRun,
)
from langchain_core.documents import Document
from langchain_core.embeddings import Embeddings
from langchain_core.retrievers import BaseRetriever
from langchain_core.runnables import Runnable, RunnableConfig, RunnableSerializable, ensure_config
from langchain_core.runnables.utils import (
    AnyConfigurableField,
    ConfigurableFieldSpec,
    get_unique_config_specs,
)
from pydantic import ConfigDict, Field, PrivateAttr, SkipValidation

from dat_integrations.core.candidates import Candidates
from dat_integrations.core.checks import check_count, check_query, refuse_arguments
from dat_integrations.core.decision import Decision
from dat_integrations.core.engine import Engine, OnError
from dat_integrations.core.judge import Judge
from dat_integrations.core.policies import Policy, TopOne
from dat_integrations.core.threads import child_pool
from dat_integrations.langchain.child import Score, as_documents
from dat_integrations.langchain.configurable import BoundDATRetriever, ConfigurableDATRetriever
from dat_integrations.langchain.embedded import embedded_children, refuse_half_a_filter
from dat_integrations.langchain.lineage import async_skips_override
from dat_integrations.langchain.parts import Parts
from dat_integrations.langchain.results import results
from dat_integrations.langchain.tracing import inherited

_CHILD_K = 20


class DATRetriever(BaseRetriever):
    """A hybrid retriever that weighs its two children anew for each query.

    Example:
        ```python
        retriever = DATRetriever(dense=store.as_retriever(), sparse=bm25, judge=chat_model)
        retriever.invoke("What does ERR-4021 mean?")
        ```
    """

    # Errors hide their input because a judge's repr may hold its key.
    model_config = ConfigDict(extra="forbid", hide_input_in_errors=True)

    # `Parts` checks the options, in the same words as `DAT` and without pydantic's coercions.
    dense: SkipValidation[Runnable[str, Any]]
    """The vector child: a retriever, or any `Runnable` from a query to documents, best first."""
    sparse: SkipValidation[Runnable[str, Any]]
    """The keyword child."""
    judge: SkipValidation[Judge | Runnable[Any, Any] | None] = Field(default=None, repr=False)
    """A chat model or any `Judge`. `Fixed` and `RRF` need none."""
    k: SkipValidation[int] = 4
    """How many documents to return. A call may pass its own."""
    policy: SkipValidation[Policy] = TopOne()
    """What to have graded, and how to rank."""
    prior_alpha: SkipValidation[float] = 0.5
    """The dense share when the judge is not asked, sees no difference or fails."""
    judge_timeout: SkipValidation[float] = 10
    """Seconds for all of one query's judging."""
    on_judge_error: SkipValidation[OnError] = "continue"
    """`"continue"` ranks at `prior_alpha`."""
    on_child_error: SkipValidation[OnError] = "raise"
    """`"continue"` keeps the other child's ranking."""
    child_k: SkipValidation[int | None] = _CHILD_K
    """Ask each child for at least this many hits, where that is safe. `None` leaves them alone."""
    id_key: SkipValidation[str | Callable[[Document], object] | None] = None
    """What identifies a document in both children: a metadata key or a function. Else its text."""
    judge_text: SkipValidation[Callable[[Document], str] | None] = None
    """What the judge sees of a document. Else its text."""
    dense_score: SkipValidation[Score | None] = None
    """Where the dense child's scores are, if they are not found: a metadata key or a function."""
    sparse_score: SkipValidation[Score | None] = None
    """The same for the sparse child."""
    annotate: SkipValidation[bool] = True
    """Add `dat_score`, `dat_alpha`, `dat_reason` and `dat_grade` to the results' metadata."""

    _parts: Parts = PrivateAttr()

    @classmethod
    def from_documents(
        cls,
        documents: Iterable[Document],
        embeddings: Embeddings,
        *,
        judge: Judge | Runnable[Any, Any] | None = None,
        **options: Any,
    ) -> Self:
        """Index documents in memory, with BM25 and with vectors. Options are the constructor's."""
        # Empty children first, so that a wrong option fails before anything is embedded.
        dense, sparse = embedded_children([], embeddings, _CHILD_K)
        empty = cls(dense=dense, sparse=sparse, judge=judge, **options)
        depth = max(empty.child_k or _CHILD_K, empty.k)
        dense, sparse = embedded_children(documents, embeddings, depth)
        return empty.with_children(dense=dense, sparse=sparse)

    def with_children(
        self, *, dense: Runnable[str, Any] | None = None, sparse: Runnable[str, Any] | None = None
    ) -> Self:
        """Return a cheap copy with other children, sharing the judge and its failure state."""
        given = {"dense": dense, "sparse": sparse}
        other = self.model_copy(update={s: c for s, c in given.items() if c is not None})
        if None in (dense, sparse):
            refuse_half_a_filter(other.dense, other.sparse)
        return other

    def explain(self, query: str, config: RunnableConfig | None = None) -> Decision:
        """Run a query, and return the whole story of how it was ranked."""
        k, decisions = self._checked_k(query, {}), []

        def run(query: str, run_manager: CallbackManagerForChainRun) -> list[Document]:
            decisions.append(self._parts.search(query, k, run_manager))
            return results(decisions[0], k, self.annotate)

        self._call_with_config(run, query, config)
        return decisions[0]

    async def aexplain(self, query: str, config: RunnableConfig | None = None) -> Decision:
        """The async form of `explain`."""
        k, decisions = self._checked_k(query, {}), []

        async def run(query: str, run_manager: AsyncCallbackManagerForChainRun) -> list[Document]:
            decisions.append(await self._parts.asearch(query, k, run_manager))
            return results(decisions[0], k, self.annotate)

        await self._acall_with_config(run, query, config)
        return decisions[0]

    def invoke(
        self, input: str, config: RunnableConfig | None = None, **kwargs: Any
    ) -> list[Document]:
        """Return the best documents for a query; `k=` overrides their number."""
        # BaseRetriever drops `configurable` on a direct call, and with it a child's tenant filter.
        config = ensure_config(config)
        with inherited(config):
            return super().invoke(input, config, **self._call_arguments(config, kwargs))

    async def ainvoke(
        self, input: str, config: RunnableConfig | None = None, **kwargs: Any
    ) -> list[Document]:
        """The async form of `invoke`."""
        if async_skips_override(self.__class__):
            return await child_pool.arun(partial(self.invoke, input, config, **kwargs))
        config = ensure_config(config)
        with inherited(config):
            return await super().ainvoke(input, config, **self._call_arguments(config, kwargs))

    def _call_arguments(self, config: RunnableConfig, given: dict[str, Any]) -> dict[str, Any]:
        # BaseRetriever drops the arguments, unseen, for a subclass whose method takes none.
        if given and not self._expects_other_args:
            refuse_arguments(given.keys() - {"run_id", "verbose"})
        return {"run_id": config.get("run_id"), **given}

    def _get_relevant_documents(
        self, query: str, *, run_manager: CallbackManagerForRetrieverRun, **kwargs: Any
    ) -> list[Document]:
        k = self._checked_k(query, kwargs)
        return results(self._parts.search(query, k, run_manager), k, self.annotate)

    async def _aget_relevant_documents(
        self, query: str, *, run_manager: AsyncCallbackManagerForRetrieverRun, **kwargs: Any
    ) -> list[Document]:
        k = self._checked_k(query, kwargs)
        return results(await self._parts.asearch(query, k, run_manager), k, self.annotate)

    def _checked_k(self, query: object, arguments: dict[str, Any]) -> int:
        check_query(query)
        refuse_arguments(arguments.keys() - {"k", "verbose"})
        if arguments.get("k") is None:
            return self.k
        check_count("k", arguments["k"])
        return int(arguments["k"])

    @property
    def config_specs(self) -> list[ConfigurableFieldSpec]:
        """The configurable fields of both children and the judge."""
        parts = (self.dense, self.sparse, self.judge)
        return get_unique_config_specs(s for p in parts for s in getattr(p, "config_specs", ()))

    def configurable_fields(
        self, **kwargs: AnyConfigurableField
    ) -> RunnableSerializable[str, list[Document]]:
        """Let each call set options or children, while the judge's failure state stays shared."""
        super().configurable_fields(**kwargs)  # Checks the names.
        return ConfigurableDATRetriever(default=self, fields=kwargs)

    def with_config(
        self, config: RunnableConfig | None = None, **kwargs: Any
    ) -> Runnable[str, list[Document]]:
        """Bind a config, which also holds for `explain` and stays with `with_children`."""
        return BoundDATRetriever(bound=self).with_config(config, **kwargs)

    def bind(self, **kwargs: Any) -> Runnable[str, list[Document]]:
        """Bind `k`, which stays with `with_children`."""
        return BoundDATRetriever(bound=self, kwargs=kwargs)

    # However an option is set, the parts are built anew: it is checked, and it takes effect.

    def model_post_init(self, context: Any, /) -> None:
        self._assemble(None)

    def _assemble(self, previous: Parts | None) -> None:
        self._parts = Parts(self, previous)

    def model_copy(self, *, update: Mapping[str, Any] | None = None, deep: bool = False) -> Self:
        if unknown := set(update or ()) - set(type(self).model_fields):
            raise ValueError(f"DATRetriever has no option {min(unknown)!r}")
        other = super().model_copy(update=update, deep=deep)
        other._assemble(other._parts)
        return other

    def __setattr__(self, name: str, value: Any) -> None:
        if name in DATRetriever.model_fields:
            self._parts = self.model_copy(update={name: value})._parts
        super().__setattr__(name, value)

    def __getstate__(self) -> dict[Any, Any]:
        state = super().__getstate__()
        return {**state, "__pydantic_private__": {**state["__pydantic_private__"], "_parts": None}}

    def __setstate__(self, state: dict[Any, Any]) -> None:
        super().__setstate__(state)
        self._assemble(None)

    def __deepcopy__(self, memo: dict[int, Any] | None = None) -> Self:
        other = type(self).__new__(type(self))
        other.__setstate__(copy.deepcopy(self.__getstate__(), memo))
        return other

    # What the tuner needs.

    @property
    def _engine(self) -> Engine:
        return self._parts.engine

    def _ask_children(self, query: str, config: RunnableConfig | None = None) -> Candidates:
        parts = self._parts
        dense, sparse = (
            partial(child.ask, query, ensure_config(config), parts.depth(self.k))
            for child in (parts.dense, parts.sparse)
        )
        return parts.engine.children.ask(dense, sparse)

    def _ask_other(self, retriever: Runnable[str, Any], query: str) -> list[Document]:
        return as_documents(retriever.invoke(query), f"the {type(retriever).__name__}")

    def _hit_id(self, item: Document) -> str:
        return self._parts.identity.ids([item], [item.page_content])[0]

    def _labels(self, item: Document) -> Iterable[str]:
        # Loaders name the source in "source", and multi-vector retrievers the parent in "doc_id".
        named = (item.metadata.get(key) for key in ("id", "doc_id", "source"))
        names = (item.id, *named, self._hit_id(item), item.page_content)
        return list(dict.fromkeys(str(name) for name in names if name not in (None, "")))

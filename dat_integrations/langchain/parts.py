"""A retriever's options, checked and built into the objects that answer its queries."""

from functools import partial
from operator import attrgetter
from typing import TYPE_CHECKING, Any

from langchain_core.callbacks import AsyncParentRunManager, ParentRunManager
from langchain_core.documents import Document
from langchain_core.runnables import Runnable

from dat_integrations.core.checks import check_count
from dat_integrations.core.decision import Decision
from dat_integrations.core.engine import Engine
from dat_integrations.core.identity import Identity
from dat_integrations.langchain.child import Child
from dat_integrations.langchain.judge import as_judge
from dat_integrations.langchain.tracing import JudgeTrace, aannounce, announce, child_config

if TYPE_CHECKING:
    from dat_integrations.langchain.retriever import DATRetriever


class Parts:
    """Never changed once built. It keeps the failure state and warnings of a `previous` one."""

    def __init__(self, options: "DATRetriever", previous: "Parts | None") -> None:
        check_count("k", options.k)
        if options.child_k is not None:
            check_count("child_k", options.child_k)
        if not isinstance(options.annotate, bool):
            raise TypeError(f"annotate must be True or False, not {options.annotate!r}")
        if not (options.judge_text is None or callable(options.judge_text)):
            raise TypeError(
                f"judge_text must be a function from a Document to text, not {options.judge_text!r}"
            )
        self._child_k = options.child_k
        self._given_judge: Any = options.judge
        self._id_key: Any = options.id_key
        judge: Any = options.judge
        if previous is not None and previous._given_judge is judge:
            judge = previous.engine.judge
        elif isinstance(judge, Runnable):
            judge = as_judge(judge)
        self.engine: Engine = Engine(
            judge,
            policy=options.policy,
            prior_alpha=options.prior_alpha,
            judge_timeout=options.judge_timeout,
            on_judge_error=options.on_judge_error,
            on_child_error=options.on_child_error,
        )
        self.identity: Identity[Document] = Identity(
            options.id_key, metadata=attrgetter("metadata"), own_id=attrgetter("id")
        )
        if previous is not None:
            self.engine.share_state(previous.engine)
            if previous._id_key == options.id_key:
                self.identity = previous.identity
        passage = options.judge_text
        self.dense = Child("dense", options.dense, options.dense_score, self.identity, passage)
        self.sparse = Child("sparse", options.sparse, options.sparse_score, self.identity, passage)

    def depth(self, k: int) -> int | None:
        """How many hits to ask of each child."""
        return None if self._child_k is None else max(self._child_k, k)

    def search(self, query: str, k: int, run: ParentRunManager) -> Decision:
        """Decide one query, beneath a run."""
        depth = self.depth(k)
        decision = self.engine.search(
            query,
            partial(self.dense.ask, query, child_config(run, "dense"), depth),
            partial(self.sparse.ask, query, child_config(run, "sparse"), depth),
            JudgeTrace(run) if run.handlers else None,
        )
        if run.handlers:
            announce(run, decision)
        return decision

    async def asearch(self, query: str, k: int, run: AsyncParentRunManager) -> Decision:
        """The same, without blocking the event loop."""
        depth = self.depth(k)
        decision = await self.engine.asearch(
            query,
            partial(self.dense.aask, query, child_config(run, "dense"), depth),
            partial(self.sparse.aask, query, child_config(run, "sparse"), depth),
            JudgeTrace(run) if run.handlers else None,
        )
        if run.handlers:
            await aannounce(run, decision)
        return decision

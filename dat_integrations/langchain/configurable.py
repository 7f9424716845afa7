"""The retriever under `with_config`, `bind` or `configurable_fields`.

LangChain's own wrappers pass other methods on without their config, which may hold a tenant filter.
"""

from collections import deque
from typing import Any, Self, cast

from langchain_core.documents import Document
from langchain_core.runnables import Runnable, RunnableBinding, RunnableConfig
from langchain_core.runnables.configurable import RunnableConfigurableFields
from pydantic import Field

from dat_integrations.core.candidates import Candidates
from dat_integrations.core.decision import Decision

_JUDGES_REMEMBERED = 16


class BoundDATRetriever(RunnableBinding[str, list[Document]]):
    """A binding does hand its config to any method that takes one, such as `explain`."""

    def with_children(self, **children: Runnable[str, Any] | None) -> Self:
        """Return a copy with other children, to which the same is bound."""
        bound: Any = self.bound
        return self.model_copy(update={"bound": bound.with_children(**children)})


class ConfigurableDATRetriever(RunnableConfigurableFields[str, list[Document]]):
    """LangChain builds a new retriever for each call, which would forget that a judge is down."""

    by_judge: Any = Field(default_factory=lambda: deque(maxlen=_JUDGES_REMEMBERED), repr=False)
    """A retriever for each other judge that a call chose. A field, so that copies share it."""

    def _prepare(
        self, config: RunnableConfig | None = None
    ) -> tuple[Runnable[str, list[Document]], RunnableConfig]:
        built: Any
        built, config = super()._prepare(config)
        if built is not self.default:
            known: tuple[Any, ...] = (self.default, *self.by_judge.copy())
            relative = next((r for r in known if r.judge is built.judge), None)
            if relative is None:
                self.by_judge.append(built)
            else:
                built._assemble(relative._parts)
        return built, config

    def with_children(self, **children: Runnable[str, Any] | None) -> Self:
        """Return a copy with other children that is still configurable."""
        default: Any = self.default
        return self.model_copy(update={"default": default.with_children(**children)})

    def explain(self, query: str, config: RunnableConfig | None = None) -> Decision:
        """Run a query as configured, and return how it was ranked."""
        built, config = self._built(config)
        return cast(Decision, built.explain(query, config))

    async def aexplain(self, query: str, config: RunnableConfig | None = None) -> Decision:
        """The async form of `explain`."""
        built, config = self._built(config)
        return cast(Decision, await built.aexplain(query, config))

    def _ask_children(self, query: str, config: RunnableConfig | None = None) -> Candidates:
        built, config = self._built(config)
        return cast(Candidates, built._ask_children(query, config))

    def _built(self, config: RunnableConfig | None) -> tuple[Any, RunnableConfig]:
        return self.prepare(config)

"""`configurable_fields` on the retriever itself."""

from collections import deque
from typing import Any, Self

from langchain_core.documents import Document
from langchain_core.runnables import Runnable, RunnableConfig
from langchain_core.runnables.configurable import RunnableConfigurableFields
from pydantic import Field

_JUDGES_REMEMBERED = 16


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

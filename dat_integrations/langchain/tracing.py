"""The children, the judge and the decision, as LangChain's callbacks see them."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict
from typing import Any

from langchain_core.callbacks import (
    AsyncCallbackManager,
    AsyncParentRunManager,
    CallbackManager,
    ParentRunManager,
)
from langchain_core.runnables import RunnableConfig
from langchain_core.runnables.config import var_child_runnable_config

from dat_integrations.core.decision import Decision
from dat_integrations.core.guard import AsyncGrade, Grade
from dat_integrations.core.judge import Grades, JudgeError
from dat_integrations.core.redaction import describe, redact

DECISION_EVENT = "dat_decision"
NO_STREAM = "nostream"
"""LangGraph leaves the tokens of a run with this tag out of its message stream."""


@contextmanager
def inherited(config: RunnableConfig) -> Iterator[None]:
    """Make a config the one that runnables inherit, as a chain does for its steps."""
    shared = config.copy()
    shared.pop("run_name", None)
    shared.pop("run_id", None)
    token = var_child_runnable_config.set(shared)
    try:
        yield
    except GeneratorExit:  # A garbage-collected coroutine closes outside its own context.
        raise
    except BaseException:
        var_child_runnable_config.reset(token)
        raise
    var_child_runnable_config.reset(token)


def child_config(run: ParentRunManager | AsyncParentRunManager, tag: str | None) -> RunnableConfig:
    """The config for a run under this one. All but its callbacks are inherited."""
    config = (var_child_runnable_config.get() or RunnableConfig()).copy()
    if run.handlers:
        config["callbacks"] = run.get_child(tag)
    return config


class JudgeTrace:
    """Shows each call of any judge as a run, with a chat model's own run beneath it."""

    def __init__(self, run: Any) -> None:
        self._run = run

    def grade(self, call: Grade, query: str, passages: list[str]) -> Grades:
        inputs = {"query": query, "passages": passages}
        run = self._run.get_child("judge").on_chain_start(None, inputs, name="judge")
        try:
            with inherited(_judge_config(run)):
                grades = call(query, passages)
        except BaseException as error:
            run.on_chain_error(_safe(error))
            raise
        run.on_chain_end(_outputs(grades))
        return grades

    async def agrade(self, call: AsyncGrade, query: str, passages: list[str]) -> Grades:
        inputs = {"query": query, "passages": passages}
        run = await self._run.get_child("judge").on_chain_start(None, inputs, name="judge")
        try:
            with inherited(_judge_config(run)):
                grades = await call(query, passages)
        except BaseException as error:
            await run.on_chain_error(_safe(error))
            raise
        await run.on_chain_end(_outputs(grades))
        return grades


def announce(run: ParentRunManager, decision: Decision) -> None:
    """Send a decision out as a custom event of the retriever's run."""
    manager = CallbackManager(run.handlers, tags=run.tags, metadata=run.metadata)
    manager.on_custom_event(DECISION_EVENT, decision, run.run_id)


async def aannounce(run: AsyncParentRunManager, decision: Decision) -> None:
    """The same, from async code."""
    manager = AsyncCallbackManager(run.handlers, tags=run.tags, metadata=run.metadata)
    await manager.on_custom_event(DECISION_EVENT, decision, run.run_id)


def _judge_config(run: ParentRunManager | AsyncParentRunManager) -> RunnableConfig:
    config = child_config(run, None)
    config["tags"] = [*config.get("tags", ()), NO_STREAM]
    return config


def _outputs(grades: Grades) -> dict[str, Any]:
    usage = grades.usage and asdict(grades.usage)
    return {"grades": list(grades), "usage": usage, "cached": grades.cached}


def _safe(error: BaseException) -> BaseException:
    return error if redact(str(error)) == str(error) else JudgeError(describe(error))

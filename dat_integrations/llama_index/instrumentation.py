"""Decisions as events and the judge as a span, in LlamaIndex's instrumentation."""

from typing import Any, TypeVar

from llama_index.core.instrumentation.events import BaseEvent
from llama_index_instrumentation import get_dispatcher
from llama_index_instrumentation.dispatcher import DISPATCHER_SPAN_DECORATED_ATTR
from pydantic import InstanceOf, field_serializer

from dat_integrations.core.decision import Decision
from dat_integrations.core.guard import AsyncGrade, Grade
from dat_integrations.core.judge import Grades

F = TypeVar("F")

dispatcher = get_dispatcher("dat_integrations.llama_index")


class DecisionEvent(BaseEvent):
    """Sent once for each query, with the story of how it was ranked."""

    decision: InstanceOf[Decision]

    @classmethod
    def class_name(cls) -> str:
        return "DecisionEvent"

    @field_serializer("decision")
    def _as_plain_data(self, decision: Decision) -> dict[str, Any]:
        return decision.to_dict()


class DATJudge:
    """Runs each call of any judge in a span. LlamaIndex names a span after class and method."""

    @dispatcher.span
    def grade(self, call: Grade, query: str, passages: list[str]) -> Grades:
        return call(query, passages)

    @dispatcher.span
    async def agrade(self, call: AsyncGrade, query: str, passages: list[str]) -> Grades:
        return await call(query, passages)


def without_a_span(method: F) -> F:
    """Mark an override that calls its base: LlamaIndex would give each of the two a span."""
    setattr(method, DISPATCHER_SPAN_DECORATED_ATTR, True)
    return method


def forget_events(component: object) -> None:
    """Empty a component's record of callback events, if no handler will ever read it.

    LlamaIndex resets only the outermost component's record, so that of a child or a model
    otherwise grows with every query.
    """
    callbacks = getattr(component, "callback_manager", None)
    if callbacks is not None and not callbacks.handlers:
        callbacks.trace_map.clear()

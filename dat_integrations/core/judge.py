"""What a judge is, and what it may answer."""

import inspect
from collections.abc import Iterable, Mapping, Sequence
from collections.abc import Set as AbstractSet
from contextvars import ContextVar
from dataclasses import dataclass
from typing import Any, Protocol, runtime_checkable

judge_timeout: ContextVar[float | None] = ContextVar("judge_timeout", default=None)
"""The query's limit while a judge runs. A client that is told it frees an abandoned thread."""


@runtime_checkable
class Judge(Protocol):
    """Anything that grades passages against a query.

    A judge may also have `async agrade(query, passages)`; `load()`, which runs once, before the
    deadline starts; and `key`, a string that identifies it in a cache.
    """

    def grade(self, query: str, passages: Sequence[str], /) -> Sequence[float]:
        """Return one grade per passage, from 0 (unrelated) to 5 (answers the query directly)."""


class JudgeError(RuntimeError):
    """The judge gave no usable grades. `usage` is what the attempt cost, where that is known."""

    def __init__(self, message: str, usage: "Usage | None" = None) -> None:
        super().__init__(message)
        self.usage = usage


class JudgeTimeoutError(JudgeError, TimeoutError):
    """The judge missed the deadline."""


@dataclass(frozen=True, slots=True)
class Usage:
    """Tokens that a model reported."""

    input_tokens: int = 0
    output_tokens: int = 0

    def __add__(self, other: "Usage") -> "Usage":
        return Usage(
            self.input_tokens + other.input_tokens, self.output_tokens + other.output_tokens
        )


class Grades(list[float]):
    """A list of grades that also says what they cost."""

    def __init__(
        self, grades: Iterable[float], usage: Usage | None = None, *, cached: bool = False
    ) -> None:
        super().__init__(grades)
        self.usage = usage
        self.cached = cached


def check_judge(judge: object) -> None:
    """Refuse what is not a judge, by type alone: a model's repr may hold its key."""
    grade = getattr(judge, "grade", None)
    if isinstance(judge, type):
        raise TypeError(f"judge must be an instance: write {judge.__name__}(...)")
    if not callable(grade):
        raise TypeError(
            f"judge must have a grade(query, passages) method, and a {type(judge).__name__} has "
            "none. Wrap a chat function in ChatJudge, or a framework's chat model with as_judge."
        )
    if inspect.iscoroutinefunction(grade):
        raise TypeError("judge.grade must not be async; name the async form agrade")


def checked_grades(answer: Any, count: int) -> Grades:
    """Return a judge's answer as `count` plain grades, or raise `JudgeError`."""
    try:
        if isinstance(answer, str | bytes | Mapping | AbstractSet):
            raise TypeError
        grades = [float(grade) for grade in answer]
    except (TypeError, ValueError):
        kind = type(answer).__name__
        raise JudgeError(f"the judge's answer, a {kind}, is not a list of numbers") from None
    if len(grades) != count:
        raise JudgeError(f"the judge returned {len(grades)} grades for {count} passages")
    if not all(0 <= grade <= 5 for grade in grades):
        raise JudgeError(f"the judge returned {grades}; every grade must be from 0 to 5")
    return Grades(grades, usage_of(answer), cached=getattr(answer, "cached", False) is True)


def usage_of(carrier: object) -> Usage | None:
    """Read `usage` from grades or an error: a `Usage`, or a mapping with the same keys."""
    usage = getattr(carrier, "usage", None)
    if isinstance(usage, Mapping):
        return Usage(usage.get("input_tokens") or 0, usage.get("output_tokens") or 0)
    return usage if isinstance(usage, Usage) else None

"""Argument checks, so that a mistake fails at construction and says what would be right."""

import math
from collections.abc import Collection
from numbers import Integral, Real


def check_number(
    name: str, value: object, low: float, high: float = math.inf, *, above: bool = False
) -> None:
    """Require a finite number from `low` (exclusive with `above`) to `high`."""
    if high < math.inf:
        wanted = f"a number from {low:g} to {high:g}"
    else:
        wanted = f"a finite number above {low:g}" if above else f"a number of {low:g} or more"
    if isinstance(value, bool) or not isinstance(value, Real):
        raise TypeError(f"{name} must be {wanted}, not {value!r}")
    number = float(value)
    if not (math.isfinite(number) and low <= number <= high) or (above and number == low):
        raise ValueError(f"{name} must be {wanted}, not {value!r}")


def check_count(name: str, value: object, low: int = 1) -> None:
    """Require a whole number of at least `low`."""
    message = f"{name} must be a whole number of {low} or more, not {value!r}"
    if isinstance(value, bool) or not isinstance(value, Integral):
        raise TypeError(message)
    if int(value) < low:
        raise ValueError(message)


def check_choice(name: str, value: object, *choices: str) -> None:
    """Require one of a few words."""
    if value not in choices:
        raise ValueError(f"{name} must be {' or '.join(map(repr, choices))}, not {value!r}")


def check_query(query: object) -> None:
    """Require text."""
    if not isinstance(query, str):
        raise TypeError(f"the query must be a str, not a {type(query).__name__}")


def refuse_arguments(unknown: Collection[str]) -> None:
    """Refuse what a call to a retriever would expect to have passed on to the children."""
    if unknown:
        raise TypeError(
            f"DATRetriever takes no {min(unknown)}= in a call: a child such as BM25 would ignore "
            "it, and return what a filter should withhold. Set it on the children, and pass those "
            "to with_children(dense=..., sparse=...)."
        )


def half_filtered(builder: str) -> ValueError:
    """The error for a filtered child beside an embedded one, which cannot be filtered."""
    return ValueError(
        f"The other child, built by {builder}, would ignore this child's filter and return what "
        "it withholds. Pass both dense= and sparse=, each filtered."
    )

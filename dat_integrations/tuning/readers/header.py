"""Which column holds what, from the names in a header."""

import re
import unicodedata
from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

from dat_integrations.core.errors import InputError
from dat_integrations.tuning.readers.rows import quoted
from dat_integrations.tuning.rules import RULES

ROLES = ("query", "doc", "sparse", "dense", "relevant")
REQUIRED = ("query", "sparse", "dense", "relevant")
USUAL_NAME = {role: role for role in RULES["columns"]} | {"sparse": "bm25"}

_BRACKETED = re.compile(r"[(\[].*[)\]]")
_LONGEST_NAME = 100


class Meaning(NamedTuple):
    """What a name stands for. Of two names for one role, the lower `group` is the surer."""

    role: str
    group: int


_MEANINGS = {
    name: Meaning(role, group)
    for role, groups in RULES["columns"].items()
    for group, names in enumerate(groups)
    for name in names
}


def squashed(name: str) -> str:
    """A name's letters and digits, in lower case."""
    return "".join(filter(str.isalnum, unicodedata.normalize("NFKC", name).lower()))


def meaning(name: str) -> Meaning | None:
    """The role that a column's name stands for, if any."""
    return _meaning(name) if len(name) <= _LONGEST_NAME else None


@lru_cache(maxsize=1024)
def _meaning(name: str) -> Meaning | None:
    for key in (squashed(name), squashed(_BRACKETED.sub("", name))):
        if key in _MEANINGS:
            return _MEANINGS[key]
        once = _without_a_filler(key)
        for shorter in once + [twice for word in once for twice in _without_a_filler(word)]:
            if shorter in _MEANINGS and _MEANINGS[shorter].role not in ("query", "doc"):
                return _MEANINGS[shorter]
    return None


def _without_a_filler(key: str) -> list[str]:
    fillers = RULES["filler_words"]
    return [key.removesuffix(word) for word in fillers if key.endswith(word)] + [
        key.removeprefix(word) for word in fillers if key.startswith(word)
    ]


def roles_in(names: Sequence[str]) -> set[str]:
    """The roles for which some name stands."""
    return {found.role for found in map(meaning, names) if found}


def choose_columns(
    names: Sequence[str], source: object, line: int
) -> tuple[dict[str, int], list[str]]:
    """Return each role's column, and notes on columns of scores or labels that were passed over."""
    fitting: dict[str, list[tuple[int, int]]] = {}
    for column, found in enumerate(map(meaning, names)):
        if found:
            fitting.setdefault(found.role, []).append((found.group, column))
    columns, notes = {}, []
    for role, options in fitting.items():
        (group, column), *others = sorted(options)
        columns[role] = column
        if not others:
            continue
        chosen, other = quoted(names[column]), quoted(names[others[0][1]])
        if others[0][0] == group:
            raise InputError(
                f"ambiguous columns: both {chosen} and {other} could be the {USUAL_NAME[role]} "
                "column. Rename or remove one",
                source,
                line,
            )
        if role not in ("query", "doc"):
            notes.append(f"The column {chosen} was used, and {other} was not.")
    return columns, notes


def missing_columns(names: Sequence[str], source: object, line: int) -> InputError:
    """The error for a header that lacks a required column."""
    missing = [USUAL_NAME[role] for role in REQUIRED if role not in roles_in(names)]
    shown = ", ".join(quoted(name) for name in names[:12] if name.strip())
    return InputError(
        f"missing column{'s' * (len(missing) > 1)}: {', '.join(missing)}. Found {shown or 'none'}. "
        "A table needs query, bm25, dense and relevant, and may have doc",
        source,
        line,
    )


def names_a_distance(name: str) -> bool:
    """Whether the dense column's name speaks of a distance."""
    return any(word in squashed(name) for word in RULES["distance_words"])

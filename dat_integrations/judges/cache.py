"""A judge that remembers its grades."""

import hashlib
import json
import time
import weakref
import zlib
from collections.abc import Sequence
from functools import partial
from os import PathLike
from typing import TYPE_CHECKING, Any

from dat_integrations.core.guard import JUDGE_THREADS, Remembering
from dat_integrations.core.judge import Grades, Judge, check_judge, checked_grades
from dat_integrations.core.log import logger
from dat_integrations.core.threads import DaemonPool
from dat_integrations.judges.settings import Settings
from dat_integrations.judges.stores import MemoryStore, open_store

if TYPE_CHECKING:
    from redis import Redis

FORMAT_VERSION = 1
_REACH = 3
"""From a judge to its function, and on to that function's client."""


class CachedJudge(Remembering):
    """Asks a judge only for grades that it has not given before.

    A store that is damaged, locked or out of reach costs a warning, never a query.

    Args:
        judge: Any judge. For a file or Redis, give it a `key` that names its model and settings.
        store: `None` for bounded memory, the path of a SQLite file, a `redis://` URL or a client.
    """

    def __init__(self, judge: Judge, store: "str | PathLike[str] | Redis | None" = None) -> None:
        check_judge(judge)
        self.judge = judge
        self._store = open_store(store)
        self._origin: Judge = judge._origin if isinstance(judge, CachedJudge) else judge
        is_told_apart = isinstance(self._store, MemoryStore) or self.key
        self._stand_in_key = None if is_told_apart else _key_from_contents(self._origin)
        self._start_pool()

    @property
    def key(self) -> str | None:
        """The judge's own."""
        return getattr(self.judge, "key", None)

    @property
    def independent(self) -> bool:
        """Whether the judge's grade for one passage is the same whatever comes with it."""
        return getattr(self.judge, "independent", False) is True

    def load(self) -> None:
        """Open the store and load the judge, before the first deadline starts."""
        self._store.get([])
        if callable(load := getattr(self.judge, "load", None)):
            load()

    def grade(self, query: str, passages: Sequence[str]) -> Grades:
        """Return stored grades, and ask the judge for the rest."""
        lookup = _Lookup(self, query, passages)
        stored = self._store.get(lookup.keys)
        if missing := lookup.missing(stored):
            entries = lookup.add(checked_grades(self.judge.grade(query, missing), len(missing)))
            if stored is not None:
                self._store.put(entries, lookup.elapsed)
        return lookup.grades()

    async def agrade(self, query: str, passages: Sequence[str]) -> Grades:
        """The same, without blocking the event loop."""
        lookup = _Lookup(self, query, passages)
        stored = await self._store.aget(lookup.keys)
        if missing := lookup.missing(stored):
            entries = lookup.add(checked_grades(await self._aask(query, missing), len(missing)))
            if stored is not None:
                await self._store.aput(entries, lookup.elapsed)
        return lookup.grades()

    async def _aask(self, query: str, passages: list[str]) -> object:
        if agrade := getattr(self.judge, "agrade", None):
            return await agrade(query, passages)
        return await self._pool.arun(partial(self.judge.grade, query, passages))

    def _recall(self, query: str, passages: Sequence[str]) -> Grades | None:
        lookup = _Lookup(self, query, passages)
        return None if lookup.missing(self._store.get(lookup.keys)) else lookup.grades()

    async def _arecall(self, query: str, passages: Sequence[str]) -> Grades | None:
        lookup = _Lookup(self, query, passages)
        return None if lookup.missing(await self._store.aget(lookup.keys)) else lookup.grades()

    def _start_pool(self) -> None:
        self._pool = DaemonPool(JUDGE_THREADS)
        weakref.finalize(self, self._pool.close)

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name != "_pool"}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
        self._start_pool()


class _Lookup:
    """One call's entries: one for all of its passages, or one each if the judge is independent."""

    def __init__(self, cache: CachedJudge, query: str, passages: Sequence[str]) -> None:
        self._started = time.perf_counter()
        groups = [[text] for text in passages] if cache.independent else [list(passages)]
        key = cache.key or cache._stand_in_key
        identity = [FORMAT_VERSION, type(cache._origin).__qualname__, str(key), query]
        self._order = [_digest([*identity, group]) for group in groups]
        self._groups = dict(zip(self._order, groups, strict=True))
        self.keys = list(self._groups)
        self._known: dict[str, list[float]] = {}
        self._fresh = Grades([], cached=True)

    @property
    def elapsed(self) -> float:
        return time.perf_counter() - self._started

    def missing(self, stored: Sequence[object] | None) -> list[str]:
        """Take in what the store had, and return the passages that are left for the judge."""
        for key, entry in zip(self.keys, stored or (), strict=False):
            if (grades := _decoded(key, entry)) is not None:
                self._known[key] = grades
        return [text for key in self.keys if key not in self._known for text in self._groups[key]]

    def add(self, fresh: Grades) -> dict[str, str]:
        """Take in the judge's grades for the missing passages, and return the entries to store."""
        self._fresh, grades = fresh, iter(fresh)
        unknown = [key for key in self.keys if key not in self._known]
        self._known |= {key: [next(grades) for _ in self._groups[key]] for key in unknown}
        return {key: _encoded(key, self._known[key]) for key in unknown}

    def grades(self) -> Grades:
        grades = (grade for key in self._order for grade in self._known.get(key, ()))
        return Grades(grades, self._fresh.usage, cached=self._fresh.cached)


def _key_from_contents(judge: Judge) -> str:
    """Tell a judge without a key from the others that may share its file or its Redis."""
    if getattr(judge, "_unidentifiable", False):
        raise ValueError(
            "a cache in a file or in Redis cannot tell which model this judge asks, since it is "
            "configurable or inside a function. Cache the model itself."
        )
    logger.warning(
        "This %s has no `key`, so its cache goes by its class, code and present settings, and will "
        "miss any other change to its model. Give it a str that names the model, as in "
        "ChatJudge(chat, key='llama3.2:3b').",
        type(judge).__name__,
    )
    return Settings(judge, reach=_REACH).key


def _digest(parts: list[object]) -> str:
    return hashlib.sha256(json.dumps(parts).encode()).hexdigest()


def _encoded(key: str, grades: list[float]) -> str:
    """The grades and a checksum: one flipped bit would otherwise give other, valid grades."""
    text = " ".join(map(repr, grades))
    return f"{text} {zlib.crc32(f'{key} {text}'.encode()):08x}"


def _decoded(key: str, entry: object) -> list[float] | None:
    text = entry.decode("ascii", "replace") if isinstance(entry, bytes) else entry
    if not isinstance(text, str):
        return None
    try:
        grades = [float(word) for word in text.split(" ")[:-1]]
    except ValueError:
        return None
    return grades if _encoded(key, grades) == text else None

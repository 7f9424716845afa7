"""Where a `CachedJudge` keeps its entries. No store's fault gets past this module."""

import asyncio
import os
import threading
import weakref
from collections import OrderedDict
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import Any, TypeVar

from dat_integrations.core.breaker import Breaker
from dat_integrations.core.forks import PerProcess
from dat_integrations.core.judge import judge_timeout
from dat_integrations.core.log import QuietLog
from dat_integrations.core.redaction import describe
from dat_integrations.core.threads import DaemonPool
from dat_integrations.judges.redis_store import RedisStore
from dat_integrations.judges.sqlite_store import SQLiteStore

T = TypeVar("T")

MEMORY_ENTRIES = 10_000
LONGEST_WAIT = 1.0
_FAILURES_IN_A_ROW = 2
_THREADS = 8


def open_store(store: Any) -> "MemoryStore | GuardedStore":
    """The store that a user's argument names. Nothing is connected to yet."""
    if store is None or store == ":memory:":
        return MemoryStore()
    if not isinstance(store, str | os.PathLike) or "://" in str(store):
        return GuardedStore(RedisStore(store))
    if not str(store).strip():
        raise ValueError("store is empty; pass None, the path of a file, or a redis:// URL")
    return GuardedStore(SQLiteStore(Path(store).expanduser().absolute()))


class MemoryStore(PerProcess):
    """The most recently used entries."""

    def __init__(self, entries: Mapping[str, str] | None = None) -> None:
        self._entries = OrderedDict(entries or {})
        super().__init__()

    def _reset(self) -> None:
        self._lock = threading.Lock()

    def __reduce__(self) -> tuple[Any, ...]:
        with self._lock:
            return MemoryStore, (dict(self._entries),)

    def get(self, keys: Sequence[str]) -> Sequence[object] | None:
        with self._lock:
            for key in keys:
                if key in self._entries:
                    self._entries.move_to_end(key)
            return [self._entries.get(key) for key in keys]

    def put(self, entries: Mapping[str, str], elapsed: float) -> None:
        with self._lock:
            self._entries.update(entries)
            while len(self._entries) > MEMORY_ENTRIES:
                self._entries.popitem(last=False)

    async def aget(self, keys: Sequence[str]) -> Sequence[object] | None:
        return self.get(keys)

    async def aput(self, entries: Mapping[str, str], elapsed: float) -> None:
        self.put(entries, elapsed)


class GuardedStore(PerProcess):
    """A file or a server, waited for only briefly, and left alone for a while when it fails.

    Calls run on threads even in a sync query, because a user's own client may have no timeout.
    """

    def __init__(self, store: SQLiteStore | RedisStore) -> None:
        self._store = store
        self._log = QuietLog()
        self._pool = DaemonPool(_THREADS)
        weakref.finalize(self, self._pool.close)
        super().__init__()

    def _reset(self) -> None:
        # A full disk or a read-only replica refuses writes, and still answers reads.
        self._breakers = {verb: Breaker(_FAILURES_IN_A_ROW) for verb in ("read", "written")}

    def __reduce__(self) -> tuple[Any, ...]:
        return GuardedStore, (self._store,)

    def get(self, keys: Sequence[str]) -> Sequence[object] | None:
        """Each key's entry or `None`; or just `None` if the store could not be read."""
        return self._run("read", partial(self._store.get, keys), _patience(0))

    def put(self, entries: Mapping[str, str], elapsed: float) -> None:
        """Store entries, `elapsed` seconds into the judge's deadline."""
        self._run("written", partial(self._store.put, entries), _patience(elapsed))

    async def aget(self, keys: Sequence[str]) -> Sequence[object] | None:
        return await self._arun("read", partial(self._store.get, keys), _patience(0))

    async def aput(self, entries: Mapping[str, str], elapsed: float) -> None:
        await self._arun("written", partial(self._store.put, entries), _patience(elapsed))

    def _run(self, verb: str, work: Callable[[], T], seconds: float) -> T | None:
        if (ticket := self._breakers[verb].admit()) is not None:
            with self._surviving(verb, ticket):
                job = self._pool.submit(work)
                if not job.wait(seconds):
                    self._pool.abandon(job)
                    raise TimeoutError
                return job.result()
        return None

    async def _arun(self, verb: str, work: Callable[[], T], seconds: float) -> T | None:
        if (ticket := self._breakers[verb].admit()) is not None:
            with self._surviving(verb, ticket):
                async with asyncio.timeout(seconds):
                    return await self._pool.arun(work)
        return None

    @contextmanager
    def _surviving(self, verb: str, ticket: int) -> Iterator[None]:
        breaker = self._breakers[verb]
        try:
            yield
        except Exception as error:
            breaker.failed(ticket)
            cause = describe(error, [self._store.secret])
            place = f"The judge's cache in {self._store.name}"
            self._log.warn(verb, f"{place} cannot be {verb}, and queries go on without it: {cause}")
        except BaseException:
            breaker.forget(ticket)
            raise
        else:
            breaker.succeeded(ticket)


def _patience(elapsed: float) -> float:
    """Seconds to wait for the store, so that most of the deadline is left to the judge."""
    deadline = judge_timeout.get()
    # A judge that answers too late for its query still has its grades kept for the next one.
    if deadline is None or elapsed >= deadline:
        return LONGEST_WAIT
    return min(LONGEST_WAIT, (deadline - elapsed) / 4)

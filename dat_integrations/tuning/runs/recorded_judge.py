"""Judgments kept between runs, each with what it cost when it was made."""

import hashlib
import json
import threading
import time
from collections.abc import Sequence
from dataclasses import astuple
from typing import NamedTuple

from dat_integrations.core.display import one_line
from dat_integrations.core.judge import Grades, Judge, JudgeError, Usage, checked_grades
from dat_integrations.core.redaction import redact
from dat_integrations.embedded.files import cache_folder
from dat_integrations.judges.cache import CachedJudge
from dat_integrations.judges.stores import open_store

FORMAT_VERSION = 1
FILE_NAME = "judgments.sqlite"


class Judgment(NamedTuple):
    grades: Grades
    seconds: float | None
    """`None` if a cache inside the judge answered."""


class RecordedJudge:
    """Asks a judge once for each question, and writes the answer down before returning it.

    A replay is not marked as cached. The engine's breaker then sees what it saw the first time, and
    does not take a resumed run's scattered retries for failures in a row.
    """

    def __init__(self, judge: Judge, timeout: float, *, fresh: bool) -> None:
        self._judge = _uncached(judge)
        self._timeout, self._fresh = timeout, fresh
        if callable(load := getattr(self._judge, "load", None)):
            load()
        self._key = getattr(self._judge, "key", None)
        self.lasting = isinstance(self._key, str) and bool(self._key)
        """Without a key, one judge's grades could be taken for another's."""
        self._store = open_store(cache_folder() / FILE_NAME if self.lasting else None)
        self._made: dict[str, Judgment] = {}
        self._asking: dict[str, threading.Lock] = {}

    def grade(self, query: str, passages: Sequence[str]) -> Grades:
        digest = self._digest(query, passages)
        with self._asking.setdefault(digest, threading.Lock()):  # Query logs have repeats.
            if digest not in self._made:
                stored = None if self._fresh else self._stored(digest, len(passages))
                self._made[digest] = stored or self._ask(digest, query, passages)
        return self._made[digest].grades

    def seconds(self, query: str, passages: Sequence[str]) -> float | None:
        """How long the judge itself took over grades that `grade` has returned."""
        return self._made[self._digest(query, passages)].seconds

    def _ask(self, digest: str, query: str, passages: Sequence[str]) -> Judgment:
        started = time.perf_counter()
        answer = self._judge.grade(query, passages)
        elapsed = time.perf_counter() - started
        grades = checked_grades(answer, len(passages))
        if grades.cached:
            return Judgment(Grades(grades), None)
        entry = [grades, elapsed, grades.usage and astuple(grades.usage)]
        self._store.put({digest: json.dumps(entry)}, elapsed)
        return Judgment(grades, elapsed)

    def _stored(self, digest: str, count: int) -> Judgment | None:
        (entry,) = self._store.get([digest]) or [None]
        if not isinstance(entry, str | bytes):
            return None
        try:
            grades, seconds, tokens = json.loads(entry)
            usage = Usage(*map(int, tokens)) if tokens else None
            judgment = Judgment(Grades(checked_grades(grades, count), usage), float(seconds))
        except (ValueError, TypeError, OverflowError, JudgeError):
            return None
        # An answer that took longer than today's deadline would not have counted live.
        return judgment if 0 <= float(seconds) <= self._timeout else None

    def _digest(self, query: str, passages: Sequence[str]) -> str:
        parts = [FORMAT_VERSION, type(self._judge).__qualname__, str(self._key), query, *passages]
        return hashlib.sha256(json.dumps(parts).encode()).hexdigest()


def judge_name(judge: Judge) -> str:
    """Name a judge in a report. Another's repr may hold a key, so only ours are used."""
    judge = _uncached(judge)
    kind = type(judge)
    if kind.__module__.startswith("dat_integrations.") and kind.__repr__ is not object.__repr__:
        return one_line(redact(repr(judge)), 150)
    return kind.__name__


def _uncached(judge: Judge) -> Judge:
    """A cache's speed is not the judge's, and a trial's queries do not belong in a live cache."""
    while isinstance(judge, CachedJudge):
        judge = judge.judge
    return judge

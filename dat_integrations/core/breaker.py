"""Pauses a judge or a cache that keeps failing, and lets it back in unaided."""

import threading
import time
from collections import OrderedDict
from collections.abc import Callable
from itertools import islice

FAILURES_IN_A_ROW = 8
FIRST_PAUSE = 2.0
LONGEST_PAUSE = 30.0


class Breaker:
    """Counts failures in the order that calls started.

    Errors come back sooner than answers do, so counting in the order that calls end would pause a
    mostly healthy judge at every burst of traffic.
    """

    def __init__(
        self, in_a_row: int = FAILURES_IN_A_ROW, clock: Callable[[], float] = time.monotonic
    ) -> None:
        self._in_a_row = in_a_row
        self._clock = clock
        self._lock = threading.RLock()  # The garbage collector can end a call, and `forget` it.
        self._tickets = 0
        # Calls that started after the latest successful one did, and whether each has failed.
        self._failed: OrderedDict[int, bool] = OrderedDict()
        self._pause = 0.0
        self._paused_until = 0.0
        self._probe: int | None = None

    def admit(self) -> int | None:
        """Return a ticket for one call, or `None` during a pause. One call probes at its end."""
        with self._lock:
            if self._pause and (self._probe is not None or self._clock() < self._paused_until):
                return None
            self._tickets += 1
            if self._pause:
                self._probe = self._tickets
            else:
                self._failed[self._tickets] = False
            return self._tickets

    def succeeded(self, ticket: int) -> None:
        with self._lock:
            self._pause, self._probe = 0.0, None
            while self._failed and next(iter(self._failed)) <= ticket:
                self._failed.popitem(last=False)

    def failed(self, ticket: int) -> float:
        """Record a failure, and return the length of the pause that it starts, if any."""
        with self._lock:
            if ticket == self._probe:
                return self._start_pause(min(2 * self._pause, LONGEST_PAUSE))
            if ticket in self._failed:
                self._failed[ticket] = True
                if sum(islice(self._failed.values(), self._in_a_row)) == self._in_a_row:
                    return self._start_pause(FIRST_PAUSE)
            return 0.0

    def forget(self, ticket: int) -> None:
        """Drop a call that says nothing of the judge's health: cancelled, or served by a cache."""
        with self._lock:
            self._failed.pop(ticket, None)
            if ticket == self._probe:
                self._probe = None

    def _start_pause(self, seconds: float) -> float:
        self._failed.clear()
        self._pause, self._paused_until, self._probe = seconds, self._clock() + seconds, None
        return seconds

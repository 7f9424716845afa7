"""Warnings that name a fault without repeating it for every query."""

import logging
import threading
import time
from collections.abc import Hashable
from typing import Any

from dat_integrations.core.forks import PerProcess

logger = logging.getLogger("dat_integrations")


class QuietLog(PerProcess):
    """Logs each kind of warning at most once per `interval` seconds; `math.inf` means once."""

    def __init__(self, interval: float = 60.0) -> None:
        self._interval = interval
        self._kinds: dict[Hashable, tuple[float, int]] = {}
        super().__init__()

    def _reset(self) -> None:
        self._lock = threading.Lock()

    def warn(self, kind: Hashable, message: str) -> None:
        """Log the message, or only count it if one of its kind was logged a moment ago."""
        now = time.monotonic()
        with self._lock:
            quiet_until, skipped = self._kinds.get(kind, (now, 0))
            if now < quiet_until:
                self._kinds[kind] = (quiet_until, skipped + 1)
                return
            self._kinds[kind] = (now + self._interval, 0)
        logger.warning("%s%s", message, f" ({skipped} more since the last one)" if skipped else "")

    def __reduce__(self) -> tuple[Any, ...]:
        return QuietLog, (self._interval,)

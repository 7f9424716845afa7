"""State that a forked worker, as under gunicorn, must not take over from its parent."""

import os
import weakref
from abc import ABC, abstractmethod


class PerProcess(ABC):
    """Owns threads, locks or connections.

    A fork inherits none of the threads, the locks that they held, and sockets that the parent is
    still reading. So `_reset` runs at construction, and again in every forked child.
    """

    def __init__(self) -> None:
        self._reset()
        _owners.add(self)

    @abstractmethod
    def _reset(self) -> None:
        """Create afresh whatever belongs to one process."""


_owners: "weakref.WeakSet[PerProcess]" = weakref.WeakSet()


def _reset_all() -> None:
    for owner in list(_owners):
        owner._reset()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_reset_all)

"""One async client for each event loop, since its connections fail in any other."""

import asyncio
from collections.abc import AsyncGenerator, Callable
from contextlib import AbstractAsyncContextManager
from typing import Generic, TypeVar

from dat_integrations.core.threads import child_pool

C = TypeVar("C")


class LoopClients(Generic[C]):
    """Makes a loop's client when it is first wanted, and closes it when that loop ends."""

    def __init__(self) -> None:
        self._loops: dict[asyncio.AbstractEventLoop, _Slot[C]] = {}

    async def get(self, build: Callable[[], AbstractAsyncContextManager[C]]) -> C:
        """Return the running loop's client. `build` runs on a thread: it reads certificates."""
        loop = asyncio.get_running_loop()
        if loop not in self._loops:
            for other in list(self._loops):
                if other.is_closed():
                    self._loops.pop(other, None)
            self._loops[loop] = _Slot()
        slot = self._loops[loop]
        if slot.client is None:
            async with slot.starting:
                if slot.client is None:
                    slot.holder = _held_open(await child_pool.arun(build))
                    slot.client = await anext(slot.holder)
        return slot.client


class _Slot(Generic[C]):
    def __init__(self) -> None:
        self.starting = asyncio.Lock()
        self.client: C | None = None
        self.holder: AsyncGenerator[C, None] | None = None


async def _held_open(unopened: AbstractAsyncContextManager[C]) -> AsyncGenerator[C, None]:
    """`asyncio.run` finishes waiting generators as it ends, and offers no other hook for that."""
    async with unopened as client:
        yield client

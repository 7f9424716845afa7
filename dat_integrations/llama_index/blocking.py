"""Tells real async methods from those that would block the event loop.

LlamaIndex gives every retriever, store and model an async method, and many only call the sync one.
Nothing but their code says which.
"""

import dis
import inspect
from functools import lru_cache, partial
from types import CodeType
from typing import Any

from dat_integrations.core.threads import child_pool

_RETRIEVAL = {
    "retrieve": "aretrieve",
    "_retrieve": "_aretrieve",
    "_get_nodes_with_embeddings": "_aget_nodes_with_embeddings",
}


@lru_cache(maxsize=256)
def retrieves_async(kind: type) -> bool:
    """Whether to await a retriever class's `aretrieve`, or else run `retrieve` on a thread.

    The last class to change retrieval decides. If it changed only the sync path, the async one
    either blocks or would skip the change, which may be a tenant filter.
    """
    for base in kind.__mro__:
        written = vars(base)
        if codes := [_code(written[name]) for name in _RETRIEVAL.values() if name in written]:
            return not any(map(_forwards_to_sync, codes))
        if not written.keys().isdisjoint(_RETRIEVAL):
            return False
    return False


@lru_cache(maxsize=256)
def only_blocks(kind: type, method: str) -> bool:
    """Whether an async method awaits nothing, or relies on one of its class that awaits nothing."""
    pending, seen = [method], {method}
    while pending:
        code = _code(getattr(kind, pending.pop(), None))
        if code is None or not _awaits(code):
            return True
        for name in set(code.co_names) - seen:
            seen.add(name)
            if inspect.iscoroutinefunction(inspect.getattr_static(kind, name, None)):
                pending.append(name)
    return False


class Threaded:
    """Stands in for a store or a model, serving one async method by its sync twin on a thread."""

    def __init__(self, component: object, method: str) -> None:
        self._component = component
        setattr(self, f"a{method}", partial(_on_a_thread, getattr(component, method)))

    def __getattr__(self, name: str) -> Any:
        return getattr(self._component, name)


async def _on_a_thread(method: Any, /, *args: Any, **kwargs: Any) -> Any:
    return await child_pool.arun(partial(method, *args, **kwargs))


def _code(method: Any) -> CodeType | None:
    """Return the code under a method's decorators."""
    method = inspect.unwrap(method, stop=lambda outer: not callable(outer.__wrapped__))
    if not inspect.isfunction(method):
        return None
    # LlamaIndex's callback decorators hold the method in their closure, not in __wrapped__.
    for inner in inspect.getclosurevars(method).nonlocals.values():
        if inspect.isfunction(inner) and inner is not method and inner.__name__ == method.__name__:
            return _code(inner)
    return method.__code__


def _awaits(code: CodeType) -> bool:
    return any(step.opname in ("GET_AWAITABLE", "GET_ANEXT") for step in dis.get_instructions(code))


def _forwards_to_sync(code: CodeType | None) -> bool:
    return (
        code is not None and not _awaits(code) and not _RETRIEVAL.keys().isdisjoint(code.co_names)
    )

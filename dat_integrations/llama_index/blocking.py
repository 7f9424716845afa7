"""Tells real async methods from those that would block the event loop.

LlamaIndex gives every retriever, store and model an async method, and many only call the sync one.
Nothing but their code says which.
"""

import dis
import inspect
from functools import lru_cache, partial
from types import CodeType
from typing import Any

from dat_integrations.core.threads import DaemonPool, child_pool

_SYNC_RETRIEVAL = ("retrieve", "_retrieve", "_get_nodes_with_embeddings")
_ASYNC_RETRIEVAL = ("aretrieve", "_aretrieve", "_aget_nodes_with_embeddings")


@lru_cache(maxsize=256)
def retrieves_async(kind: type) -> bool:
    """Whether to await a retriever class's `aretrieve`, or else run `retrieve` on a thread.

    The last class to change retrieval decides. If it changed only the sync path, the async one
    either blocks or would skip the change, which may be a tenant filter.
    """
    for base in kind.__mro__:
        if not vars(base).keys().isdisjoint(_ASYNC_RETRIEVAL):
            return True
        if not vars(base).keys().isdisjoint(_SYNC_RETRIEVAL):
            break
    return False


@lru_cache(maxsize=256)
def blocking_steps(kind: type) -> list[str]:
    """A retriever class's async methods that await nothing, and leave the work to a sync one."""
    # The outermost code, since a decorator may await where the method under it does not.
    return [
        name
        for name in _ASYNC_RETRIEVAL
        if (code := getattr(getattr(kind, name, None), "__code__", None))
        and not _awaits(code)
        and any(callable(getattr(kind, used, None)) for used in code.co_names)
    ]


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

    def __init__(self, component: object, method: str, pool: DaemonPool = child_pool) -> None:
        self._component = component
        setattr(self, f"a{method}", partial(_on_a_thread, pool, getattr(component, method)))

    def __getattr__(self, name: str) -> Any:
        return getattr(self._component, name)


def off_the_loop(method: Any) -> Any:
    """Wrap an async method that awaits nothing, so that it runs on a thread."""
    return partial(_on_a_thread, child_pool, _run_to_its_end, method)


def _run_to_its_end(method: Any, /, *args: Any, **kwargs: Any) -> Any:
    # One step ends it, at a fraction of the cost of an event loop.
    try:
        method(*args, **kwargs).send(None)
    except StopIteration as end:
        return end.value
    raise RuntimeError(f"{method.__qualname__} was taken to await nothing, but it does")


async def _on_a_thread(pool: DaemonPool, method: Any, /, *args: Any, **kwargs: Any) -> Any:
    return await pool.arun(partial(method, *args, **kwargs))


def _code(method: Any) -> CodeType | None:
    """Return the code under a method's decorators."""
    # Not inspect.unwrap: LlamaIndex also sets __wrapped__ to True, as a mark.
    while callable(getattr(method, "__wrapped__", None)):
        method = method.__wrapped__
    if not inspect.isfunction(method):
        return None
    # LlamaIndex's callback decorators hold the method in their closure, not in __wrapped__.
    for inner in inspect.getclosurevars(method).nonlocals.values():
        if inspect.isfunction(inner) and inner is not method and inner.__name__ == method.__name__:
            return _code(inner)
    return method.__code__


def _awaits(code: CodeType) -> bool:
    return any(step.opname in ("GET_AWAITABLE", "GET_ANEXT") for step in dis.get_instructions(code))

"""Raw scores from a vector store, without going around the store's own search.

Not `similarity_search_with_relevance_scores`: it raises on some stores and is inverted on others.
"""

import contextlib
import inspect
from functools import lru_cache, partial
from types import MethodType
from typing import Any

from langchain_core.documents import Document
from langchain_core.vectorstores import InMemoryVectorStore, VectorStore

from dat_integrations.core.threads import child_pool, scan_pool
from dat_integrations.langchain.lineage import IN_PROCESS_STORES, has_own_async, is_langchains
from dat_integrations.langchain.taps import Tap

# How stores refuse to give scores: not at all, not in hybrid mode, or not with these arguments.
_REFUSALS = (NotImplementedError, ValueError, TypeError)


class StoreTap(Tap):
    """Runs the store's `similarity_search`, which mostly calls a scored form that we can watch.

    Where it calls none, a second search supplies the scores and the first still decides the hits.
    Where the two cannot differ, the scored search is used alone.
    """

    def __init__(self, store: VectorStore, depth: int | None) -> None:
        super().__init__(store)
        vars(self).update(_wanted_hits=depth)

    def __getattr__(self, name: str) -> Any:
        if "similarity_search" not in name:
            return getattr(self._tapped, name)
        method = self._watched(name)
        if not name.endswith(("_with_score", "_with_score_by_vector")):
            return method
        return partial(self._anoting if name.startswith("a") else self._noting, method)

    def similarity_search(self, *args: Any, **kwargs: Any) -> list[Document]:
        kwargs = self._deepened(args, kwargs)
        scored = partial(self._tapped.similarity_search_with_score, *args, **kwargs)
        stock, seen = self._is_stock(kwargs), len(self._noted)
        if stock:
            with contextlib.suppress(*_REFUSALS):
                return self._note(scored())
        documents: list[Document] = self._watched("similarity_search")(*args, **kwargs)
        if documents and not stock and len(self._noted) == seen:
            with contextlib.suppress(*_REFUSALS):
                self._note(scored())
        return documents

    async def asimilarity_search(self, *args: Any, **kwargs: Any) -> list[Document]:
        kwargs = self._deepened(args, kwargs)
        stock, seen = self._is_stock(kwargs), len(self._noted)
        if stock:
            with contextlib.suppress(*_REFUSALS):
                return self._note(await self._ascored(args, kwargs))
        documents: list[Document] = await self._watched("asimilarity_search")(*args, **kwargs)
        if documents and not stock and len(self._noted) == seen:
            with contextlib.suppress(*_REFUSALS):
                self._note(await self._ascored(args, kwargs))
        return documents

    async def _ascored(self, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
        store = self._tapped
        if type(store).__module__ in IN_PROCESS_STORES and args and store.embeddings:
            # Their own async search scans every vector on the event loop, or on its executor.
            vector = await store.embeddings.aembed_query(args[0])
            scan = store.similarity_search_with_score_by_vector
            # FAISS lets go of the interpreter's lock, and a filter is the user's own code.
            computes = type(store) is InMemoryVectorStore and not kwargs.get("filter")
            pool = scan_pool if computes else child_pool
            return await pool.arun(partial(scan, vector, *args[1:], **kwargs))
        if has_own_async(store, "similarity_search_with_score"):
            return await store.asimilarity_search_with_score(*args, **kwargs)
        return await child_pool.arun(partial(store.similarity_search_with_score, *args, **kwargs))

    def _watched(self, name: str) -> Any:
        """The store's method with the tap as its `self`, so that the calls it makes are seen."""
        method = getattr(self._tapped, name)
        if isinstance(method, MethodType) and method.__self__ is self._tapped:
            return MethodType(method.__func__, self)
        return method

    def _noting(self, method: Any, /, *args: Any, **kwargs: Any) -> Any:
        scored = list(method(*args, **kwargs))
        self._note(scored)
        return scored

    async def _anoting(self, method: Any, /, *args: Any, **kwargs: Any) -> Any:
        scored = list(await method(*args, **kwargs))
        self._note(scored)
        return scored

    def _is_stock(self, kwargs: dict[str, Any]) -> bool:
        """Whether this is LangChain's own store, with no filter that it could overlook."""
        kind = type(self._tapped)
        if not is_langchains(kind) or any("similarity_search" in key for key in vars(self._tapped)):
            return False
        return kwargs.keys() <= {"k"} or kind.__module__ in IN_PROCESS_STORES

    def _deepened(self, args: tuple[Any, ...], kwargs: dict[str, Any]) -> dict[str, Any]:
        if self._wanted_hits is None or len(args) > 1 or "k" in kwargs:
            return kwargs
        return {**kwargs, "k": max(self._wanted_hits, default_k(self._tapped.__class__))}


@lru_cache(maxsize=256)
def default_k(store: type[VectorStore]) -> int:
    """How many hits a store returns when it is not told."""
    k = inspect.signature(store.similarity_search).parameters.get("k")
    return k.default if k is not None and isinstance(k.default, int) else 4

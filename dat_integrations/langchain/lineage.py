"""What an object's class says of it: which known class it extends, and whether it is truly async.

LangChain gives everything an async form. The default runs on the loop's executor, whose few threads
throttle concurrent queries and hold up the process's exit, so such work goes to our own threads.
"""

from functools import lru_cache
from typing import Any

from langchain_core.embeddings import Embeddings
from langchain_core.language_models import BaseChatModel, BaseLLM
from langchain_core.retrievers import BaseRetriever
from langchain_core.runnables import (
    Runnable,
    RunnableLambda,
    RunnableSequence,
    RunnableWithFallbacks,
)
from langchain_core.runnables.base import RunnableBindingBase
from langchain_core.runnables.configurable import DynamicRunnable
from langchain_core.vectorstores import VectorStore, VectorStoreRetriever

_DEFAULTS = frozenset(
    {
        "langchain_core.embeddings.embeddings",
        "langchain_core.language_models.chat_models",
        "langchain_core.language_models.llms",
        "langchain_core.retrievers",
        "langchain_core.runnables.base",
        "langchain_core.vectorstores.base",
    }
)
IN_PROCESS_STORES = frozenset(
    {"langchain_core.vectorstores.in_memory", "langchain_community.vectorstores.faiss"}
)
"""The modules of stores whose async search waits for the embedding model and nothing else."""


@lru_cache(maxsize=256)
def known_classes(kind: type) -> frozenset[str]:
    """Name the LangChain classes that a class extends, without importing their packages."""
    return frozenset(base.__name__ for base in kind.__mro__ if is_langchains(base))


def is_langchains(kind: type) -> bool:
    """Whether a class comes from LangChain or one of its integration packages."""
    return kind.__module__.startswith("langchain_")


def is_async(runnable: Runnable[Any, Any]) -> bool:
    """Whether to call `ainvoke`, rather than `invoke` on a thread."""
    kind: type = type(runnable)
    if async_skips_override(kind):
        return False
    if _has_own(kind, "ainvoke") and not isinstance(runnable, _WRAPPERS):
        return True
    if isinstance(runnable, BaseRetriever):
        if _has_own(kind, "_aget_relevant_documents"):
            return True
        return isinstance(runnable, VectorStoreRetriever) and _store_is_async(runnable)
    if isinstance(runnable, BaseChatModel | BaseLLM):
        return _has_own(kind, "_acall") or (
            _has_own(kind, "_agenerate")
            and not _overrides_sync_only(kind, "_generate", "_agenerate")
        )
    if isinstance(runnable, RunnableLambda):
        return hasattr(runnable, "afunc")
    if isinstance(runnable, _WRAPPERS):
        return any(map(is_async, _wrapped(runnable)))
    return kind.ainvoke is not Runnable.ainvoke  # type: ignore[attr-defined]


@lru_cache(maxsize=256)
def async_skips_override(kind: type) -> bool:
    """Whether a class changes how it answers for sync calls only."""
    if _overrides_sync_only(kind, "invoke", "ainvoke"):
        return True
    retrieval = "_get_relevant_documents", "_aget_relevant_documents"
    # Unless the same class, or a later one, takes care of async calls in `ainvoke`.
    return _overrides_sync_only(kind, *retrieval) and _overrides_sync_only(
        kind, retrieval[0], "ainvoke"
    )


def embeds_async(embeddings: Embeddings | None) -> bool:
    """Whether an embedding model has an async form of its own."""
    kind: type = type(embeddings)
    return _has_own(kind, "aembed_query")


def has_own_async(store: VectorStore, method: str) -> bool:
    """Whether a store implements the async form of a method itself."""
    return _has_own(store.__class__, f"a{method}")


_WRAPPERS = (RunnableBindingBase, RunnableWithFallbacks, RunnableSequence, DynamicRunnable)


def _wrapped(wrapper: Runnable[Any, Any]) -> list[Runnable[Any, Any]]:
    if isinstance(wrapper, RunnableBindingBase):
        return [wrapper.bound]
    if isinstance(wrapper, RunnableWithFallbacks):
        return list(wrapper.runnables)
    if isinstance(wrapper, RunnableSequence):
        # Prompts and parsers have async forms too, but never wait for anything.
        instant = {"BasePromptTemplate", "BaseOutputParser"}
        return [step for step in wrapper.steps if instant.isdisjoint(known_classes(type(step)))]
    return [wrapper.default] if isinstance(wrapper, DynamicRunnable) else []


def _store_is_async(retriever: VectorStoreRetriever) -> bool:
    store = retriever.vectorstore
    kind: type = store.__class__
    if retriever.search_type == "mmr":
        methods = ["max_marginal_relevance_search"]
    elif retriever.search_type == "similarity":
        methods = ["similarity_search", "similarity_search_with_score"]
    else:
        methods = ["similarity_search_with_score", "similarity_search_with_relevance_scores"]
    for name in methods:
        patched = name in vars(store) and f"a{name}" not in vars(store)
        if patched or _overrides_sync_only(kind, name, f"a{name}"):
            return False
    own = {getattr(kind, f"a{name}").__module__ for name in methods} - _DEFAULTS
    return bool(own) and (not own <= IN_PROCESS_STORES or embeds_async(store.embeddings))


@lru_cache(maxsize=1024)
def _has_own(kind: type, method: str) -> bool:
    return hasattr(kind, method) and getattr(kind, method).__module__ not in _DEFAULTS


@lru_cache(maxsize=1024)
def _overrides_sync_only(kind: type, sync: str, asynchronous: str) -> bool:
    """The inherited async form would skip such an override, and with it any filter that it adds."""
    for base in kind.__mro__:
        if asynchronous in vars(base):
            return False
        if sync in vars(base):
            return True
    return False

"""A child as it is called for one query: resolved, deepened, and tapped for its scores."""

from typing import Any, NamedTuple

from langchain_core.runnables import Runnable, RunnableBinding, RunnableConfig
from langchain_core.runnables.configurable import DynamicRunnable
from langchain_core.runnables.retry import RunnableRetry
from langchain_core.vectorstores import VectorStoreRetriever

from dat_integrations.langchain.embedded import EmbeddedBM25Retriever, EmbeddedRetriever
from dat_integrations.langchain.lineage import is_langchains, known_classes
from dat_integrations.langchain.store_tap import StoreTap, default_k
from dat_integrations.langchain.taps import BM25Tap, IndexTap, Tap, TFIDFTap


class Probe(NamedTuple):
    """`runnable` is what to invoke. If it has to differ from the user's child, it is a copy."""

    child: Runnable[Any, Any]
    """The user's own object, inside any wrappers."""
    runnable: Runnable[Any, Any]
    config: RunnableConfig
    kwargs: dict[str, Any]
    tap: Tap | None = None
    scoring: str = ""
    """What the tap's scores are called in a decision."""


def probe(child: Any, config: RunnableConfig, kwargs: dict[str, Any], depth: int | None) -> Probe:
    """Prepare a child to return at least `depth` hits, with scores, as far as its kind allows."""
    known = known_classes(child.__class__)
    if "BaseRetriever" not in known:
        return _unwrapped(child, config, kwargs, depth)
    if "VectorStoreRetriever" in known:
        return _vector(child, config, kwargs, depth)
    if "MultiVectorRetriever" in known and child.search_type != "mmr":
        # Its store's scores are those of chunks, not of the documents that it returns.
        deeper = _deepened(child.search_kwargs, depth, default_k(child.vectorstore.__class__))
        return Probe(child, child.model_copy(update={"search_kwargs": deeper}), config, kwargs)
    tap: Tap
    if "BM25Retriever" in known and _is_rank_bm25(child.vectorizer):
        field, tap, scoring = "vectorizer", BM25Tap(child), "bm25"
    elif "TFIDFRetriever" in known:
        field, tap, scoring = "vectorizer", TFIDFTap(child), "tfidf"
    elif EmbeddedRetriever in type(child).__mro__:
        field, tap, scoring = "index", IndexTap(child.index), child.scoring
    else:
        return Probe(child, child, config, kwargs)
    tapped = child.model_copy(update={field: tap, "k": max(child.k, depth or 0)})
    return Probe(child, tapped, config, kwargs, tap, scoring)


def only_computes(call: Probe) -> bool:
    """Whether a child is a stock BM25. A subclass, or the user's own tokenizer, may wait."""
    child: Any = call.child
    if type(call.tap) is BM25Tap and is_langchains(type(child)):
        return getattr(child.preprocess_func, "__module__", None) == type(child).__module__
    return type(child) is EmbeddedBM25Retriever


def _unwrapped(
    child: Runnable[Any, Any], config: RunnableConfig, kwargs: dict[str, Any], depth: int | None
) -> Probe:
    if isinstance(child, DynamicRunnable):
        return probe(*child.prepare(config), kwargs, depth)
    if type(child) is RunnableBinding:
        return probe(child.bound, child._merge_configs(config), {**child.kwargs, **kwargs}, depth)
    if type(child) is RunnableRetry:
        inner = probe(child.bound, child._merge_configs(config), {**child.kwargs, **kwargs}, depth)
        update = {"bound": inner.runnable, "kwargs": {}, "config": {}, "config_factories": []}
        return inner._replace(runnable=child.model_copy(update=update))
    return Probe(child, child, config, kwargs)


def _vector(
    child: VectorStoreRetriever, config: RunnableConfig, kwargs: dict[str, Any], depth: int | None
) -> Probe:
    # A deeper MMR search runs out of candidates to choose from, and becomes a plain one.
    if child.search_type not in ("similarity", "similarity_score_threshold"):
        return Probe(child, child, config, kwargs)
    store = child.vectorstore
    update: dict[str, Any] = {}
    if "k" in kwargs:
        kwargs = _deepened(kwargs, depth, 0)
    # A subclass may pass a k of its own beside search_kwargs; where it passes none, the tap does.
    elif "k" in child.search_kwargs or is_langchains(type(child)):
        update["search_kwargs"] = _deepened(child.search_kwargs, depth, default_k(type(store)))
    if child.search_type != "similarity":
        return Probe(child, child.model_copy(update=update), config, kwargs)
    tap = update["vectorstore"] = StoreTap(store, depth)
    return Probe(child, child.model_copy(update=update), config, kwargs, tap, "vector store")


def _deepened(arguments: dict[str, Any], depth: int | None, default: int) -> dict[str, Any]:
    k = arguments.get("k", default)
    return arguments if depth is None or k is None or k >= depth else {**arguments, "k": depth}


def _is_rank_bm25(vectorizer: object) -> bool:
    return getattr(getattr(vectorizer, "get_top_n", None), "__module__", None) == "rank_bm25"

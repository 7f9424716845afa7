"""How a child is asked: deep enough, without BM25's padding, and without blocking a loop.

The hits always come from the child's own `retrieve`, so its filters, overrides and tracing apply.
Whatever has to differ is set on a shallow copy made for the one query.
"""

import copy
import operator
from collections.abc import Callable
from functools import lru_cache, partial
from typing import Any

from llama_index.core.retrievers import (
    BaseRetriever,
    RecursiveRetriever,
    TransformRetriever,
    VectorIndexRetriever,
)
from llama_index.core.schema import NodeWithScore, QueryBundle
from llama_index.core.vector_stores import SimpleVectorStore
from llama_index.core.vector_stores.types import VectorStoreQueryMode

from dat_integrations.core.threads import child_pool, scan_pool
from dat_integrations.llama_index.blocking import (
    Threaded,
    blocking_steps,
    off_the_loop,
    only_blocks,
    retrieves_async,
)
from dat_integrations.llama_index.bm25 import EmbeddedBM25Retriever
from dat_integrations.llama_index.instrumentation import forget_events

# In the other modes (MMR, hybrid, the learners) the number asked for changes what comes first.
_KEYWORD_MODES = (VectorStoreQueryMode.SPARSE, VectorStoreQueryMode.TEXT_SEARCH)
_PLAIN_MODES = (VectorStoreQueryMode.DEFAULT, *_KEYWORD_MODES)
_BM25 = "llama_index.retrievers.bm25.base"  # By name, since its package is optional.

_WRAPPERS_DEEP = 3
"""How far inside other retrievers a BM25 one is looked for. It also ends a cycle."""


def check_child(name: str, child: object) -> None:
    if not isinstance(child, BaseRetriever):
        hint = ": pass index.as_retriever()" if hasattr(child, "as_retriever") else ""
        raise TypeError(
            f"{name} must be a LlamaIndex retriever, not a {type(child).__name__}{hint}"
        )


def is_filtered(child: BaseRetriever) -> bool:
    """Whether a child visibly withholds some of its nodes."""
    return any(
        getattr(child, name, None) for name in ("_filters", "_doc_ids", "corpus_weight_mask")
    )


def is_narrowed(child: BaseRetriever | None) -> bool:
    """Whether a new vector child has `node_ids` for part of its index, or its store's filter."""
    if not isinstance(child, VectorIndexRetriever):
        return False
    # as_retriever() itself names every node.
    some_nodes = 0 < len(child._node_ids or ()) < len(child._index.index_struct.nodes_dict)
    return some_nodes or any("filter" in name or "where" in name for name in child._kwargs)


def ask(child: BaseRetriever, query: QueryBundle, depth: int | None) -> list[NodeWithScore]:
    """Return a child's hits: at least `depth` of them, where it can be deepened."""
    # A child writes its embedding into the bundle.
    return _prepared(child, depth).retrieve(copy.copy(query))


async def aask(child: BaseRetriever, query: QueryBundle, depth: int | None) -> list[NodeWithScore]:
    """The same, without blocking the event loop."""
    if not retrieves_async(child.__class__):
        pool = scan_pool if _only_computes(child) else child_pool
        return await pool.arun(partial(ask, child, query, depth))
    child = _prepared(child, depth)
    if isinstance(child, VectorIndexRetriever):
        child = _unblocked(child)
    steps = {name: off_the_loop(getattr(child, name)) for name in blocking_steps(child.__class__)}
    return await _with(child, **steps).aretrieve(copy.copy(query))


def _prepared(child: BaseRetriever, depth: int | None, nesting: int = 0) -> BaseRetriever:
    forget_events(child)
    if isinstance(child, VectorIndexRetriever):
        forget_events(child._embed_model)
        return _deepened(child, depth)
    if isinstance(child, EmbeddedBM25Retriever):
        return _with(child, similarity_top_k=max(child.similarity_top_k, depth or 0))
    if _is_bm25(child.__class__):
        return _prepared_bm25(child, depth)
    return child if nesting == _WRAPPERS_DEEP else _prepared_wrapper(child, depth, nesting + 1)


def _prepared_wrapper(wrapper: BaseRetriever, depth: int | None, nesting: int) -> BaseRetriever:
    """Prepare the retrievers inside another, whose padding would leak through it."""
    # Only a TransformRetriever is known to hand on its inner retriever's hits as they are.
    depth = depth if isinstance(wrapper, TransformRetriever) else None
    # A user's own wrapper may keep state, so it is copied only to stop a leak.
    stateless = wrapper.__class__.__module__.startswith("llama_index.")

    def prepared(inner: Any) -> Any:
        if not _is_retriever(inner.__class__):
            return inner
        other = _prepared(inner, depth, nesting)
        harmless = _is_bm25(inner.__class__) and not (stateless or is_filtered(inner))
        return inner if harmless else other

    changes: dict[str, object] = {}
    for name, held in vars(wrapper).copy().items():
        if held.__class__ in (list, tuple):
            if any(_is_retriever(first.__class__) for first in held[:1]):
                others = list(map(prepared, held))
                if any(map(operator.is_not, others, held)):
                    changes[name] = held.__class__(others)
        elif name == "_retriever_dict" and isinstance(wrapper, RecursiveRetriever):
            changes[name] = {key: prepared(inner) for key, inner in held.items()}
        elif (other := prepared(held)) is not held:
            changes[name] = other
    return _with(wrapper, **changes)


def _deepened(child: VectorIndexRetriever, depth: int | None) -> BaseRetriever:
    mode = child._vector_store_query_mode
    if depth is None or mode not in _PLAIN_MODES:
        return child
    limits = ["_similarity_top_k", *(["_sparse_top_k"] if mode in _KEYWORD_MODES else [])]
    return _with(
        child, **{name: depth for name in limits if (getattr(child, name) or depth) < depth}
    )


def _prepared_bm25(child: Any, depth: int | None) -> BaseRetriever:
    hits = child.similarity_top_k
    if depth is not None:
        # It raises when asked for more hits than it has nodes.
        hits = min(max(hits, depth), int(child.bm25.scores["num_docs"]))
    # The padding has to go before this step, which turns an IndexNode's score of 0 into 1.
    return _with(
        child,
        similarity_top_k=hits,
        _handle_recursive_retrieval=partial(_unpadded, child._handle_recursive_retrieval),
        _ahandle_recursive_retrieval=partial(_unpadded, child._ahandle_recursive_retrieval),
    )


def _unpadded(
    step: Callable[..., Any], query_bundle: QueryBundle, nodes: list[NodeWithScore]
) -> Any:
    """BM25 fills its answer with nodes scored 0, among them those that its filter excludes."""
    return step(query_bundle, [hit for hit in nodes if hit.score != 0])


def _only_computes(child: BaseRetriever) -> bool:
    """Whether this is a stock BM25. A subclass, or an object that a node links to, may wait."""
    kind = type(child)
    return (kind is EmbeddedBM25Retriever or kind.__module__ == _BM25) and not child.object_map


def _unblocked(child: VectorIndexRetriever) -> BaseRetriever:
    store, model = child._vector_store, child._embed_model
    changes = {}
    # Qdrant's aquery is real, but raises unless the store was given an async client.
    if only_blocks(store.__class__, "aquery") or getattr(store, "_aclient", True) is None:
        pool = scan_pool if type(store) is SimpleVectorStore else child_pool
        changes["_vector_store"] = Threaded(store, "query", pool)
    if only_blocks(model.__class__, "_aget_query_embedding"):
        changes["_embed_model"] = Threaded(model, "get_agg_embedding_from_queries")
    return _with(child, **changes)


def _with(child: BaseRetriever, /, **changes: object) -> BaseRetriever:
    if not changes:
        return child
    other = copy.copy(child)
    vars(other).update(changes)
    return other


@lru_cache(maxsize=256)
def _is_retriever(kind: type) -> bool:
    return issubclass(kind, BaseRetriever)


@lru_cache(maxsize=256)
def _is_bm25(kind: type) -> bool:
    return any(base.__module__ == _BM25 for base in kind.__mro__)

"""From a decision to documents. Children hand out their stored objects, so results are copies."""

from typing import Any

from langchain_core.documents import Document

from dat_integrations.core.decision import Decision

_PLAIN = frozenset({str, int, float, bool, type(None)})


def results(decision: Decision, k: int, annotate: bool) -> list[Document]:
    """Return the first `k` hits, with the decision's figures in their metadata if asked."""
    documents = []
    for hit_id, score in decision._ranked[:k]:
        document = fresh(decision._candidates.item(hit_id))
        if annotate:
            metadata = document.metadata
            metadata["dat_score"] = score
            metadata["dat_alpha"] = decision.alpha
            metadata["dat_reason"] = decision.reason
            if hit_id in decision.grades:
                metadata["dat_grade"] = decision.grades[hit_id]
            else:  # One left by an earlier query would pass for this query's.
                metadata.pop("dat_grade", None)
        documents.append(document)
    return documents


def fresh(document: Document) -> Document:
    """Copy a document, so that changing the copy or its metadata leaves the original alone."""
    copy = document.__copy__()
    vars(copy)["metadata"] = _copied(document.metadata)
    return copy


def _copied(value: Any) -> Any:
    kind = type(value)
    if kind is dict:
        return {key: item if type(item) in _PLAIN else _copied(item) for key, item in value.items()}
    if kind is list:
        return [item if type(item) in _PLAIN else _copied(item) for item in value]
    # A numpy number, such as a reranker's score, breaks LangGraph's checkpoints.
    if kind.__module__ == "numpy" and getattr(value, "ndim", None) == 0:
        return value.item()
    return value.copy() if isinstance(value, dict | list | set) else value

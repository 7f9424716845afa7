"""Reasons to doubt a tuning result, in words for the report."""

import math

import numpy as np

from dat_integrations.tuning.measures.scores import ABSENT, Floats, Ints, Scores
from dat_integrations.tuning.rules import RULES


def cautions(scores: Scores) -> list[str]:
    """Every warning that the data call for, the reader's own first."""
    found, say = list(scores.notes), RULES["warnings"]
    if len(scores) < RULES["few_queries"]:
        found.append(say["few_queries"].format(queries=len(scores), **RULES))
    if not scores.reachable.any():
        found.append(say["nothing_relevant"])
    elif scores.gain.all():
        found.append(say["all_relevant"])
    for child, rank in (("dense", scores.dense_rank), ("sparse", scores.sparse_rank)):
        if (rank == ABSENT).all():
            found.append(say["no_hits"].format(child=child))
    if _looks_reversed(scores, scores.dense, scores.dense_rank):
        found.append(say["distance_reversed" if scores.dense_is_distance else "dense_reversed"])
    if _looks_reversed(scores, scores.sparse, scores.sparse_rank):
        found.append(say["sparse_reversed"])
    return found


def _looks_reversed(scores: Scores, share: Floats, rank: Ints) -> bool:
    """A sign test over the queries: do a child's relevant hits score below its other hits?"""
    query, returned, relevant = scores.query, rank != ABSENT, scores.gain > 0
    means = []
    for rows in (returned & relevant, returned & ~relevant):
        counts = np.bincount(query[rows], minlength=len(scores))
        sums = np.bincount(query[rows], share[rows], minlength=len(scores))
        means.append(np.divide(sums, counts, np.full(len(scores), np.nan), where=counts > 0))
    lead = means[0] - means[1]
    below, above = int((lead < -RULES["tolerance"]).sum()), int((lead > RULES["tolerance"]).sum())
    return bool(below - above > RULES["reversed_z"] * math.sqrt(below + above))

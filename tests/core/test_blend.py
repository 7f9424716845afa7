import math
import random

import pytest

from dat_integrations import Hit
from dat_integrations.policies import RRF, Fixed
from tests.core.scripted import child, decide, order, random_children

DENSE = child(a=0.9, b=0.7, c=0.5)  # Normalised: 1, 0.5, 0.
SPARSE = child(b=12, d=8, a=4, e=2)  # Normalised: 1, 0.6, 0.2, 0.


def scores(decision):
    return {hit.id: hit.score for hit in decision.hits}


def test_a_blend_worked_out_by_hand():
    decision = decide(DENSE, SPARSE, policy=Fixed(0.8))
    assert list(scores(decision).items()) == [
        ("a", 0.84),
        ("b", 0.6),
        ("d", 0.12),
        ("c", 0.0),
        ("e", 0.0),
    ]


def test_reciprocal_rank_fusion_worked_out_by_hand():
    decision = decide(DENSE, SPARSE, policy=RRF(k=1))
    assert order(decision) == ["b", "a", "d", "c", "e"]
    assert list(scores(decision).values()) == pytest.approx([5 / 6, 3 / 4, 1 / 3, 1 / 4, 1 / 5])


def test_distances_blend_like_the_similarities_they_mirror():
    distances = decide(child(a=0.1, b=0.3, c=0.5), SPARSE, policy=Fixed(0.8))
    assert scores(distances) == scores(decide(DENSE, SPARSE, policy=Fixed(0.8)))


@pytest.mark.parametrize("middle", [None, math.nan, math.inf, 7, "high"])
def test_scores_that_are_missing_or_out_of_order_give_way_to_ranks(middle):
    decision = decide(child(a=3, b=middle, c=2.9), child(), policy=Fixed(1))
    assert scores(decision) == {"a": 1, "b": 0.5, "c": 0}
    assert decision.hits[0].dense.scoring == "rank"


@pytest.mark.parametrize("hits", [{"a": -4}, {"a": 2, "b": 2}])
def test_one_hit_or_equal_scores_give_one(hits):
    assert scores(decide(child(**hits), child(), policy=Fixed(1))) == dict.fromkeys(hits, 1)


def test_of_repeats_the_first_counts():
    hits = [Hit("a", "first", 9), Hit("b", "b", 5), Hit("c", "c", 4), Hit("a", "again", 0)]
    decision = decide(lambda query: hits, child(), policy=Fixed(1))
    assert scores(decision) == {"a": 1, "b": 0.2, "c": 0}
    assert decision.hits[0].text == "first"


@pytest.mark.parametrize(("alpha", "expected"), [(0.5, "axby"), (0.49, "xayb")])
def test_ties_go_to_the_heavier_child(alpha, expected):
    decision = decide(child(a=1, b=0), child(x=1, y=0), policy=Fixed(alpha))
    assert "".join(order(decision)) == expected


def test_rounding_noise_does_not_break_a_tie():
    # 0.5 * 0.1 + 0.5 * 0.2 exceeds 0.5 * 0.3 in floating point.
    dense, sparse = child(top=1, a=0.3, b=0.1, end=0), child(top=1, b=0.2, end=0)
    assert order(decide(dense, sparse, policy=Fixed(0.5))) == ["top", "a", "b", "end"]


@pytest.mark.parametrize("ties", [False, True])
def test_at_either_end_the_order_is_that_childs_own(ties):
    rng = random.Random(1)
    for _ in range(200):
        children = random_children(rng, ties=ties)
        for side, alpha in (("dense", 1), ("sparse", 0)):
            own = [hit.id for hit in children[side]("")]
            assert order(decide(**children, policy=Fixed(alpha)))[: len(own)] == own

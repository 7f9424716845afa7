import asyncio
import random

import pytest

from dat_integrations import DAT
from dat_integrations.core.policies import Rerank
from dat_integrations.policies import Cascade, Fixed
from tests.core.scripted import TableJudge, child, decide, order, random_children

# At alpha 0.5: s 0.8, d 0.7, then a 0.58 down to j 0.26, and z 0. d leads above alpha 0.6.
MIDDLE = {name: 0.58 - 0.04 * place for place, name in enumerate("abcefghij")}
DENSE = child(d=1, s=0.6, **MIDDLE, z=0)
SPARSE = child(s=1, **dict(list(MIDDLE.items())[:5]), d=0.4, **dict(list(MIDDLE.items())[5:]), z=0)


def cascade(judge, dense=DENSE, sparse=SPARSE, **options):
    return decide(dense, sparse, judge, policy=Cascade(**options))


def test_a_clear_leader_needs_no_judge():
    judge, both = TableJudge(), child(a=1, b=0.75, c=0)
    assert cascade(judge, both, both).reason == "agreed"
    assert judge.calls == []


def test_a_narrow_leader_is_graded_with_the_runner_up():
    judge, both = TableJudge(a=2, b=5), child(a=1, b=0.9, c=0)
    decision = cascade(judge, both, both)
    assert judge.calls == [["a", "b"]]
    assert (order(decision), decision.reason, decision.alpha) == (["b", "a", "c"], "judged", 0.5)


def test_a_direct_hit_ends_the_search_and_sets_the_nearest_alpha_that_favours_it():
    judge = TableJudge(d=5, s=2)
    decision = cascade(judge)
    assert judge.calls == [["d", "s"]]
    assert (order(decision)[:3], decision.alpha) == (["d", "s", "a"], 0.61)
    assert decision.notes == ("hit 1 was promoted from place 2 in the blend, with a grade of 5",)


def test_a_winner_that_already_leads_keeps_the_prior():
    decision = cascade(TableJudge(s=5))
    assert (order(decision)[0], decision.alpha, decision.notes) == ("s", 0.5, ())


def test_without_a_direct_hit_it_looks_deeper_four_at_a_time():
    judge = TableJudge(s=1, d=2, h=5)
    decision = cascade(judge)
    assert judge.calls == [["d", "s"], ["a", "b", "c", "e"], ["f", "g", "h", "i"]]
    assert order(decision)[0] == "h"
    assert "hit 1 was promoted from place 9 in the blend" in str(decision)


def test_a_close_passage_ends_the_search_after_one_step():
    judge = TableJudge(s=4, h=5)
    assert order(cascade(judge))[0] == "s"
    assert len(judge.calls) == 2


@pytest.mark.parametrize(
    ("grades", "first"),
    [
        ({"s": 0, "a": 1}, "s"),
        ({"s": 3, "a": 4}, "s"),
        ({"s": 1, "a": 4}, "a"),
        ({"s": 4, "a": 5}, "a"),
    ],
)
def test_a_deeper_passage_needs_clear_evidence(grades, first):
    assert order(cascade(TableJudge(**grades)))[0] == first


def test_a_later_failure_keeps_what_earlier_calls_established():
    decision = cascade(TableJudge(fails_at=2, d=4, s=1))
    assert (order(decision)[0], decision.reason, decision.judge_calls) == ("d", "judged", 2)
    assert decision.grades == {"d": 4, "s": 1}
    assert "the line is down" in decision.error


def test_a_first_failure_ranks_at_the_prior():
    decision = cascade(TableJudge(fails_at=1))
    assert decision.reason == "judge_failed"
    assert decision.hits == decide(DENSE, SPARSE, policy=Fixed(0.5)).hits


def test_a_reranker_orders_the_first_hits_by_grade_alone():
    decision = decide(DENSE, SPARSE, TableJudge(a=2, d=1, b=5), policy=Rerank(3))
    assert order(decision)[:4] == ["a", "d", "s", "b"]


@pytest.mark.parametrize("ties", [False, True])
def test_what_holds_for_any_children_and_any_grades(ties):
    rng = random.Random(6)
    for round_number in range(400):
        children, limit, prior = random_children(rng, ties=ties), rng.randint(2, 10), rng.random()
        judge = TableJudge(**{f"d{number}": rng.uniform(0, 4.7) for number in range(18)})
        dat = DAT(**children, judge=judge, policy=Cascade(limit), prior_alpha=prior)
        decision = dat.search("query")
        asked = [passage for call in judge.calls for passage in call]
        scores = [hit.score for hit in decision.hits]
        assert len(set(asked)) == len(asked) <= limit
        assert set(order(decision)[: len(asked)]) == set(asked)
        assert sorted(order(decision)) == sorted(order(decide(**children, policy=Fixed(0.5))))
        assert scores == sorted(scores, reverse=True)
        assert 0 <= scores[-1] <= scores[0] <= 1

        def first_at(alpha, children=children):
            return order(decide(**children, policy=Fixed(alpha)))[0]

        winning = [step / 10 for step in range(11) if first_at(step / 10) == order(decision)[0]]
        if len(winning) > 1:
            assert first_at(decision.alpha) == order(decision)[0]
            assert abs(decision.alpha - prior) <= min(abs(a - prior) for a in winning) + 0.011
        if round_number < 20:
            assert asyncio.run(dat.asearch("query")).hits == decision.hits

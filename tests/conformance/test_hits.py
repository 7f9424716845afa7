"""Both retrievers give the core's result for the same hits, however odd those are."""

import logging
import math
import random

import pytest

from dat_integrations import DAT, Hit
from dat_integrations.judges import CachedJudge
from dat_integrations.policies import RRF, Cascade, Fixed, TopOne
from tests.conformance.corpus import Witness


def hits(*pairs):
    return [(name, f"text {name}", score) for name, score in pairs]


def over(driver, dense, sparse, **options):
    options = {"judge": Witness(), "k": 50, **options}
    return driver.retriever(driver.scripted(dense), driver.scripted(sparse), **options)


def ranked(results):
    return [(result.key, result.score) for result in results]


def random_hits(generator):
    names = generator.choices("abcdefghijkl", k=generator.choice([0, 1, 2, 5, 9, 9]))
    kind = generator.choice(["similarity", "similarity", "distance", "ties", "holes", "shuffled"])
    scores = [generator.randint(0, 2) if kind == "ties" else generator.gauss(0, 5) for _ in names]
    if kind != "shuffled":
        scores.sort(reverse=kind != "distance")
    if kind == "holes" and names:
        scores[generator.randrange(len(names))] = generator.choice([None, math.nan, math.inf])
    return hits(*zip(names, scores, strict=True))


def as_function(rows):
    return lambda query: [Hit(text, text, score) for _, text, score in rows]


class ByText:
    def __init__(self, seed):
        self.seed = seed

    def grade(self, query, passages):
        return [random.Random(f"{self.seed} {passage}").randint(0, 5) for passage in passages]


def test_order_scores_and_alpha_are_the_cores_for_random_hits(driver, run, explain):
    generator, reasons = random.Random(2503), set()
    for case in range(150):
        dense, sparse = random_hits(generator), random_hits(generator)
        options = {
            "judge": ByText(case),
            "policy": generator.choice([TopOne(), TopOne(), Cascade(), RRF(), Fixed(0.3)]),
            "prior_alpha": generator.choice([0.5, 0.5, 0.2, 0.9]),
        }
        core = DAT(dense=as_function(dense), sparse=as_function(sparse), **options).search("q")
        retriever = over(driver, dense, sparse, **options)
        decision = explain(retriever, "q")
        assert [(r.text, r.score) for r in run(retriever, "q")] == [
            (hit.text, hit.score) for hit in core.hits
        ], case
        assert (decision.alpha, decision.reason) == (core.alpha, core.reason), case
        assert decision.grades == core.grades, case
        reasons.add(core.reason)
    assert reasons >= {"judged", "agreed", "dense_only", "sparse_only", "empty", "unjudged"}


def test_a_blend_worked_out_by_hand(driver, run):
    # Dense: a 1, b 0.75, c 0. Sparse: c 1, b 0.5, d 0. Grades 3 and 1 give alpha 0.8.
    dense, sparse = hits(("a", 0.9), ("b", 0.8), ("c", 0.5)), hits(("c", 12), ("b", 7), ("d", 2))
    judge = Witness(3, 1)
    results = run(over(driver, dense, sparse, judge=judge, k=3), "why?")
    assert ranked(results) == [("a", 0.8), ("b", 0.7), ("c", 0.2)]
    assert judge.calls == [("why?", ["text a", "text c"])]


def test_no_hits_give_no_results_and_no_judging(driver, run, explain):
    judge = Witness()
    retriever = over(driver, [], [], judge=judge)
    assert (run(retriever, "q"), explain(retriever, "q").reason, judge.calls) == ([], "empty", [])


def test_a_lone_hit_scores_1_for_its_child(driver, run):
    retriever = over(driver, hits(("a", 0.01)), hits(("b", -3)))
    assert ranked(run(retriever, "q")) == [("a", 0.8), ("b", 0.2)]


def test_of_repeats_the_first_counts(driver, run):
    retriever = over(driver, hits(("a", 9), ("b", 7), ("a", 6), ("c", 1), ("b", 0)), [])
    assert ranked(run(retriever, "q")) == [("a", 1), ("b", 0.75), ("c", 0)]


@pytest.mark.parametrize("odd", [None, math.nan, math.inf, 99])
def test_unusable_scores_give_way_to_rank_with_one_warning(driver, run, caplog, odd):
    retriever = over(driver, hits(("a", 9), ("b", odd), ("c", 1)), [])
    for _ in range(3):
        assert ranked(run(retriever, "q")) == [("a", 1), ("b", 0.5), ("c", 0)]
    assert caplog.text.count("scored by rank") == 1


def test_children_that_never_overlap_draw_one_warning(driver, run, caplog):
    caplog.set_level(logging.WARNING, "dat_integrations")
    apart = over(driver, hits(("a", 2), ("b", 1)), hits(("c", 2), ("d", 1)))
    meeting = over(driver, hits(("a", 2), ("b", 1)), hits(("c", 2), ("a", 1)))
    for retriever, warnings in ((meeting, 0), (apart, 1)):
        for _ in range(45):
            run(retriever, "q")
        assert caplog.text.count("did not overlap") == warnings


def test_the_text_identifies_a_document_and_the_dense_copy_is_returned(driver, run):
    retriever = over(driver, [("dense-1", "same", 1)], [("sparse-7", "same", 1)])
    assert ranked(run(retriever, "q")) == [("dense-1", 1)]


@pytest.mark.parametrize("id_key", ["key", lambda document: document.metadata["key"]])
def test_id_key_says_which_documents_are_the_same(driver, run, id_key):
    dense, sparse = (
        [("1", "Title: cats", 2), ("2", "twin", 1)],
        [("1", "cats", 2), ("3", "twin", 1)],
    )
    results = run(over(driver, dense, sparse, id_key=id_key), "q")
    assert [(r.key, r.text) for r in results] == [
        ("1", "Title: cats"),
        ("2", "twin"),
        ("3", "twin"),
    ]


def test_judge_text_changes_only_what_the_judge_sees(driver, run):
    judge, titled = Witness(), lambda document: f"about {document.metadata['key']}"
    retriever = over(driver, hits(("a", 1)), hits(("b", 1)), judge=judge, judge_text=titled)
    assert [result.text for result in run(retriever, "q")] == ["text a", "text b"]
    assert judge.passages == ["about a", "about b"]


@pytest.mark.parametrize(("broken", "alpha"), [(0, 0.0), (1, 1.0)])
def test_a_failing_child_raises_or_leaves_the_others_ranking(driver, run, explain, broken, alpha):
    children = [hits(("a", 2), ("b", 1))] * 2
    children[broken] = ConnectionError("index down")
    with pytest.raises(ConnectionError, match="index down"):
        run(over(driver, *children), "q")
    tolerant = over(driver, *children, on_child_error="continue")
    decision = explain(tolerant, "q")
    assert ranked(run(tolerant, "q")) == [("a", 1), ("b", 0)]
    assert (decision.reason, decision.alpha) == ("child_failed", alpha)
    assert "index down" in decision.error


def test_two_failing_children_always_raise(driver, run):
    retriever = over(driver, OSError("one"), OSError("two"), on_child_error="continue")
    with pytest.raises(OSError, match="one"):
        run(retriever, "q")


def test_with_children_shares_the_judges_cache(driver, run):
    judge = Witness()
    retriever = over(driver, hits(("a", 1)), hits(("b", 1)), judge=CachedJudge(judge))
    copy = retriever.with_children(dense=driver.scripted(hits(("a", 2), ("c", 1))))
    assert [len(run(one, "q")) for one in (retriever, copy)] == [2, 3]
    assert len(judge.calls) == 1


def test_with_children_shares_the_judges_failure_state(driver, explain):
    judge = Witness(7)
    retriever = over(driver, hits(("a", 1)), hits(("b", 1)), judge=judge)
    for _ in range(20):
        decision = explain(retriever.with_children(dense=driver.scripted(hits(("c", 1)))), "q")
    assert "paused" in decision.error
    assert len(judge.calls) < 20


@pytest.mark.parametrize(
    "wrong",
    [
        {"prior_alpha": 1.5},
        {"prior_alpha": "0.5"},
        {"judge_timeout": 0},
        {"on_judge_error": "ignore"},
        {"on_child_error": None},
        {"child_k": 0},
        {"id_key": 3},
        {"judge_text": "title"},
        {"policy": "cascade"},
        {"judge": "gpt-4o"},
        {"judge": None},
        {"prior_alfa": 0.3},
    ],
    ids=str,
)
def test_a_wrong_argument_fails_at_construction_by_name(driver, wrong):
    with pytest.raises((TypeError, ValueError), match=next(iter(wrong))):
        over(driver, [], [], **wrong)


def test_a_child_of_the_wrong_type_fails_at_construction(driver):
    with pytest.raises(TypeError, match="sparse"):
        driver.retriever(driver.scripted([]), ["a list"], judge=Witness())

import json
import math
import random
from xml.etree import ElementTree

import pytest

from dat_integrations import DAT, Hit
from dat_integrations.core.policies import Rerank
from dat_integrations.policies import RRF, Cascade, Fixed, TopOne
from dat_integrations.tuning import evaluate
from tests.core.scripted import TableJudge, random_children
from tests.tuning.scenes import Child, Judge, labelled, prose, scene

MIXED = labelled(dense_right=10, sparse_right=20, agreed=5, lost=5)


@pytest.fixture(scope="module")
def mixed():
    return evaluate(scene(), MIXED)


@pytest.mark.parametrize(
    ("method", "first", "second"),
    [
        ("sparse", 25, 0),
        ("dense", 15, 0),
        ("rrf", 5, 30),
        ("fixed", 5, 30),
        ("best_fixed", 25, 10),
        ("dat", 35, 0),
        ("dat_tuned", 35, 0),
        ("oracle", 35, 0),
    ],
)
def test_each_method_puts_the_answer_where_a_calculation_by_hand_does(mixed, method, first, second):
    row = mixed.methods[method]
    assert row["p@1"] == pytest.approx(first / 40)
    assert row["mrr@20"] == pytest.approx((first + second / 2) / 40)
    assert row["ndcg@10"] == pytest.approx((first + second / math.log2(3)) / 40)


def test_costs_are_each_methods_own_although_the_judgments_are_shared():
    retriever = scene()
    report = evaluate(retriever, MIXED)
    assert len(retriever._engine.judge.calls) == 30
    assert retriever._dense.asked == retriever._sparse.asked == dict.fromkeys(MIXED, 1)
    for name in ("dat", "dat_tuned"):
        row = report.methods[name]
        assert (row["calls"], row["judged_per_query"], row["failures"]) == (30, 1.5, 0)
        assert row["tokens"] == {"input": 3000, "output": 60}
    assert (report.methods["rrf"]["calls"], report.methods["rrf"]["latency_ms"]) == (0, None)


def test_the_queries_whose_tops_differ_and_the_alphas_are_reported(mixed):
    data = mixed.to_dict()
    assert (data["queries"], data["tops_differ"]["queries"], data["unreachable"]) == (40, 30, 5)
    differ = data["tops_differ"]["methods"]
    assert (differ["dat"]["p@1"], differ["dat"]["judged_per_query"]) == (1, 2)
    assert differ["best_fixed"]["p@1"] == pytest.approx(2 / 3)
    alphas = {point["alpha"]: point["queries"] for point in data["methods"]["dat"]["alphas"]}
    assert alphas == {0: 20, 0.5: 10, 1: 10}
    tuned = {point["alpha"] for point in data["methods"]["dat_tuned"]["alphas"]}
    assert tuned == {0, data["best_alpha"], 1}
    assert json.loads(json.dumps(data, allow_nan=False)) == data


def test_the_text_ends_with_the_verdict(mixed):
    assert mixed.verdict == "better"
    # Ten gains of 0.5 in 40: s = 0.2193, and t(39) = 2.0227.
    assert prose(mixed).endswith(
        "Verdict: DAT is better than the best fixed alpha here: MRR@20 +0.1250 (95% interval "
        "+0.0549 to +0.1951), with 10 wins, 0 losses and 30 ties."
    )


def test_a_judge_that_prefers_the_wrong_passage_is_found_worse():
    assert evaluate(scene(Judge("bad")), MIXED).verdict == "worse"


def test_no_query_is_ranked_by_an_alpha_that_was_tuned_on_it():
    report = evaluate(scene(), labelled(dense_right=1, sparse_right=1))
    assert (report.methods["best_fixed"]["p@1"], report.methods["oracle"]["p@1"]) == (0, 1)


def test_tuning_that_loses_to_the_even_blend_is_pointed_out(mixed):
    def child(*scores):
        def search(query):
            good, bad = scores[int(query)]
            hits = [Hit("good", "good", good), Hit("bad", "bad", bad), Hit("x", "x", 0)]
            return sorted(hits, key=lambda hit: -hit.score)

        return search

    # One answer leads for alpha over 0.4 and the other under 0.6: only the middle suits both.
    dense, sparse = child((1, 0.4), (0.6, 1)), child((0.6, 1), (1, 0.4))
    report = evaluate(DAT(dense=dense, sparse=sparse, policy=RRF()), {"0": "good", "1": "good"})
    assert "worse than plain 0.5" in prose(report)
    assert "worse than plain 0.5" not in prose(mixed)


def test_a_child_alone_does_not_borrow_the_others_hits():
    methods = evaluate(scene(), labelled(dense_only=1, empty=1)).methods
    assert [methods[name]["p@1"] for name in ("sparse", "dense", "dat")] == [0, 0.5, 0.5]


def test_methods_without_a_judge_never_load_it_and_give_no_verdict():
    judge = Judge()
    judge.load = lambda: pytest.fail("the judge was loaded")
    report = evaluate(scene(judge), MIXED, methods=" RRF, best-fixed")
    assert (list(report.methods), report.verdict, judge.calls) == (["rrf", "best_fixed"], None, [])


def test_a_retriever_without_a_judge_gets_the_methods_that_need_none():
    retriever = DAT(dense=Child(0), sparse=Child(1), policy=Fixed(0.9))
    methods = evaluate(retriever, MIXED).methods
    assert "dat" not in methods
    assert methods["configured"]["p@1"] == 15 / 40
    with pytest.raises(ValueError, match="cascade needs a retriever with a judge"):
        evaluate(retriever, MIXED, methods=["cascade"])


def test_the_verdict_is_about_the_users_own_policy():
    report = evaluate(scene(policy=Cascade()), MIXED)
    assert report.methods["configured"]["judged_per_query"] >= 1.5
    assert "Verdict: Your retriever as configured is better" in prose(report)


def test_another_metric_is_tuned_on_tested_and_shown():
    report = evaluate(scene(), MIXED, metric="hit@2")
    assert report.methods["fixed"]["hit@2"] == 35 / 40
    assert report.verdict == "not distinguishable"
    assert "Hit@2" in str(report)


@pytest.mark.parametrize("seed", range(4))
def test_every_method_scores_what_a_live_retriever_with_its_policy_returns(seed):
    rng = random.Random(seed)
    children = {f"q{n}": random_children(rng, ties=seed % 2) for n in range(25)}
    labels = {query: f"d{rng.randrange(18)}" for query in children}
    judge = TableJudge(**{f"d{n}": rng.uniform(0, 5) for n in range(18)})

    def dat(policy):
        sides = {side: lambda q, s=side: children[q][s](q) for side in ("dense", "sparse")}
        return DAT(**sides, judge=judge, policy=policy)

    policies = {"rrf": RRF(), "fixed": Fixed(0.5), "dat": TopOne()}
    policies |= {"cascade": Cascade(), "rerank": Rerank()}
    methods = evaluate(dat(TopOne()), labels, methods=[*policies, "oracle"], concurrency=3).methods
    for name, policy in policies.items():
        decisions = [dat(policy).search(query) for query in labels]
        ranks = [
            n for d in decisions for n, hit in enumerate(d.hits, 1) if hit.id == labels[d.query]
        ]
        assert methods[name]["mrr@20"] == pytest.approx(sum(1 / rank for rank in ranks) / 25)
        assert methods[name]["calls"] == sum(decision.judge_calls for decision in decisions)
        assert methods[name]["judged"] == sum(len(decision.grades) for decision in decisions)
    assert methods["oracle"]["mrr@20"] >= methods["dat"]["mrr@20"] - 1e-12


def test_a_baseline_is_compared_only_as_deep_as_it_goes():
    report = evaluate(scene(), MIXED, baseline=lambda query: Child(1)(query)[:1])
    assert report.methods["baseline"]["p@1"] == 25 / 40
    found = {c["method"]: c for c in report.to_dict()["comparisons"] if c["against"] == "baseline"}
    assert (found["dat"]["wins"], found["dat"]["depth"]) == (10, 1)
    # Its ten answers in second place are no wins over a list that has no second place.
    assert found["best_fixed"]["wins"] == 0


def test_another_dat_can_be_the_baseline():
    report = evaluate(scene(), MIXED, baseline=scene(policy=Fixed(1)))
    assert report.methods["baseline"]["p@1"] == 15 / 40


def test_a_baseline_that_cannot_run_fails_before_any_judgment_is_paid_for():
    judge = Judge()
    with pytest.raises(TypeError, match="baseline must be a function"):
        evaluate(scene(judge), MIXED, baseline="bm25")
    assert judge.calls == []


def test_a_tolerated_failure_of_a_child_is_reported():
    def sparse(query):
        raise OSError("no route")

    retriever = scene(on_child_error="continue").with_children(sparse=sparse)
    assert "40 of 40 queries had one child" in evaluate(retriever, MIXED).warnings[0]


def test_a_notebook_gets_tables_and_a_plot_in_which_an_error_stays_text():
    class Markup:
        def grade(self, query, passages):
            raise ValueError("<script>alert(1)</script>")

    page = ElementTree.fromstring(evaluate(scene(Markup()), labelled(dense_right=2))._repr_html_())
    assert len(page.findall("table")) == 3
    assert len(page.findall(".//{*}circle")) == 8
    assert page.find(".//script") is None
    assert "<script>alert(1)</script>" in "".join(page.itertext())


def test_graded_labels_count_as_gains():
    hits = [Hit("a", "a", 2), Hit("b", "b", 1)]
    retriever = DAT(dense=lambda query: hits, sparse=lambda query: hits, policy=RRF())
    ndcg = evaluate(retriever, {"q": {"a": 1, "b": 3, "missed": 2}}).methods["rrf"]["ndcg@10"]
    assert ndcg == pytest.approx((1 + 3 / math.log2(3)) / (3 + 2 / math.log2(3) + 1 / 2))

import random

import numpy as np
import pytest
import pytrec_eval

from dat_integrations import DAT, Hit
from dat_integrations.core.errors import InputError
from dat_integrations.policies import RRF, Fixed
from dat_integrations.tuning.measures.metrics import Metric
from dat_integrations.tuning.measures.scores import Scores, blocks
from dat_integrations.tuning.measures.sweep import alpha_grid, sweep_alpha, sweep_rrf
from dat_integrations.tuning.readers.table import parse_table

TREC_NAMES = {
    "mrr": "recip_rank",
    "mrr@3": "recip_rank",
    "hit@1": "success_1",
    "hit@5": "success_5",
    "p@1": "P_1",
    "p@10": "P_10",
    "recall@5": "recall_5",
    "recall@100": "recall_100",
    "ndcg@5": "ndcg_cut_5",
    "ndcg@100": "ndcg_cut_100",
}
ALPHAS, KS = alpha_grid(), [1, 10, 60]


def random_runs(seed, score=random.Random.random):
    """Both children's hits and graded labels, for queries of very different sizes."""
    draw = random.Random(seed)
    dense, sparse, labels = {}, {}, {}
    for query in (f"q{number:02}" for number in range(25)):
        docs = [f"d{number}" for number in range(draw.choice([2, 3, 8, 11, 30, 150]))]
        for run in (dense, sparse):
            hits = [
                Hit(doc, doc, score(draw)) for doc in draw.sample(docs, draw.randrange(len(docs)))
            ]
            run[query] = sorted(hits, key=lambda hit: -hit.score)
        labels[query] = {
            doc: draw.choice([0, 0, 1, 2, 3]) for doc in draw.sample(docs, len(docs) // 2)
        }
    return dense, sparse, labels


def as_scores(dense, sparse, labels):
    rows = []
    for number, query in enumerate(labels):
        columns = [{hit.id: hit.score for hit in run[query]} for run in (dense, sparse)]
        columns.append(labels[query])
        docs = sorted(set().union(*columns))
        rows += [(number, *(column.get(doc, np.nan) for column in columns)) for doc in docs]
    return Scores.from_rows(list(labels), *zip(*rows, strict=True))


def retrieved(dense, sparse, policy):
    dat = DAT(dense=dense.get, sparse=sparse.get, policy=policy)
    return {query: [hit.id for hit in dat.search(query).hits] for query in dense}


def trec_eval(rankings, labels, name):
    # trec_eval has no cutoff for the reciprocal rank, so the run is cut.
    depth = 3 if name == "mrr@3" else None
    run = {
        query: {doc: -float(place) for place, doc in enumerate(docs[:depth])}
        for query, docs in rankings.items()
        if docs
    }
    found = pytrec_eval.RelevanceEvaluator(labels, {TREC_NAMES[name]}).evaluate(run)
    return [found[query][TREC_NAMES[name]] if query in found else 0 for query in labels]


def assert_sweeps_match(scores, dense, sparse, labels):
    rankings = [retrieved(dense, sparse, policy) for policy in [*map(Fixed, ALPHAS), *map(RRF, KS)]]
    for name in TREC_NAMES:
        metric = Metric.parse(name)
        swept = np.hstack([sweep_alpha(scores, metric, ALPHAS), sweep_rrf(scores, metric, KS)])
        expected = [trec_eval(ranking, labels, name) for ranking in rankings]
        np.testing.assert_allclose(swept.T, expected, atol=1e-12, err_msg=name)


def curve(rows, metric="mrr", steps=3):
    scores = parse_table("query,doc,bm25,dense,relevant\n" + rows).scores()
    return sweep_alpha(scores, Metric.parse(metric), alpha_grid(steps))[0].tolist()


@pytest.mark.parametrize("seed", range(4))
def test_the_sweep_is_trec_eval_on_the_retrievers_own_rankings(seed):
    runs = random_runs(seed)
    assert_sweeps_match(as_scores(*runs), *runs)


@pytest.mark.parametrize("seed", range(3))
def test_from_children_the_sweep_keeps_the_retrievers_order_among_ties(seed):
    dense, sparse, labels = random_runs(seed, lambda draw: draw.randrange(11) / 10)
    dat = DAT(dense=dense.get, sparse=sparse.get, policy=RRF())
    candidates = [dat._ask_children(query) for query in labels]
    scores = Scores.from_candidates(list(labels), candidates, list(labels.values()))
    assert_sweeps_match(scores, dense, sparse, labels)


@pytest.mark.parametrize("name", TREC_NAMES)
def test_a_metric_of_one_list_is_trec_evals(name):
    dense, _, labels = random_runs(9)
    rankings = {query: [hit.id for hit in hits] for query, hits in dense.items()}
    ours = [
        Metric.parse(name).of([gains.get(doc, 0) for doc in rankings[query]], gains.values())
        for query, gains in labels.items()
    ]
    assert ours == pytest.approx(trec_eval(rankings, labels, name))


def test_of_documents_equal_on_both_scores_the_relevant_one_counts_last():
    assert curve("q,a,5,0.5,1\nq,b,5,0.5,0\nq,c,5,0.5,0\n") == [1 / 3] * 3


def test_of_equal_documents_the_higher_gain_counts_last():
    expected = (1 + 3 / np.log2(3)) / (3 + 1 / np.log2(3))
    assert curve("q,a,5,0.5,3\nq,b,5,0.5,1\n", "ndcg@2") == pytest.approx([expected] * 3)


def test_where_one_childs_scores_are_equal_the_other_decides():
    assert curve("q,a,5,0.1,0\nq,b,5,0.9,1\n") == [1, 1, 1]


def test_a_childs_last_hit_comes_before_a_document_that_it_did_not_return():
    assert curve("q,a,,0.9,0\nq,b,,0.1,1\nq,c,4,,0\n")[-1] == 1 / 2


def test_equal_scores_share_a_rank_in_rrf():
    # The relevant one has ranks 1 and 2, and so beats ranks 3 and 1; as 2 and 2 it would lose.
    table = "query,bm25,dense,relevant\nq,5,0.9,1\nq,1,0.9,0\nq,9,0.1,0\n"
    assert sweep_rrf(parse_table(table).scores(), Metric.parse("mrr"), [1]).tolist() == [[1]]


def test_a_relevant_document_that_no_child_returned_counts_against_recall():
    assert curve("q,a,5,0.5,1\nq,b,,,1\n", "recall@10") == [0.5] * 3


def test_chunks_of_one_labelled_document_gain_once():
    hits = [Hit(name, name, -place) for place, name in enumerate(["x", "a1", "a2", "b1"])]
    found = DAT(dense=lambda _: hits, sparse=lambda _: [], policy=RRF())._ask_children("q")
    scores = Scores.from_candidates(
        ["q"], [found], [{"a": 1, "b": 1}], documents=[{"a1": "a", "a2": "a", "b1": "b"}]
    )
    ideal = 1 + 1 / np.log2(3)
    assert sweep_alpha(scores, Metric.parse("recall@3"), [1]).item() == 0.5
    assert sweep_alpha(scores, Metric.parse("ndcg@4"), [1]).item() == pytest.approx(
        (1 / np.log2(3) + 1 / np.log2(5)) / ideal
    )


def test_one_huge_query_does_not_widen_the_others():
    starts = np.cumsum([0, *[3] * 5_000, 100_000, 0, *[40] * 5_000])
    cells = sum(len(queries) * width for queries, width in blocks(starts))
    assert starts[-1] <= cells <= 1.5 * starts[-1]


@pytest.mark.parametrize("name", ["map", "ndcg", "p@0", "p@-1", "hit@1.5", "p@9999999", ""])
def test_an_unknown_metric_is_refused(name):
    with pytest.raises(InputError, match=r"not a metric|must be from 1"):
        Metric.parse(name)


@pytest.mark.parametrize("steps", [1, 1002, 2.5, True])
def test_steps_out_of_range_are_refused(steps):
    with pytest.raises(InputError, match="from 2 to 1,001"):
        alpha_grid(steps)


def test_a_sweep_too_large_for_memory_is_refused():
    count = 120_000
    scores = Scores.from_rows(list(map(str, range(count))), range(count), *np.ones((3, count)))
    with pytest.raises(InputError, match="fewer steps"):
        sweep_alpha(scores, Metric.parse("mrr"), alpha_grid(1001))

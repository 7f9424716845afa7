"""Both retrievers over pgvector and OpenSearch. Expected scores come from the formulas."""

import asyncio
import importlib
from concurrent.futures import ThreadPoolExecutor
from functools import cache, partial

import pytest

from dat_integrations.policies import Fixed
from tests.conformance.corpus import Witness
from tests.integration import servers
from tests.integration.corpus import QUERIES, ROWS, TENANT_OF, bm25, cosine

pytestmark = pytest.mark.integration
langchain_only = pytest.mark.parametrize("driver", ["langchain"], indirect=True)


@pytest.fixture(scope="module")
def indexed(opensearch_url, postgres_port):
    @cache
    def children(framework):
        module = importlib.import_module(f"tests.integration.{framework}")
        return module.Children(opensearch_url, postgres_port)

    return children


@pytest.fixture
def children(indexed, driver, runner):
    with indexed(type(driver).__module__.rpartition(".")[2]).connected(runner) as connected:
        yield connected


def nearest(query, tenant=None):
    texts = [row.text for row in ROWS if tenant in (None, row.tenant)]
    return sorted(texts, key=partial(cosine, query), reverse=True)


@pytest.mark.parametrize("alpha", [0, 1])
def test_at_either_end_the_order_is_that_childs_own(driver, children, run, alpha):
    sparse, dense = both = children.sparse(20), children.dense(20)
    retriever = driver.retriever(dense, sparse, k=10, policy=Fixed(alpha))
    for query in QUERIES:
        texts = [result.text for result in run(retriever, query)]
        assert texts == driver.own_order(both[alpha], query)[:10]
        assert (texts == nearest(query)[:10]) == (alpha == 1)


def test_the_blend_uses_the_servers_own_scores(driver, children, explain):
    retriever = driver.retriever(children.dense(20), children.sparse(20), judge=Witness(3, 1))
    decisions = [explain(retriever, query) for query in QUERIES]
    assert {(d.reason, d.alpha) for d in decisions} == {("judged", 0.8), ("agreed", 0.5)}
    for query, decision in zip(QUERIES, decisions, strict=True):
        dense, sparse = (best_twenty(score, query) for score in (cosine, bm25))
        assert any(hit.dense and hit.sparse for hit in decision.hits)
        for hit in decision.hits:
            expected = 0
            if hit.dense:
                raw = children.dense_score(cosine(query, hit.text))
                assert hit.dense.raw == pytest.approx(raw, abs=1e-5)
                expected += decision.alpha * dense[hit.text]
            if hit.sparse:
                assert hit.sparse.raw == pytest.approx(bm25(query, hit.text), abs=1e-5)
                expected += (1 - decision.alpha) * sparse[hit.text]
            assert hit.score == pytest.approx(expected, abs=1e-4)


def best_twenty(score, query):
    """Each text's score, with the best at 1 and the twentieth at 0."""
    scores = {row.text: score(query, row.text) for row in ROWS}
    first, *_, last = sorted(scores.values(), reverse=True)[:20]
    return {text: (value - last) / (first - last) for text, value in scores.items()}


def test_a_shallow_vector_child_is_deepened(driver, children, explain):
    dense = children.dense(2)
    decision = explain(driver.retriever(dense, children.sparse(20), judge=Witness()), QUERIES[0])
    assert {hit.text for hit in decision.hits if hit.dense} == set(nearest(QUERIES[0])[:20])
    assert len(driver.own_order(dense, QUERIES[0])) == 2


@pytest.mark.parametrize("tenant", "ab")
def test_no_other_tenants_text_is_returned_or_judged(driver, children, explain, tenant):
    judge = Witness()
    shared = driver.retriever(children.dense(4), children.sparse(20), judge=judge)
    own = shared.with_children(dense=children.dense(4, tenant), sparse=children.sparse(20, tenant))
    for query in QUERIES:
        hits = explain(own, query).hits
        assert {TENANT_OF[hit.text] for hit in hits} == {tenant}
        assert {hit.text for hit in hits if hit.dense} == set(nearest(query, tenant)[:20])
        assert any(hit.sparse for hit in hits)
    assert {TENANT_OF[text] for text in judge.passages} == {tenant}


def test_tenants_who_query_at_once_get_their_serial_results(driver, children, mode, runner):
    shared = driver.retriever(children.dense(20), children.sparse(20), judge=Witness())
    own = [
        shared.with_children(dense=children.dense(20, t), sparse=children.sparse(20, t))
        for t in "ab"
    ]
    calls = [(retriever, query) for query in QUERIES * 2 for retriever in own]
    serial = [driver.run(*call) for call in calls]

    async def together():
        await driver.arun(*calls[0])  # The clients set themselves up at their first call.
        return await asyncio.gather(*(driver.arun(*call) for call in calls))

    with ThreadPoolExecutor(8) as pool:
        threaded = partial(pool.map, lambda call: driver.run(*call), calls)
        assert list(threaded() if mode == "sync" else runner.run(together())) == serial


def test_a_query_that_shares_no_term_is_left_to_the_vectors(driver, children, explain):
    retriever = driver.retriever(children.dense(20), children.sparse(20), judge=Witness())
    decision = explain(retriever, "unheard")
    assert (decision.reason, decision.judge_calls) == ("dense_only", 0)
    assert [hit.text for hit in decision.hits] == nearest("unheard")[:20]


@langchain_only
def test_pgvectors_older_class_gives_scores_and_keeps_its_filter(driver, children, mode, explain):
    dense = children.older_store(mode).as_retriever(search_kwargs={"filter": {"tenant": "a"}})
    retriever = driver.retriever(dense, children.sparse(20, "a"), policy=Fixed(1))
    hits, texts = explain(retriever, QUERIES[0]).hits[:20], nearest(QUERIES[0], "a")[:20]
    assert [hit.text for hit in hits] == texts
    distances = [1 - cosine(QUERIES[0], text) for text in texts]
    assert [hit.dense.raw for hit in hits] == pytest.approx(distances, abs=1e-5)


@langchain_only
def test_the_stock_keyword_retriever_is_scored_by_rank(driver, children, explain, caplog):
    from langchain_community.retrievers import ElasticSearchBM25Retriever

    sparse = ElasticSearchBM25Retriever(client=children.client, index_name="langchain")
    retriever = driver.retriever(children.dense(20), sparse, policy=Fixed(0))
    hits = explain(retriever, QUERIES[0]).hits[:10]
    assert [hit.text for hit in hits] == driver.own_order(sparse, QUERIES[0])
    assert {hit.sparse.scoring for hit in hits} == {"rank"}
    assert caplog.text.count("scored by rank") == 1


@langchain_only
def test_with_opensearch_gone_the_vectors_answer_if_that_is_allowed(driver, children, explain):
    from opensearchpy import ConnectionError, OpenSearch

    gone = OpenSearch(f"http://127.0.0.1:{servers.free_port()}", max_retries=0)
    sparse = children.sparse(20).model_copy(update={"client": gone})
    build = partial(driver.retriever, children.dense(20), sparse, judge=Witness())
    with pytest.raises(ConnectionError):
        explain(build(), QUERIES[0])
    decision = explain(build(on_child_error="continue"), QUERIES[0])
    assert decision.reason == "child_failed"
    assert [hit.text for hit in decision.hits] == nearest(QUERIES[0])[:20]

"""Any child: both retrievers over real stores."""

from functools import cache

import pytest

from dat_integrations.policies import Fixed
from tests.conformance.corpus import QUERIES, ROWS, Witness, shares_a_word
from tests.conformance.driver import DENSE_STORES, SPARSE_STORES, Row, drivers

EVERYTHING = len(ROWS)
TENANT_OF = {row.text: row.tenant for row in ROWS}


def pytest_generate_tests(metafunc):
    """Pair each framework with the stores that it has."""
    kinds = {"dense_store": DENSE_STORES, "sparse_store": SPARSE_STORES}
    kinds["store"] = kinds["filtering_store"] = DENSE_STORES + SPARSE_STORES
    for name in set(kinds) & set(metafunc.fixturenames):
        pairs = [
            pytest.param(driver, store, id=f"{framework}-{store}")
            for framework, driver in drivers().items()
            for store in (driver.filtering_stores if name == "filtering_store" else driver.stores)
            if store in kinds[name]
        ]
        metafunc.parametrize(("driver", name), pairs)


@cache
def child(driver, store, k, tenant=None):
    return driver.child(store, ROWS, k=k, tenant=tenant)


def hybrid(driver, store, k, *, tenant=None, **options):
    """The store on its own side, and on the other a store that every framework has."""
    stores = (store, "bm25") if store in DENSE_STORES else ("memory", store)
    children = [child(driver, name, k, tenant) for name in stores]
    return driver.retriever(*children, **{"k": EVERYTHING, **options}), children


def texts(results):
    return [result.text for result in results]


def test_at_alpha_1_the_order_is_the_dense_childs_own(driver, dense_store, run):
    retriever, (dense, _) = hybrid(driver, dense_store, 8, policy=Fixed(1), child_k=None)
    for query in QUERIES:
        assert texts(run(retriever, query))[:8] == driver.own_order(dense, query)


def test_at_alpha_0_the_order_is_the_sparse_childs_own(driver, sparse_store, run):
    retriever, (_, sparse) = hybrid(driver, sparse_store, 8, policy=Fixed(0), child_k=None)
    for query in QUERIES:
        own = [text for text in driver.own_order(sparse, query) if shares_a_word(query, text)]
        assert own
        assert texts(run(retriever, query))[: len(own)] == own


def test_real_scores_are_used_whether_they_rise_or_fall(driver, store, explain):
    retriever, _ = hybrid(driver, store, 8, policy=Fixed(0.5))
    side = "dense" if store in DENSE_STORES else "sparse"
    details = filter(None, (getattr(hit, side) for hit in explain(retriever, QUERIES[0]).hits))
    details = sorted(details, key=lambda detail: detail.rank)
    first, last = details[0].raw, details[-1].raw
    assert {detail.scoring for detail in details} != {"rank"}
    assert [detail.normalised for detail in details] == pytest.approx(
        [(detail.raw - last) / (first - last) for detail in details]
    )


def test_a_documents_own_text_finds_it_first(driver, store, run):
    retriever, _ = hybrid(driver, store, 8, policy=Fixed(float(store in DENSE_STORES)))
    assert run(retriever, ROWS[6].text)[0].key == "d6"


def test_what_a_filter_withholds_is_neither_returned_nor_judged(driver, filtering_store, run):
    judge = Witness()
    retriever, _ = hybrid(driver, filtering_store, 4, tenant="a", judge=judge)
    # Another tenant's own words are the likeliest to draw its documents out.
    queries = [*QUERIES, *(row.text for row in ROWS if row.tenant == "b"), "item1", "unknown"]
    found = [text for query in queries for text in texts(run(retriever, query))]
    assert {TENANT_OF[text] for text in found} == {"a"}
    assert {TENANT_OF[text] for text in judge.passages} == {"a"}


def test_with_children_sets_a_filter_for_one_request(driver, filtering_store, run):
    shared, _ = hybrid(driver, filtering_store, 4, judge=Witness())
    for tenant in "ab":
        _, (dense, sparse) = hybrid(driver, filtering_store, 4, tenant=tenant, judge=Witness())
        found = run(shared.with_children(dense=dense, sparse=sparse), QUERIES[0])
        assert {TENANT_OF[text] for text in texts(found)} == {tenant}
    assert {TENANT_OF[text] for text in texts(run(shared, QUERIES[0]))} == {"a", "b"}


def test_children_and_their_documents_are_never_changed(driver, store, run):
    stores = (store, "bm25") if store in DENSE_STORES else ("memory", store)
    children = [driver.child(name, ROWS, k=3) for name in stores]
    before = [driver.snapshot(one) for one in children]
    retriever = driver.retriever(*children, judge=Witness())
    for query in QUERIES:
        assert run(retriever, query)
    assert [driver.snapshot(one) for one in children] == before


@pytest.mark.parametrize(("child_k", "k", "depth"), [(None, 9, 2), (6, 4, 6), (6, 9, 9), (1, 1, 2)])
def test_child_k_deepens_a_shallow_child(driver, store, explain, child_k, k, depth):
    shallow = child(driver, store, 2)
    options = {"policy": Fixed(0.5), "child_k": child_k, "k": k}
    retriever = driver.retriever(shallow, driver.scripted([]), **options)
    assert len(explain(retriever, " ".join(QUERIES)).hits) == depth


def test_padding_is_not_a_hit(driver, sparse_store, explain):
    retriever, _ = hybrid(driver, sparse_store, 8, judge=Witness())
    assert [hit.text for hit in explain(retriever, "item3").hits if hit.sparse] == [ROWS[3].text]
    assert explain(retriever, "unknown words").reason == "dense_only"


def test_a_corpus_of_two_documents_is_searched_by_every_child(driver, store, explain):
    rows = [Row("cat", "cats purr"), Row("dog", "dogs bark")]
    small = driver.child(store, rows, k=2)
    retriever = driver.retriever(driver.scripted([]), small, judge=Witness())
    for row in rows:
        decision = explain(retriever, row.text)
        assert (decision.reason, decision.hits[0].text) == ("sparse_only", row.text)
        assert len(decision.hits) == (2 if store in DENSE_STORES else 1)

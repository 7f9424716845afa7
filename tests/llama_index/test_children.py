import random

import pytest
from llama_index.core.indices.query.query_transform.base import IdentityQueryTransform
from llama_index.core.llms import MockLLM
from llama_index.core.retrievers import (
    QueryFusionRetriever,
    RecursiveRetriever,
    TransformRetriever,
)
from llama_index.core.schema import IndexNode, QueryBundle
from llama_index.core.vector_stores import SimpleVectorStore
from llama_index.retrievers.bm25 import BM25Retriever

from tests.llama_index.parts import (
    TENANTS,
    TEXTS,
    Listed,
    found_by,
    hybrid,
    ids,
    make_index,
    make_nodes,
    many_nodes,
    only,
)


@pytest.mark.parametrize(
    ("options", "depth"),
    [
        ({}, 20),
        ({"child_k": 7}, 7),
        ({"child_k": 1, "similarity_top_k": 1}, 2),
        ({"child_k": None}, 2),
        ({"similarity_top_k": 25}, 25),
        ({"child_k": 1000}, 30),
    ],
)
def test_children_are_deepened_on_a_copy_and_never_past_their_size(run, options, depth):
    dense, sparse = make_index(many_nodes()).as_retriever(), BM25Retriever(many_nodes())
    before = dict(vars(dense)), dict(vars(sparse))
    decision = run.explain(hybrid(dense=dense, sparse=sparse, **options), "shared")
    assert (len(found_by("dense", decision)), len(found_by("sparse", decision))) == (depth, depth)
    assert (vars(dense), vars(sparse)) == before


@pytest.mark.parametrize(
    ("mode", "asked"),
    [
        ("mmr", (2, 3)),
        ("hybrid", (2, 3)),
        ("semantic_hybrid", (2, 3)),
        ("default", (20, 3)),
        ("text_search", (20, 20)),
        ("sparse", (20, 20)),
    ],
)
def test_only_a_plain_search_is_deepened(run, monkeypatch, mode, asked):
    queries, search = [], SimpleVectorStore.query

    def record(store, query):
        queries.append((query.mode, query.similarity_top_k, query.sparse_top_k))
        query.mode, query.query_embedding = "default", [1.0] * 256
        return search(store, query)

    monkeypatch.setattr(SimpleVectorStore, "query", record)
    dense = make_index().as_retriever(vector_store_query_mode=mode, sparse_top_k=3)
    run.retrieve(hybrid(dense=dense), "cat")
    assert queries == [(mode, *asked)]


def test_a_later_change_to_a_child_is_obeyed(run):
    retriever = hybrid(dense=Listed())
    assert ids(run.retrieve(retriever, "postman")) == ["dog"]
    retriever.sparse.corpus_weight_mask = [1, 0, 1, 1, 1, 1]
    assert run.retrieve(retriever, "postman") == []


@pytest.mark.parametrize("query", ["zebra", "the", ""])
def test_bm25_with_only_zeros_has_no_hits(run, query):
    assert run.explain(hybrid(dense=Listed(("a", 1))), query).reason == "dense_only"


def test_a_zero_from_another_child_is_a_hit(run):
    decision = run.explain(hybrid(dense=Listed(), sparse=Listed(("a", 1), ("b", 0))), "q")
    assert found_by("sparse", decision) == ["a", "b"]


def test_a_reloaded_bm25_keeps_its_mask(run, tmp_path):
    BM25Retriever(make_nodes(), filters=only("a")).persist(str(tmp_path))
    retriever = hybrid(dense=Listed(), sparse=BM25Retriever.from_persist_dir(str(tmp_path)))
    assert ids(run.retrieve(retriever, "warm")) == ["cat"]


class Counting(Listed):
    def __init__(self, inner):
        super().__init__()
        self.inner, self.queries = inner, 0

    def _retrieve(self, query_bundle):
        self.queries += 1
        return self.inner.retrieve(query_bundle)


WRAPPERS = {
    "the user's own": Counting,
    "bare": lambda bm25: bm25,
    "transform": lambda bm25: TransformRetriever(bm25, IdentityQueryTransform()),
    "fusion": lambda bm25: QueryFusionRetriever(
        [bm25], MockLLM(), num_queries=1, similarity_top_k=6, use_async=False
    ),
    "recursive": lambda bm25: RecursiveRetriever("root", {"root": bm25}),
}


@pytest.mark.parametrize("wrapper", WRAPPERS)
def test_bm25_padding_never_leaks_what_a_filter_excluded(run, wrapper):
    sparse = WRAPPERS[wrapper](BM25Retriever(make_nodes(), similarity_top_k=6, filters=only("a")))
    assert "dog" in ids(sparse.retrieve("warm"))
    retriever = hybrid(dense=make_index().as_retriever(filters=only("a")), sparse=sparse)
    rng, words = random.Random(1), " ".join(TEXTS.values()).split()
    allowed = {text for name, text in TEXTS.items() if TENANTS[name] == "a"}
    for _ in range(15):
        decision = run.explain(retriever, " ".join(rng.sample(words, 2)))
        assert {hit.text for hit in decision.hits} == allowed
    assert found_by("sparse", run.explain(retriever, "warm")) == [TEXTS["cat"]]


def test_padding_that_points_to_an_object_is_not_followed(run):
    pointer = IndexNode(text="payroll", index_id="inner", metadata={"tenant": "b"})
    objects = {"inner": Listed(("salaries", 1))}
    nodes = [*make_nodes(), pointer]
    sparse = BM25Retriever(nodes, similarity_top_k=7, filters=only("a"), object_map=objects)
    assert "salaries" in ids(sparse.retrieve("cat"))
    assert ids(run.retrieve(hybrid(dense=Listed(), sparse=sparse), "cat")) == ["cat"]


def test_a_child_that_refers_to_itself_is_asked_like_any_other(run):
    child = Listed(("a", 1))
    child.fallback = child
    assert ids(run.retrieve(hybrid(dense=child, sparse=Listed()), "q")) == ["a"]


def test_each_child_gets_its_own_query_bundle(run):
    class Writing(Listed):
        def _retrieve(self, query_bundle):
            seen.append((query_bundle.embedding, query_bundle.custom_embedding_strs))
            query_bundle.embedding = [1.0]
            return []

    seen, bundle = [], QueryBundle("q", custom_embedding_strs=["other"])
    run.retrieve(hybrid(dense=Writing(), sparse=Writing()), bundle)
    assert seen == [(None, ["other"])] * 2
    assert bundle.embedding is None


def test_an_embedding_in_the_bundle_is_used(run):
    index = make_index()
    bundle = QueryBundle("zebra", embedding=index.vector_store.get("tea"))
    assert ids(run.retrieve(hybrid(dense=index.as_retriever()), bundle))[0] == "tea"


def test_a_users_wrapper_keeps_its_state(run):
    dense, sparse = Counting(make_index().as_retriever()), Counting(BM25Retriever(make_nodes()))
    run.retrieve(hybrid(dense=dense, sparse=sparse), "cat")
    assert (dense.queries, sparse.queries) == (1, 1)


def test_a_transformed_child_is_deepened_and_unpadded(run):
    sparse = WRAPPERS["transform"](BM25Retriever(many_nodes()))
    retriever = hybrid(dense=Listed(), sparse=sparse)
    assert len(run.explain(retriever, "shared").hits) == 20
    assert len(run.explain(retriever, "number7").hits) == 1

"""However a child withholds documents, they stay withheld."""

import pytest
from langchain_classic.retrievers import ContextualCompressionRetriever
from langchain_classic.retrievers.document_compressors import DocumentCompressorPipeline
from langchain_community.retrievers import BM25Retriever
from langchain_community.vectorstores import FAISS
from langchain_core.runnables import ConfigurableField, RunnableLambda, RunnablePassthrough
from langchain_core.vectorstores import InMemoryVectorStore, VectorStore, VectorStoreRetriever

from dat_integrations.langchain import DATRetriever
from tests.conformance.corpus import QUERIES, Witness
from tests.conformance.langchain import AsyncEmbeddings, TenantBM25, WordEmbeddings
from tests.langchain.fixtures import (
    QUERY,
    alone,
    documents,
    hybrid,
    of_tenant,
    store,
    tenants,
    texts,
)

OURS = of_tenant("a")


class FilteringRetriever(VectorStoreRetriever):
    def _get_relevant_documents(self, query, *, run_manager):
        return list(filter(OURS, super()._get_relevant_documents(query, run_manager=run_manager)))


class FilteringInvoke(VectorStoreRetriever):
    def invoke(self, input, config=None, **kwargs):
        return list(filter(OURS, super().invoke(input, config, **kwargs)))


class FilteringSearch(InMemoryVectorStore):
    def similarity_search(self, query, k=4, **kwargs):
        return super().similarity_search(query, k, filter=OURS)


class FilteringAfterwards(FAISS):
    def similarity_search(self, query, k=4, **kwargs):
        return list(filter(OURS, super().similarity_search(query, k, **kwargs)))


class FilteringScoredSearch(InMemoryVectorStore):
    def similarity_search_with_score(self, query, k=4, **kwargs):
        return super().similarity_search_with_score(query, k, filter=OURS)


class FilteringByVector(InMemoryVectorStore):
    def similarity_search(self, query, k=4, **kwargs):
        vector = self.embedding.embed_query(query)
        scored = InMemoryVectorStore.similarity_search_with_score_by_vector(self.plain, vector, k)
        return [document for document, _ in scored if OURS(document)]


def separately_scored(embeddings):
    vectors = store(FilteringByVector, embeddings)
    vectors.plain = store()
    return vectors.as_retriever()


def patched_store(embeddings):
    vectors = store(embeddings=embeddings)
    search = vectors.similarity_search
    vectors.similarity_search = lambda query, **kwargs: search(query, filter=OURS, **kwargs)
    return vectors.as_retriever()


CHILDREN = {
    "search_kwargs": lambda e: store(embeddings=e).as_retriever(search_kwargs={"filter": OURS}),
    "bind": lambda e: store(embeddings=e).as_retriever().bind(filter=OURS),
    "retriever subclass": lambda e: FilteringRetriever(vectorstore=store(embeddings=e)),
    "invoke override": lambda e: FilteringInvoke(vectorstore=store(embeddings=e)),
    "store subclass": lambda e: store(FilteringSearch, e).as_retriever(),
    "store subclass, afterwards": lambda e: store(FilteringAfterwards, e).as_retriever(),
    "store subclass, scored search": lambda e: store(FilteringScoredSearch, e).as_retriever(),
    "store subclass, other route": separately_scored,
    "patched store": patched_store,
}


@pytest.mark.parametrize(
    "embeddings", [WordEmbeddings(), AsyncEmbeddings()], ids=["plain", "async"]
)
@pytest.mark.parametrize("kind", CHILDREN)
def test_a_filter_holds_and_the_scores_are_still_real(call, kind, embeddings):
    judge, sparse = Witness(), TenantBM25.from_documents(documents(), tenant="a")
    retriever = DATRetriever(dense=CHILDREN[kind](embeddings), sparse=sparse, judge=judge)
    ours = set(texts(filter(OURS, documents())))
    for query in QUERIES:
        hits = call(retriever, "explain", query).hits
        assert set(texts(hits)) == ours
        assert {hit.dense.scoring for hit in hits} == {"vector store"}
    assert set() < set(judge.passages) <= ours


async def test_a_filter_that_is_only_in_the_async_form_holds_for_async_queries():
    class AsyncOnly(InMemoryVectorStore):
        async def asimilarity_search(self, query, k=4, **kwargs):
            return await super().asimilarity_search(query, k, filter=OURS)

    assert tenants(await alone(store(AsyncOnly).as_retriever(), k=20).ainvoke(QUERY)) == {"a"}


def test_a_packaged_store_whose_scored_search_overlooks_filters_does_not_leak(call):
    class Packaged(VectorStore):
        __module__, from_texts = "langchain_vendor.store", None

        def similarity_search(self, query, k=4, filter=None):
            return [document for document in documents() if filter(document)]

        def similarity_search_with_score(self, query, k=4, **kwargs):
            return [(document, row) for row, document in enumerate(documents())]

    child = Packaged().as_retriever(search_kwargs={"filter": OURS})
    assert tenants(call(alone(child), "invoke", QUERY)) == {"a"}


def configurable_hybrid():
    dense = store().as_retriever().configurable_fields(search_kwargs=ConfigurableField(id="search"))
    sparse = TenantBM25.from_documents(documents(), tenant="nobody")
    sparse = sparse.configurable_fields(tenant=ConfigurableField(id="tenant"))
    return hybrid(dense=dense, sparse=sparse, k=20)


def for_tenant(tenant):
    return {"configurable": {"search": {"filter": of_tenant(tenant)}, "tenant": tenant}}


@pytest.mark.parametrize(
    "route",
    [
        lambda retriever: retriever,
        lambda retriever: RunnablePassthrough() | retriever,
        lambda retriever: RunnableLambda(lambda query: retriever.invoke(query)),
        lambda retriever: retriever.with_retry(),
        lambda retriever: retriever.configurable_fields(k=ConfigurableField(id="k")),
    ],
    ids=["direct", "chain", "function", "retry", "configurable"],
)
def test_configurable_filters_reach_both_children(call, route):
    runnable = route(configurable_hybrid())
    for tenant in "ab":
        assert tenants(call(runnable, "invoke", QUERY, for_tenant(tenant))) == {tenant}
        assert tenants(call(runnable.with_config(for_tenant(tenant)), "invoke", QUERY)) == {tenant}
    assert tenants(call(runnable, "invoke", QUERY)) == {"a", "b"}


def test_each_query_of_a_batch_keeps_its_own_filter(call):
    order = "abba" * 5
    found = call(configurable_hybrid(), "batch", [QUERY] * 20, [for_tenant(t) for t in order])
    assert [tenants(one) for one in found] == [{tenant} for tenant in order]


def test_configurable_children_are_resolved_before_they_are_scored(call):
    hits = call(configurable_hybrid(), "explain", QUERY, for_tenant("a")).hits
    assert set(texts(hits)) == set(texts(filter(OURS, documents())))
    assert {hit.dense.scoring for hit in hits} == {"vector store"}
    assert {hit.sparse.scoring for hit in hits if hit.sparse} == {"bm25"}


def test_a_filter_reaches_a_child_inside_a_wrapper_that_passes_on_no_config(call):
    nothing = DocumentCompressorPipeline(transformers=[])
    inner = configurable_hybrid().dense
    wrapper = ContextualCompressionRetriever(base_retriever=inner, base_compressor=nothing)
    assert tenants(inner.invoke(QUERY)) == {"a", "b"}
    assert tenants(call(alone(wrapper), "invoke", QUERY, for_tenant("b"))) == {"b"}


def test_the_childrens_fields_are_listed_in_config_specs():
    assert {spec.id for spec in configurable_hybrid().config_specs} == {"search", "tenant"}


def test_a_filter_in_the_call_is_refused_and_points_to_with_children(call):
    with pytest.raises(TypeError, match=r"filter=.*with_children"):
        call(hybrid(), "invoke", QUERY, filter=OURS)


def test_a_subclass_of_the_retriever_may_filter_too(call):
    class Filtering(DATRetriever):
        def _get_relevant_documents(self, query, *, run_manager):
            found = super()._get_relevant_documents(query, run_manager=run_manager)
            return list(filter(OURS, found))

    sparse = BM25Retriever.from_documents(documents())
    retriever = Filtering(dense=store().as_retriever(), sparse=sparse, judge=Witness(), k=20)
    assert tenants(call(retriever, "invoke", QUERY)) == {"a"}
    with pytest.raises(TypeError, match="with_children"):
        call(retriever, "invoke", QUERY, filter=OURS)


@pytest.mark.parametrize(
    "wrap",
    [
        lambda retriever: retriever,
        lambda retriever: retriever.bind(k=9),
        lambda retriever: retriever.configurable_fields(k=ConfigurableField(id="k")),
    ],
    ids=["plain", "bind", "configurable"],
)
def test_a_bound_filter_holds_for_explain_the_tuner_and_other_children(call, wrap):
    dense = store().as_retriever().configurable_fields(search_kwargs=ConfigurableField(id="only"))
    nothing = RunnableLambda(lambda query: [])
    retriever = wrap(DATRetriever(dense=dense, sparse=nothing, judge=Witness(), k=9))
    bound = retriever.with_config(configurable={"only": {"filter": OURS}})
    allowed = set(texts(filter(OURS, documents())))
    assert {hit.text for hit in call(bound, "explain", QUERY).hits} == allowed
    assert set(bound._ask_children(QUERY).dense.ids) == allowed
    assert all(map(OURS, found := call(bound.with_children(sparse=nothing), "invoke", QUERY)))
    assert found

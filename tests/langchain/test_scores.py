"""How each kind of child yields its scores, and how deep it is asked."""

import math

import pytest
from langchain_classic.retrievers import ParentDocumentRetriever
from langchain_community.retrievers import BM25Retriever, TFIDFRetriever
from langchain_community.vectorstores import FAISS
from langchain_core.documents import Document
from langchain_core.runnables import ConfigurableField, RunnableLambda
from langchain_core.stores import InMemoryStore
from langchain_core.vectorstores import InMemoryVectorStore, VectorStore, VectorStoreRetriever
from langchain_text_splitters import CharacterTextSplitter

from dat_integrations import tokenize
from tests.conformance.langchain import AsyncEmbeddings, WordEmbeddings
from tests.langchain.fixtures import QUERY, alone, documents, scripted, store, texts


@pytest.fixture
def scores(call):
    """The scoring's name, and the raw scores, of one child for a query."""

    def scores(child, query=QUERY, **options):
        hits = call(alone(child, **options), "explain", query).hits
        return hits[0].dense.scoring, [hit.dense.raw for hit in hits]

    return scores


class Counting(AsyncEmbeddings):
    queries = 0

    def embed_query(self, text):
        self.queries += 1
        return super().embed_query(text)


class Unscored(VectorStore):
    """A store with only the methods that LangChain requires."""

    from_texts = None

    def similarity_search(self, query, k=7, **kwargs):
        return documents()[:k]


class SeparatelyScored(Unscored):
    def similarity_search_with_score(self, query, k=7, **kwargs):
        return [(document, row**2) for row, document in enumerate(documents()[:k])]


def test_the_users_key_or_function_comes_before_every_other_rule(scores):
    child = scripted("a", "b", score=[9, 8], distance=[0.1, 0.4])
    assert scores(child, dense_score="distance") == ("metadata['distance']", [0.1, 0.4])
    assert scores(store().as_retriever(), dense_score=lambda d: 7, k=1, child_k=1) == (
        "dense_score",
        [7] * 4,
    )


def test_a_users_key_that_is_missing_gives_rank_not_some_other_score(scores):
    assert scores(scripted("a", "b", score=[9, 8]), dense_score="typo") == ("rank", [None, None])


@pytest.mark.parametrize(
    ("columns", "scoring"),
    [
        ({"score": [3, 2, 0]}, "metadata['score']"),
        ({"relevance_score": [3, 2, 0]}, "metadata['relevance_score']"),
        ({"score": [1, 5, 2], "relevance_score": [3, 2, 0]}, "metadata['relevance_score']"),
        ({"score": [1, 5, 2]}, "rank"),
        ({"score": [3, math.nan, 0]}, "rank"),
        ({"score": ["good", "fair", "poor"]}, "rank"),
        ({}, "rank"),
    ],
)
def test_metadata_scores_count_only_when_finite_and_monotone(scores, columns, scoring):
    assert scores(scripted("a", "b", "c", **columns))[0] == scoring


def test_bm25_scores_are_the_vectorizers_for_the_preprocessed_query(scores):
    bm25 = BM25Retriever.from_documents(documents(), preprocess_func=tokenize)
    expected = sorted(filter(None, bm25.vectorizer.get_scores(tokenize(QUERY))), reverse=True)
    assert scores(bm25, QUERY.upper()) == ("bm25", expected)


def test_tfidf_scores_are_cosines(scores):
    tfidf = TFIDFRetriever.from_texts(["aa bb cc dd", "aa", "ee"], tfidf_params={"use_idf": False})
    assert scores(tfidf, "aa") == ("tfidf", pytest.approx([1, 0.5]))


def test_a_bm25_match_that_scores_below_the_padding_is_still_found(call):
    bm25 = BM25Retriever.from_texts(["cat dog", "dog cat", "cat dog cat", "fish"], k=1)
    assert max(bm25.vectorizer.get_scores(["cat"])[:3]) < 0
    assert texts(bm25.invoke("cat")) == ["fish"]
    assert "cat" in call(alone(bm25, child_k=None), "invoke", "cat")[0].page_content


def test_a_bm25_subclass_that_rewrites_the_query_keeps_its_hits_and_scores(scores):
    class Synonyms(BM25Retriever):
        def _get_relevant_documents(self, query, *, run_manager):
            found = super()._get_relevant_documents("car", run_manager=run_manager)
            return [Document(document.page_content) for document in found]

    bm25 = Synonyms.from_texts(["car", "bus", "train", "tram"])
    assert scores(bm25, "automobile") == ("bm25", [pytest.approx(math.log(3.5 / 1.5))])


def test_a_bm25_subclass_that_ranks_for_itself_loses_only_its_padding(scores):
    class OwnRanking(BM25Retriever):
        def _get_relevant_documents(self, query, *, run_manager):
            return [self.docs[row] for row in (-self.vectorizer.get_scores([query])).argsort()]

    bm25 = OwnRanking.from_texts(["car", "bus", "train", "tram"])
    assert scores(bm25, "bus") == ("bm25", [pytest.approx(math.log(3.5 / 1.5))])


def test_a_document_that_a_bm25_subclass_adds_is_kept(call):
    class Pinning(BM25Retriever):
        def _get_relevant_documents(self, query, *, run_manager):
            return [self.docs[0], *super()._get_relevant_documents(query, run_manager=run_manager)]

    bm25 = Pinning.from_texts(["notice", "bus", "train", "tram"])
    assert texts(call(alone(bm25), "invoke", "bus")) == ["notice", "bus"]


def test_tokenize_as_preprocess_func_finds_what_the_default_misses(call):
    corpus = ["台北是台灣的首都", "The Printer failed: ERR-4021.", "other", "more"]
    default = alone(BM25Retriever.from_texts(corpus))
    ours = alone(BM25Retriever.from_texts(corpus, preprocess_func=tokenize))
    for query, text in (("台灣的首都是哪裡", corpus[0]), ("printers err-4021", corpus[1])):
        assert call(default, "invoke", query) == []
        assert texts(call(ours, "invoke", query)) == [text]


@pytest.mark.parametrize("kind", [InMemoryVectorStore, FAISS])
@pytest.mark.parametrize("subclassed", [False, True])
def test_a_store_gives_its_raw_scores_from_one_search(scores, kind, subclassed):
    embeddings = Counting()
    vectors = store(type("Mine", (kind,), {}) if subclassed else kind, embeddings)
    found = scores(vectors.as_retriever())
    assert embeddings.queries == 1
    assert found == (
        "vector store",
        [s for _, s in vectors.similarity_search_with_score(QUERY, 20)],
    )


def test_a_store_without_scores_is_ranked(scores):
    assert scores(Unscored().as_retriever(), child_k=None) == ("rank", [None] * 7)


def test_a_store_whose_plain_search_bypasses_its_scored_one_is_asked_again(scores):
    assert scores(SeparatelyScored().as_retriever(), child_k=2) == (
        "vector store",
        [0, 1, 4, 9, 16, 25, 36],
    )


def test_a_retriever_subclass_that_reorders_keeps_its_order(call):
    class Reordering(VectorStoreRetriever):
        def _get_relevant_documents(self, query, *, run_manager):
            first, second, *rest = self.vectorstore.similarity_search(
                query, k=3, **self.search_kwargs
            )
            return [second, first, *rest]

    child = Reordering(vectorstore=store())
    hits = call(alone(child), "explain", QUERY).hits
    assert (texts(hits), hits[0].dense.scoring) == (texts(child.invoke(QUERY)), "rank")


def test_mmr_is_neither_deepened_nor_scored(call):
    vectors = store()
    mmr = vectors.as_retriever(search_type="mmr", search_kwargs={"k": 4, "lambda_mult": 0.1})
    assert texts(mmr.invoke(QUERY)) != texts(vectors.similarity_search(QUERY))
    hits = call(alone(mmr), "explain", QUERY).hits
    assert (texts(hits), hits[0].dense.scoring) == (texts(mmr.invoke(QUERY)), "rank")


def test_a_score_threshold_still_holds_in_a_deepened_child(call):
    vectors = FAISS.from_documents(
        documents(), WordEmbeddings(), relevance_score_fn=lambda d: 1 / (1 + d)
    )
    everything = vectors.similarity_search_with_relevance_scores(QUERY, k=20)
    arguments = {"k": 2, "score_threshold": float(everything[5][1] + everything[6][1]) / 2}
    child = vectors.as_retriever(search_type="similarity_score_threshold", search_kwargs=arguments)
    hits = call(alone(child), "explain", QUERY).hits
    assert (texts(hits), hits[0].dense.scoring) == (texts(d for d, _ in everything[:6]), "rank")


def test_a_parent_document_retriever_gives_parents_not_its_stores_chunks(call):
    child = ParentDocumentRetriever(
        vectorstore=InMemoryVectorStore(WordEmbeddings()),
        docstore=InMemoryStore(),
        child_splitter=CharacterTextSplitter(" ", chunk_size=8, chunk_overlap=0),
    )
    child.add_documents(documents())
    own, found = texts(child.invoke(QUERY)), texts(call(alone(child), "explain", QUERY).hits)
    assert found[: len(own)] == own
    assert len(own) < len(found)
    assert set(found) <= set(texts(documents()))
    assert child.search_kwargs == {}


@pytest.mark.parametrize(
    "wrap",
    [
        lambda child: child.with_config(tags=["mine"]),
        lambda child: child.with_retry(),
        lambda child: (
            scripted("other")
            .configurable_alternatives(ConfigurableField(id="index"), new=child)
            .with_config(configurable={"index": "new"})
        ),
        lambda child: child.bind(k=2).with_retry().with_config(run_name="mine"),
    ],
)
def test_bindings_and_retries_keep_a_childs_scores_and_depth(scores, wrap):
    child = store().as_retriever()
    assert scores(wrap(child)) == scores(child)


def test_a_retry_around_a_child_still_retries(call):
    class Flaky(InMemoryVectorStore):
        calls = 0

        def similarity_search(self, query, k=4, **kwargs):
            self.calls += 1
            if self.calls == 1:
                raise ConnectionError
            return super().similarity_search(query, k, **kwargs)

    vectors = store(Flaky)
    child = vectors.as_retriever().with_retry(wait_exponential_jitter=False)
    assert (len(call(alone(child), "invoke", QUERY)), vectors.calls) == (4, 2)


def test_any_runnable_is_a_child_and_strings_are_documents(call):
    child = RunnableLambda(str.upper) | (lambda query: (query, Document("b"), "c"))
    found = call(alone(child), "invoke", "a")
    assert [(d.page_content, d.metadata["dat_score"]) for d in found] == [
        ("A", 1),
        ("b", 0.5),
        ("c", 0),
    ]


@pytest.mark.parametrize("answer", [None, "text", {"documents": []}, [(Document("a"), 0.5)]])
def test_an_answer_that_is_not_documents_is_refused_by_name(call, answer):
    with pytest.raises(TypeError, match="the dense child must return a list of Document"):
        call(alone(RunnableLambda(lambda query: answer)), "invoke", "q")


def test_documents_without_text_are_told_apart_by_their_ids(call):
    child = RunnableLambda(lambda query: [Document("", id=name) for name in ("x", "y", "x")])
    assert [document.id for document in call(alone(child), "invoke", "q")] == ["x", "y"]


def test_a_k_in_the_call_deepens_the_children_too(call):
    assert len(call(alone(store().as_retriever(), child_k=5), "invoke", QUERY, k=12)) == 12

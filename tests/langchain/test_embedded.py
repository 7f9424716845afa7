"""`from_documents` and the children that it builds."""

import pickle

import numpy as np
import pytest
from langchain_core.documents import Document
from langchain_core.vectorstores import InMemoryVectorStore

from dat_integrations.langchain import DATRetriever
from dat_integrations.policies import Fixed
from tests.conformance.corpus import ROWS, Witness
from tests.conformance.driver import embed
from tests.conformance.langchain import WordEmbeddings
from tests.langchain.fixtures import QUERY, documents, texts


def build(corpus=None, embeddings=None, **options):
    corpus = documents() if corpus is None else corpus
    embeddings = embeddings or WordEmbeddings()
    return DATRetriever.from_documents(corpus, embeddings, **{"judge": Witness(), **options})


def test_the_children_score_by_cosine_and_bm25(call):
    (top, *rest) = call(build(iter(documents())), "explain", "ITEM5").hits
    query, passage = np.array(embed("item5")), np.array(embed(ROWS[5].text))
    cosine = query @ passage / np.linalg.norm(query) / np.linalg.norm(passage)
    assert (top.text, top.dense.scoring, top.sparse.scoring) == (ROWS[5].text, "cosine", "bm25")
    assert top.dense.raw == pytest.approx(cosine, abs=1e-5)
    assert len(rest) == len(ROWS) - 1


def test_results_keep_ids_and_metadata_as_they_were_when_indexed():
    corpus = [Document("cats purr", id="7", metadata={"page": 1})]
    retriever = build(corpus, annotate=False)
    corpus[0].metadata["page"] = 2
    retriever.sparse.invoke("cats")[0].metadata["page"] = 3
    assert retriever.invoke("cats") == [Document("cats purr", id="7", metadata={"page": 1})]


def test_an_empty_corpus_has_no_hits(call):
    assert call(build([]), "explain", "q").reason == "empty"


def test_options_are_the_constructors(call):
    retriever = build(k=2, child_k=3)
    assert len(call(retriever, "invoke", QUERY)) == 2
    assert len(call(retriever, "explain", "unknown").hits) == 3
    assert len(call(retriever, "invoke", QUERY, k=15)) == 15


def test_a_wrong_option_fails_before_anything_is_embedded():
    class Costly(WordEmbeddings):
        def embed_documents(self, texts):
            raise AssertionError("embedded")

    with pytest.raises(ValueError, match="prior_alpha"):
        build(embeddings=Costly(), prior_alpha=2)


def test_wrong_documents_or_embeddings_are_named():
    class Short(WordEmbeddings):
        def embed_documents(self, texts):
            return [[1.0]]

    with pytest.raises(TypeError, match=r"Document\(text\)"):
        build(["plain text"])
    with pytest.raises(TypeError, match="embeddings must be"):
        build(embeddings="a model's name")
    with pytest.raises(ValueError, match="1 vectors for 18 documents"):
        build(embeddings=Short())


async def test_an_async_query_is_embedded_by_the_async_method():
    class AsyncOnly(WordEmbeddings):
        def embed_query(self, text):
            raise AssertionError("blocking")

        async def aembed_query(self, text):
            return embed(text)

    assert texts(await build(embeddings=AsyncOnly()).ainvoke("item5"))[0] == ROWS[5].text


def test_it_pickles():
    retriever = build()
    assert pickle.loads(pickle.dumps(retriever)).invoke(QUERY) == retriever.invoke(QUERY)


def test_one_filtered_child_beside_an_embedded_one_is_refused():
    retriever, store = build(), InMemoryVectorStore(WordEmbeddings())
    filtered = store.as_retriever(search_kwargs={"filter": lambda document: False})
    with pytest.raises(ValueError, match="Pass both dense= and sparse="):
        retriever.with_children(dense=filtered)
    assert retriever.with_children(dense=store.as_retriever()).invoke(QUERY)
    assert retriever.with_children(dense=filtered, sparse=filtered).invoke(QUERY) == []


def test_a_retriever_that_is_itself_a_child_keeps_its_scores():
    inner = build()
    outer = DATRetriever(dense=inner, sparse=inner.sparse, policy=Fixed(1))
    raw = [hit.dense.raw for hit in outer.explain(QUERY).hits[:4]]
    assert raw == [document.metadata["dat_score"] for document in inner.invoke(QUERY)]

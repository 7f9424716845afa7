import pytest
from llama_index.core import Document, StorageContext, SummaryIndex, VectorStoreIndex
from llama_index.core.postprocessor import MetadataReplacementPostProcessor
from llama_index.core.retrievers import VectorIndexRetriever
from llama_index.core.schema import TextNode
from llama_index.retrievers.bm25 import BM25Retriever
from llama_index.vector_stores.qdrant import QdrantVectorStore
from qdrant_client import QdrantClient

from dat_integrations.llama_index import DATRetriever
from dat_integrations.policies import Fixed
from tests.llama_index.parts import (
    TEXTS,
    Scripted,
    WordEmbedding,
    found_by,
    hybrid,
    ids,
    make_index,
    make_nodes,
    many_nodes,
    only,
)


def by_keyword(index, **options):
    return DATRetriever.from_index(index, policy=Fixed(0.0), **options)


def in_qdrant(**options):
    store = QdrantVectorStore("notes", client=QdrantClient(":memory:"))
    nodes = [TextNode(text=text) for text in TEXTS.values()]
    context = StorageContext.from_defaults(vector_store=store)
    return make_index(nodes, storage_context=context, **options), nodes


def test_from_index_searches_by_meaning_and_by_keyword(run):
    retriever = DATRetriever.from_index(make_index(), judge=Scripted())
    assert ids(run.retrieve(retriever, "kitten"))[0] == "cat"
    assert found_by("sparse", run.explain(retriever, "ERR-4021")) == [TEXTS["disk"]]


def test_both_children_follow_child_k():
    decision = by_keyword(make_index(many_nodes()), child_k=9).explain("shared")
    assert (len(found_by("dense", decision)), len(found_by("sparse", decision))) == (9, 9)


def test_keywords_cover_chinese_and_the_metadata_that_was_embedded():
    hidden = {"metadata": {"owner": "zoe"}, "excluded_embed_metadata_keys": ["owner"]}
    nodes = [
        TextNode(text="台北是台灣的首都", **hidden),
        TextNode(text="x", metadata={"t": "Manual"}),
    ]
    retriever = by_keyword(make_index(nodes))
    assert found_by("sparse", retriever.explain("首都在哪裡")) == ["台北是台灣的首都"]
    assert found_by("sparse", retriever.explain("manual")) == ["x"]
    assert found_by("sparse", retriever.explain("zoe")) == []


def test_a_shared_docstore_gives_only_this_indexs_nodes():
    shared = StorageContext.from_defaults()
    ours = make_index(make_nodes()[:1], storage_context=shared)
    make_index(make_nodes()[1:], storage_context=shared)
    assert ids(by_keyword(ours).retrieve("warm bread")) == ["cat"]


def test_deleted_nodes_stay_deleted():
    index = make_index()
    index.delete_nodes(["dog"])
    assert "dog" not in ids(by_keyword(index).retrieve("postman"))


def test_a_retriever_is_a_snapshot_until_it_is_rebuilt():
    index = make_index()
    stale = [by_keyword(index), hybrid(dense=index.as_retriever())]
    index.insert_nodes([TextNode(id_="new", text="zebra")])
    assert all("new" not in ids(retriever.retrieve("zebra")) for retriever in stale)
    assert ids(by_keyword(index).retrieve("zebra"))[0] == "new"


def test_an_empty_index_finds_nothing(run):
    assert run.explain(by_keyword(make_index([])), "q").reason == "empty"


def test_an_index_of_documents_works():
    documents = [Document(text=text) for text in TEXTS.values()]
    index = VectorStoreIndex.from_documents(documents, embed_model=WordEmbedding())
    assert by_keyword(index).explain("postman").hits[0].text == TEXTS["dog"]


def test_an_index_without_a_docstore_asks_for_nodes(run):
    index, nodes = in_qdrant()
    with pytest.raises(ValueError, match=r"no docstore.*nodes=nodes"):
        by_keyword(index)
    for retriever in (
        by_keyword(index, nodes=iter(nodes)),
        by_keyword(in_qdrant(store_nodes_override=True)[0]),
    ):
        first = run.explain(retriever, "postman").hits[0]
        assert (first.text, first.dense.rank, first.sparse.rank) == (TEXTS["dog"], 1, 1)


def test_a_postprocessor_cannot_rewrite_the_keyword_index():
    sparse = by_keyword(make_index()).sparse
    (hit,) = MetadataReplacementPostProcessor("tenant").postprocess_nodes(sparse.retrieve("dog"))
    hit.metadata["seen"] = True
    hit.node.excluded_llm_metadata_keys.append("seen")
    assert hit.text == "b"
    assert sparse.retrieve("dog")[0].node == make_nodes()[1]


def test_no_filter_can_apply_to_one_side_only():
    index = make_index()
    dense = index.as_retriever(filters=only("a"))
    sparse = BM25Retriever(make_nodes(), filters=only("a"))
    with pytest.raises(TypeError, match=r"'filters'.*with_children"):
        by_keyword(index, filters=only("a"))
    with pytest.raises(ValueError, match="only the sparse child"):
        by_keyword(index, nodes=make_nodes()[:2])
    for one in ({"dense": dense}, {"sparse": sparse}):
        with pytest.raises(ValueError, match="Pass both"):
            by_keyword(index).with_children(**one)
    both = by_keyword(index).with_children(dense=dense, sparse=sparse)
    assert sorted(ids(both.retrieve("warm postman"))) == ["cat", "disk", "tea"]


def test_what_is_not_a_vector_index_or_a_node_is_refused():
    with pytest.raises(TypeError, match="must be a VectorStoreIndex"):
        by_keyword(SummaryIndex(make_nodes()))
    with pytest.raises(TypeError, match="not a str"):
        by_keyword(make_index(), nodes=["text"])


@pytest.mark.parametrize("kind", ["node_ids", "vector_store_kwargs"])
def test_a_dense_child_narrowed_in_any_way_needs_a_filtered_sparse_one(kind):
    index = make_index()
    narrowing = {"node_ids": list(index.docstore.docs)[:1], "vector_store_kwargs": {"where": {}}}
    retriever = DATRetriever.from_index(index, judge=Scripted())
    assert retriever.with_children(dense=index.as_retriever()).sparse is retriever.sparse
    with pytest.raises(ValueError, match="Pass both dense= and sparse="):
        retriever.with_children(dense=VectorIndexRetriever(index, **{kind: narrowing[kind]}))


async def test_a_filter_in_a_call_points_to_with_children():
    with pytest.raises(TypeError, match=r"no filters= in a call.*with_children"):
        hybrid().retrieve("q", filters=None)
    with pytest.raises(TypeError, match="with_children"):
        await hybrid().aretrieve("q", filters=None)

"""The sparse child that `from_index` builds: the embedded BM25 over an index's nodes."""

import copy
from collections.abc import Iterable

from llama_index.core import VectorStoreIndex
from llama_index.core.retrievers import BaseRetriever
from llama_index.core.schema import (
    BaseNode,
    ImageNode,
    IndexNode,
    MetadataMode,
    NodeWithScore,
    QueryBundle,
)
from llama_index.core.vector_stores import SimpleVectorStore

from dat_integrations.embedded.bm25 import BM25Index


class EmbeddedBM25Retriever(BaseRetriever):
    """Searches the same text that the index embedded: each node with its metadata."""

    def __init__(
        self, index: VectorStoreIndex, nodes: Iterable[BaseNode] | None, similarity_top_k: int
    ) -> None:
        super().__init__(callback_manager=index._callback_manager, object_map=index._object_map)
        self.similarity_top_k = similarity_top_k
        self._nodes = _own_nodes(index) if nodes is None else _given_nodes(index, nodes)
        self._bm25 = BM25Index([node.get_content(MetadataMode.EMBED) for node in self._nodes])

    def _retrieve(self, query_bundle: QueryBundle) -> list[NodeWithScore]:
        hits = self._bm25.search(query_bundle.query_str, self.similarity_top_k)
        return [NodeWithScore(node=_fresh(self._nodes[at]), score=score) for at, score in hits]


def _own_ids(index: VectorStoreIndex) -> list[str]:
    # Not the whole docstore, which other indexes may share.
    ids = dict.fromkeys(index.index_struct.nodes_dict.values())
    store = index.vector_store
    if isinstance(store, SimpleVectorStore):
        # By default delete_nodes removes only the vectors.
        return [node_id for node_id in ids if node_id in store.data.embedding_dict]
    return list(ids)


def _own_nodes(index: VectorStoreIndex) -> list[BaseNode]:
    nodes = index.docstore.get_nodes(_own_ids(index), raise_error=False)
    # Over a store that keeps text, an index puts only image and index nodes in its docstore.
    if index.vector_store.stores_text and all(isinstance(n, ImageNode | IndexNode) for n in nodes):
        raise ValueError(
            f"This index keeps its text in a {type(index.vector_store).__name__} and has no "
            "docstore to build BM25 from. Pass all of its nodes, from_index(index, nodes=nodes), "
            "or build the index with store_nodes_override=True."
        )
    return nodes


def _given_nodes(index: VectorStoreIndex, nodes: Iterable[BaseNode]) -> list[BaseNode]:
    given = []
    for node in nodes:
        if not isinstance(node, BaseNode):
            raise TypeError(f"nodes must hold LlamaIndex nodes, not a {type(node).__name__}")
        given.append(_fresh(node))
    if len(given) < (held := len(_own_ids(index))):
        raise ValueError(
            f"nodes has {len(given)} of the index's {held} nodes, and would narrow only the "
            "sparse child. To search a part, filter both children and pass them as dense= and "
            "sparse=."
        )
    return given


def _fresh(node: BaseNode) -> BaseNode:
    """Copy a node, without its vector: postprocessors rewrite the nodes that they are handed."""
    parts = {name: copy.copy(part) for name, part in vars(node).items() if name != "obj"}
    return node.model_copy(
        update={**parts, "metadata": copy.deepcopy(node.metadata), "embedding": None}
    )

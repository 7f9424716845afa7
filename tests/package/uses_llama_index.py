"""A user's program that needs only the `llama-index` extra."""

import sys

from llama_index.core import MockEmbedding, VectorStoreIndex
from llama_index.core.schema import TextNode

from dat_integrations.judges import ChatJudge
from dat_integrations.llama_index import DATRetriever

nodes = [
    TextNode(text="Cats purr.", embedding=[1, 1]),
    TextNode(text="ERR-4021 means that the quota is used up.", embedding=[1, 0]),
]
index = VectorStoreIndex(nodes, embed_model=MockEmbedding(embed_dim=2))
retriever = DATRetriever.from_index(index, judge=ChatJudge(lambda prompt: "0 5"), prior_alpha=0.9)
print(retriever.retrieve("What is ERR-4021?")[0].text)
print(*sys.modules)

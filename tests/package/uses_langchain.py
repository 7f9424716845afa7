"""A user's program that needs only the `langchain` extra."""

import sys

from langchain_core.documents import Document
from langchain_core.embeddings import Embeddings
from langchain_core.language_models import FakeListChatModel

from dat_integrations.langchain import DATRetriever


class ByFirstLetter(Embeddings):
    def embed_query(self, text: str) -> list[float]:
        return [1.0, float(text[0] in "CW")]

    def embed_documents(self, texts: list[str]) -> list[list[float]]:
        return list(map(self.embed_query, texts))


documents = [Document("Cats purr."), Document("ERR-4021 means that the quota is used up.")]
judge = FakeListChatModel(responses=["0 5"])
retriever = DATRetriever.from_documents(documents, ByFirstLetter(), judge=judge, prior_alpha=0.9)
print(retriever.invoke("What is ERR-4021?")[0].page_content)
print(*sys.modules)

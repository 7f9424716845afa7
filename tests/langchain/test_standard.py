"""LangChain's own suite for retrievers."""

from langchain_community.retrievers import BM25Retriever
from langchain_tests.integration_tests import RetrieversIntegrationTests

from dat_integrations.langchain import DATRetriever
from tests.conformance.corpus import Witness
from tests.langchain.fixtures import QUERY, documents, store


class TestDATRetriever(RetrieversIntegrationTests):
    @property
    def retriever_constructor(self):
        return DATRetriever

    @property
    def retriever_constructor_params(self):
        sparse = BM25Retriever.from_documents(documents())
        return {"dense": store().as_retriever(), "sparse": sparse, "judge": Witness()}

    @property
    def retriever_query_example(self):
        return QUERY

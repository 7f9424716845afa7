"""Children, retrievers and a callback handler that the LangChain tests share."""

from langchain_community.retrievers import BM25Retriever
from langchain_core.documents import Document
from langchain_core.tracers.run_collector import RunCollectorCallbackHandler
from langchain_core.vectorstores import InMemoryVectorStore

from dat_integrations.langchain import DATRetriever
from dat_integrations.policies import Fixed
from tests.conformance.corpus import ROWS, Witness
from tests.conformance.langchain import Scripted, WordEmbeddings, as_documents

KEY = "plain-words-nobody-would-guess"
QUERY = "amber cedar lagoon raven"


def documents():
    return as_documents(ROWS)


def store(kind=InMemoryVectorStore, embeddings=None):
    return kind.from_documents(documents(), embeddings or WordEmbeddings())


def scripted(*texts, **columns):
    """A child with these texts; each keyword gives one metadata value for each text."""
    metadata = [{key: column[row] for key, column in columns.items()} for row in range(len(texts))]
    return Scripted(docs=[Document(t, metadata=m) for t, m in zip(texts, metadata, strict=True)])


def hybrid(**options):
    """A retriever over a real store and real BM25."""
    children = {
        "dense": store().as_retriever(),
        "sparse": BM25Retriever.from_documents(documents()),
    }
    return DATRetriever(**{**children, "judge": Witness(), **options})


def disagreeing(**options):
    """A retriever whose children put different documents first, so that every query is judged."""
    dense, sparse = scripted("a", "b", score=[2, 1]), scripted("b", "c", score=[2, 1])
    return DATRetriever(**{"dense": dense, "sparse": sparse, "judge": Witness(), **options})


def alone(child, **options):
    """A retriever whose results are one child's."""
    options = {"k": 4, **options}
    return DATRetriever(dense=child, sparse=scripted(), policy=Fixed(1), **options)


def texts(found):
    return [hit.page_content if isinstance(hit, Document) else hit.text for hit in found]


def tenants(found):
    return {document.metadata["tenant"] for document in found}


def of_tenant(tenant):
    return lambda document: document.metadata["tenant"] == tenant


class Runs(RunCollectorCallbackHandler):
    """LangChain's own tracer, which also keeps custom events and the responses of failed calls."""

    def __init__(self):
        super().__init__()
        self.events, self.failures = [], []

    def on_custom_event(self, name, data, *, run_id, **kwargs):
        self.events.append((name, data, run_id))

    def on_llm_error(self, error, **kwargs):
        self.failures.append((error, kwargs))
        return super().on_llm_error(error, **kwargs)

    def all(self):
        runs = list(self.traced_runs)
        for run in runs:
            runs += run.child_runs
        return runs

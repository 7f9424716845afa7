"""A user's program, which must pass `mypy --strict` without pydantic's plugin."""

from typing import assert_type

from langchain_core.documents import Document
from langchain_core.embeddings import Embeddings
from langchain_core.retrievers import BaseRetriever
from langchain_core.runnables import ConfigurableField, RunnableLambda
from langchain_core.vectorstores import VectorStore
from langchain_openai import ChatOpenAI

from dat_integrations import Decision
from dat_integrations.judges import CachedJudge
from dat_integrations.langchain import DATRetriever, as_judge
from dat_integrations.policies import Fixed


def search(query: str) -> list[Document]:
    return [Document(query)]


async def use(store: VectorStore, bm25: BaseRetriever, embeddings: Embeddings) -> None:
    model = ChatOpenAI(model="judge")
    retriever = DATRetriever(dense=store.as_retriever(), sparse=bm25, judge=model, k=4)
    DATRetriever(
        dense=bm25.configurable_fields(tags=ConfigurableField(id="tags")),
        sparse=RunnableLambda(search),
        judge=CachedJudge(as_judge(model.with_retry())),
        policy=Fixed(0.3),
        id_key=lambda document: document.id,
        judge_text=lambda document: document.page_content,
        dense_score="distance",
        on_child_error="continue",
        child_k=None,
        tags=["search"],
    )
    DATRetriever(dense=bm25, sparse=bm25, judge="gpt-4o")  # type: ignore[arg-type]
    DATRetriever(dense=bm25, sparse=bm25, prior_alfa=0.3)  # type: ignore[call-arg]
    assert_type(DATRetriever.from_documents([], embeddings, judge=model), DATRetriever)
    assert_type(retriever.with_children(sparse=bm25).invoke("q", k=2), list[Document])
    assert_type(await retriever.aexplain("q", {"tags": ["debug"]}), Decision)

"""The retriever inside the rest of LangChain."""

from langchain.agents import create_agent
from langchain_classic.retrievers import EnsembleRetriever, MultiQueryRetriever
from langchain_core.language_models import (
    FakeListChatModel,
    GenericFakeChatModel,
    ParrotFakeChatModel,
)
from langchain_core.messages import AIMessage
from langchain_core.output_parsers import StrOutputParser
from langchain_core.prompts import ChatPromptTemplate
from langchain_core.runnables import RunnablePassthrough
from langchain_core.tools import create_retriever_tool

from dat_integrations.langchain import DATRetriever
from dat_integrations.policies import RRF
from tests.conformance.corpus import QUERIES, ROWS
from tests.langchain.fixtures import disagreeing, hybrid, scripted, texts


def test_it_feeds_an_lcel_chain(call, model):
    context = disagreeing(judge=model, k=2) | texts | "+".join
    prompt = ChatPromptTemplate.from_template("{question} {context}")
    chain = {"context": context, "question": RunnablePassthrough()} | prompt
    assert call(chain | ParrotFakeChatModel() | StrOutputParser(), "invoke", "why") == "why a+b"


def test_it_is_an_agents_tool(call):
    class Caller(GenericFakeChatModel):
        def bind_tools(self, tools, **kwargs):
            return self

    asks = AIMessage("", tool_calls=[{"name": "search", "args": {"query": "item5"}, "id": "1"}])
    tool = create_retriever_tool(hybrid(k=1), "search", "Finds passages.")
    agent = create_agent(Caller(messages=iter([asks, AIMessage("done")])), [tool])
    messages = call(agent, "invoke", {"messages": ["Find item5"]})["messages"]
    assert [message.content for message in messages[2:]] == [ROWS[5].text, "done"]


def test_a_batch_equals_its_queries_in_turn(call):
    retriever = hybrid()
    assert call(retriever, "batch", QUERIES * 5) == [retriever.invoke(q) for q in QUERIES * 5]


def test_a_stream_is_one_chunk():
    assert [texts(chunk) for chunk in disagreeing().stream("q")] == [["a", "b", "c"]]


def test_multi_query_retriever_removes_repeats_when_results_are_not_annotated(call):
    writer = FakeListChatModel(responses=["\n".join(QUERIES)])
    annotated, plain = (
        texts(call(MultiQueryRetriever.from_llm(hybrid(annotate=flag), writer), "invoke", "q"))
        for flag in (True, False)
    )
    assert len(annotated) > len(plain)
    assert plain == list(dict.fromkeys(annotated))


def test_rrf_without_deepening_gives_ensemble_retrievers_order():
    dense, sparse = scripted(*"abcdef"), scripted(*"gcahe")
    ours = DATRetriever(dense=dense, sparse=sparse, policy=RRF(60), child_k=None, k=8)
    assert texts(ours.invoke("q")) == texts(
        EnsembleRetriever(retrievers=[dense, sparse]).invoke("q")
    )

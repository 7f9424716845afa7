"""What the load benchmark runs: each framework's retriever, and its parts called directly.

Real children are the framework's in-memory vector store and BM25, over 200 made-up passages.
Instant ones answer from a table, so that none of their own work hides the retriever's.
"""

import asyncio
import random
import zlib
from functools import cache
from typing import NamedTuple

from benchmarks.timing import Calls
from dat_integrations.judges.rubric import RUBRIC, render


def _words(seed: str, count: int) -> str:
    return " ".join(f"w{word}" for word in random.Random(seed).choices(range(300), k=count))


QUERIES = [f"question {number} {_words(f'q{number}', 5)}" for number in range(1000)]
_CORPUS = [_words(f"p{number}", 100) for number in range(200)]
_TEXTS = [f"Passage {number}. " + "word " * 100 for number in range(40)]
# Never equal, so that a judged result differs from the one at the prior.
_REPLIES = ["5 0", "0 5", "3 1", "1 3", "4 2", "2 4"]


class Subject(NamedTuple):
    retriever: Calls
    """Gives a query's (text, score) pairs."""
    direct: Calls
    """Asks both children and, if their top hits differ, the model. It ranks nothing."""


def reply_to(prompt: str) -> str:
    """Grades that depend on the whole prompt, so that two queries' answers cannot be swapped."""
    return _REPLIES[zlib.crc32(prompt.encode()) % len(_REPLIES)]


def needs_judge(query: str) -> bool:
    return _hits(query, "dense")[0][0] != _hits(query, "sparse")[0][0]


@cache
def _hits(query: str, side: str) -> list[tuple[str, float]]:
    """20 hits. The sides agree on the first for half of the queries, about as often as on SQuAD."""
    number, generator = int(query.split()[1]), random.Random(query + side)
    top = _TEXTS[(number + (side == "sparse" and number % 2)) % len(_TEXTS)]
    texts = [top, *generator.sample([text for text in _TEXTS if text != top], 19)]
    return list(zip(texts, sorted((generator.random() for _ in texts), reverse=True), strict=True))


def _table(side, make):
    return {query: [make(*hit) for hit in _hits(query, side)] for query in QUERIES}


def _embedded(text: str) -> list[float]:
    """A bag of hashed words, which costs next to nothing, unlike a model."""
    vector = [0.0] * 64
    for word in text.split():
        vector[zlib.crc32(word.encode()) % len(vector)] += 1
    return vector


def _direct(dense: Calls, sparse: Calls, text, model: Calls) -> Calls:
    def prompt(query, *answers):
        tops = [text(hits[0]) for hits in answers]
        return tops[0] != tops[1] and render(RUBRIC, query, tops)

    def run(query):
        asked = prompt(query, dense.sync(query), sparse.sync(query))
        return asked and model.sync(asked)

    async def arun(query):
        asked = prompt(query, *await asyncio.gather(dense.awaited(query), sparse.awaited(query)))
        return asked and await model.awaited(asked)

    return Calls(run, arun)


def _paired(calls: Calls, pair) -> Calls:
    async def arun(query):
        return list(map(pair, await calls.awaited(query)))

    return Calls(lambda query: list(map(pair, calls.sync(query))), arun)


def _real_langchain_children():
    from langchain_community.retrievers import BM25Retriever
    from langchain_core.embeddings import Embeddings
    from langchain_core.vectorstores import InMemoryVectorStore

    class Hashed(Embeddings):
        def embed_query(self, text):
            return _embedded(text)

        def embed_documents(self, texts):
            return list(map(_embedded, texts))

    store = InMemoryVectorStore.from_texts(_CORPUS, Hashed())
    return store.as_retriever(search_kwargs={"k": 20}), BM25Retriever.from_texts(_CORPUS, k=20)


def _real_llama_index_children():
    from llama_index.core import MockEmbedding, VectorStoreIndex
    from llama_index.core.schema import TextNode
    from llama_index.retrievers.bm25 import BM25Retriever

    class Hashed(MockEmbedding):
        def _get_query_embedding(self, query):
            return _embedded(query)

        async def _aget_query_embedding(self, query):
            return _embedded(query)

    # The store breaks ties by id, so random ids would make two builds of the index differ.
    nodes = [TextNode(id_=text, text=text, embedding=_embedded(text)) for text in _CORPUS]
    dense = VectorStoreIndex(nodes, embed_model=Hashed(64)).as_retriever(similarity_top_k=20)
    return dense, BM25Retriever.from_defaults(nodes=nodes, similarity_top_k=20)


def langchain(url: str, real: bool = False, **options: float) -> Subject:
    from langchain_core.documents import Document
    from langchain_core.retrievers import BaseRetriever
    from langchain_openai import ChatOpenAI

    from dat_integrations.langchain import DATRetriever

    def child(side):
        table = _table(side, lambda text, score: Document(text, metadata={"score": score}))

        class Child(BaseRetriever):
            def _get_relevant_documents(self, query, *, run_manager):
                return table[query]

            async def _aget_relevant_documents(self, query, *, run_manager):
                return table[query]

        return Child()

    dense, sparse = _real_langchain_children() if real else (child("dense"), child("sparse"))
    # The client's retries would hide the faults.
    model = ChatOpenAI(model="judge", base_url=url, api_key="unused", max_retries=0)
    retriever = DATRetriever(dense=dense, sparse=sparse, judge=model, **options)
    calls = [Calls(part.invoke, part.ainvoke) for part in (retriever, dense, sparse, model)]
    return Subject(
        _paired(calls[0], lambda hit: (hit.page_content, hit.metadata["dat_score"])),
        _direct(calls[1], calls[2], lambda hit: hit.page_content, calls[3]),
    )


def llama_index(url: str, real: bool = False, **options: float) -> Subject:
    from llama_index.core.llms import ChatMessage
    from llama_index.core.retrievers import BaseRetriever
    from llama_index.core.schema import NodeWithScore, TextNode
    from llama_index.llms.openai_like import OpenAILike

    from dat_integrations.llama_index import DATRetriever

    nodes = {text: TextNode(text=text) for text in _TEXTS}

    def child(side):
        table = _table(side, lambda text, score: NodeWithScore(node=nodes[text], score=score))

        class Child(BaseRetriever):
            def _retrieve(self, query_bundle):
                return table[query_bundle.query_str]

            async def _aretrieve(self, query_bundle):
                return table[query_bundle.query_str]

        return Child()

    dense, sparse = _real_llama_index_children() if real else (child("dense"), child("sparse"))
    llm = OpenAILike(model="judge", api_base=url, api_key="unused", is_chat_model=True)
    retriever = DATRetriever(dense=dense, sparse=sparse, judge=llm, **options)
    calls = [Calls(part.retrieve, part.aretrieve) for part in (retriever, dense, sparse)]
    model = Calls(
        lambda prompt: llm.chat([ChatMessage(prompt)]),
        lambda prompt: llm.achat([ChatMessage(prompt)]),
    )
    return Subject(
        _paired(calls[0], lambda hit: (hit.node.text, hit.score)),
        _direct(calls[1], calls[2], lambda hit: hit.node.text, model),
    )


SUBJECTS = {"LangChain": langchain, "LlamaIndex": llama_index}

"""P@1 through each framework's retriever, over the whole corpus, with the local judge."""

import argparse
from collections.abc import Callable, Sequence
from typing import Any

from langchain_core.documents import Document
from langchain_core.embeddings import Embeddings
from llama_index.core import VectorStoreIndex
from llama_index.core.embeddings import BaseEmbedding
from llama_index.core.schema import TextNode
from tqdm import tqdm

from benchmarks.datasets import DRCD, SQUAD, PublicSet
from dat_integrations import langchain, llama_index
from dat_integrations.core.display import table
from dat_integrations.embedded.embedder import Embedder
from dat_integrations.embedded.passage import Passage
from dat_integrations.judges import CachedJudge, CrossEncoderJudge
from dat_integrations.policies import Fixed
from dat_integrations.tuning.readers.datasets import read_dataset, sample

Vectors = dict[str, list[float]]
FirstHit = Callable[[str], str | None]


class CountingJudge:
    def __init__(self, judge: CachedJudge) -> None:
        self.judge, self.calls = judge, 0

    def grade(self, query: str, passages: Sequence[str]) -> Sequence[float]:
        self.calls += 1
        return self.judge.grade(query, passages)


class LangChainVectors(Embeddings):
    """Both frameworks get the same vectors, computed once."""

    def __init__(self, vectors: Vectors) -> None:
        self.vectors = vectors

    def embed_documents(self, texts: list[str]) -> list[list[float]]:
        return [self.vectors[text] for text in texts]

    def embed_query(self, text: str) -> list[float]:
        return self.vectors[text]


def llama_index_vectors(vectors: Vectors) -> BaseEmbedding:
    class LlamaIndexVectors(BaseEmbedding):
        def _get_text_embedding(self, text: str) -> list[float]:
            return vectors[text]

        def _get_query_embedding(self, query: str) -> list[float]:
            return vectors[query]

        async def _aget_query_embedding(self, query: str) -> list[float]:
            return vectors[query]

    return LlamaIndexVectors()


def through_langchain(passages: list[Passage], vectors: Vectors, **options: Any) -> FirstHit:
    documents = [Document(text, id=name) for name, text in passages]
    retriever = langchain.DATRetriever.from_documents(
        documents, LangChainVectors(vectors), **options
    )
    return lambda query: retriever.invoke(query)[0].id


def through_llama_index(passages: list[Passage], vectors: Vectors, **options: Any) -> FirstHit:
    nodes = [TextNode(text=text, id_=name) for name, text in passages]
    index = VectorStoreIndex(nodes, embed_model=llama_index_vectors(vectors))
    retriever = llama_index.DATRetriever.from_index(index, **options)
    return lambda query: retriever.retrieve(query)[0].node_id


def measure(public: PublicSet, limit: int) -> list[list[str]]:
    dataset = read_dataset(public.path)
    queries = sample(dataset.queries, limit)
    embedder, vectors = Embedder(public.embedder), {}
    for role, entries in (("passage", dataset.passages), ("query", queries)):
        texts = [entry.text for entry in entries]
        vectors.update(zip(texts, embedder.embed(texts, role).tolist(), strict=True))
    shared = CachedJudge(CrossEncoderJudge(public.judge))
    shared.load()
    rows = []
    for framework, build in (("LangChain", through_langchain), ("LlamaIndex", through_llama_index)):
        judge, precisions = CountingJudge(shared), []
        judged = {"judge": judge, "judge_timeout": 120, "on_judge_error": "raise"}
        for options in ({"policy": Fixed(0.5)}, judged):
            first_hit = build(dataset.passages, vectors, **options)
            asked = tqdm(queries, desc=f"{public.name}, {framework}", disable=None)
            precisions.append(sum(first_hit(q.text) in q.gains for q in asked) / len(queries))
        figures = [f"{precision:.3f}" for precision in precisions]
        share = f"{judge.calls / len(queries):.0%}"
        rows.append([public.name, framework, str(len(queries)), *figures, share])
    return rows


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--squad", type=int, default=1000, help="questions (default: 1000)")
    parser.add_argument("--drcd", type=int, default=500, help="questions (default: 500)")
    args = parser.parse_args()
    rows = measure(SQUAD, args.squad) + measure(DRCD, args.drcd)
    print(table(["set", "retriever", "queries", "α = 0.5", "DAT", "judged"], rows, left=[0, 1]))


if __name__ == "__main__":
    main()

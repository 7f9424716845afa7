"""What the manual calls "your own": a few documents, as objects of both frameworks and as files."""

import json

from langchain_community.retrievers import BM25Retriever
from langchain_core.documents import Document
from langchain_core.embeddings import Embeddings
from langchain_core.vectorstores import InMemoryVectorStore
from langchain_openai import ChatOpenAI
from llama_index.core import VectorStoreIndex
from llama_index.core.embeddings import BaseEmbedding
from llama_index.core.schema import TextNode
from llama_index.llms.openai import OpenAI

from dat_integrations import tokenize

# Each text with a query that it answers. Some queries share more words with another text.
NOTES = {
    "ERR-4021 means that the disk is full. Delete old logs to free it.": "ERR-4021",
    "To reset the printer, hold its power button for ten seconds.": "how do I reset the printer?",
    "Staff get thirty days of paid vacation each year.": "how much time off do I get?",
    "The time zone menu is off by default.": "time zone",
    "Refunds reach your card within five working days.": "when do I get my money back?",
    "Back up the database before you get a new release.": "saving data before an upgrade",
    "A forgotten password can be changed on the sign-in page.": "I cannot log in",
    "What does an error code mean? Each is listed in the manual.": "list of faults",
}


def names(model):
    """The predefined names. Both chat models find their server in the environment."""

    class LangChainEmbeddings(Embeddings):
        def embed_documents(self, texts):
            return model.encode(texts).tolist()

        def embed_query(self, text):
            return model.encode(text).tolist()

    class LlamaIndexEmbedding(BaseEmbedding):
        def _get_text_embedding(self, text):
            return model.encode(text).tolist()

        _get_query_embedding = _get_text_embedding

        async def _aget_query_embedding(self, query):
            return self._get_text_embedding(query)

    rows = [
        (f"d{n}", text, {"tenant": ("acme", "other")[n % 2], "title": f"Note {n}"})
        for n, text in enumerate(NOTES)
    ]
    documents = [Document(text, id=name, metadata=metadata) for name, text, metadata in rows]
    nodes = [TextNode(text=text, id_=name, metadata=metadata) for name, text, metadata in rows]
    embeddings = LangChainEmbeddings()
    return {
        "documents": documents,
        "embeddings": embeddings,
        "store": InMemoryVectorStore.from_documents(documents, embeddings),
        "bm25": BM25Retriever.from_documents(documents, preprocess_func=tokenize),
        "chat_model": ChatOpenAI(model="gpt-4o-mini"),
        "nodes": nodes,
        "index": VectorStoreIndex(nodes, embed_model=LlamaIndexEmbedding()),
        "llm": OpenAI(model="gpt-4o-mini"),
    }


def write_files(folder):
    numbers = range(len(NOTES))
    pairs = [(q, d, (q + d) % 5, (q * d) % 7) for q in numbers for d in numbers]
    files = {
        **{f"notes/{n}.md": [f"# Note {n}", "", text] for n, text in enumerate(NOTES)},
        "queries.txt": NOTES.values(),
        "dataset/corpus.jsonl": _json_lines("d", NOTES),
        "dataset/queries.jsonl": _json_lines("q", NOTES.values()),
        "dataset/qrels/test.tsv": ["query-id\tcorpus-id\tscore"]
        + [f"q{n}\td{n}\t1" for n in numbers],
        "scores.csv": ["query,doc,bm25,dense,relevant"]
        + [f"q{q},d{d},{sparse},{dense},{int(q == d)}" for q, d, dense, sparse in pairs],
        "dense.run": [f"q{q} Q0 d{d} 0 {dense} dense" for q, d, dense, _ in pairs],
        "sparse.run": [f"q{q} Q0 d{d} 0 {sparse} sparse" for q, d, _, sparse in pairs],
        "qrels.txt": [f"q{n} 0 d{n} 1" for n in numbers],
    }
    for name, lines in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text("".join(f"{line}\n" for line in lines))


def _json_lines(prefix, texts):
    return [json.dumps({"_id": f"{prefix}{n}", "text": text}) for n, text in enumerate(texts)]

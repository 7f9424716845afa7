"""The embedded children at 100,000 passages: BM25's speed, and the memory of `dat search`.

Passages are random draws of SQuAD's sentences. Embedding so many would take over an hour on two
cores, so random vectors of the model's size are put in the cache; both models are really loaded.
"""

import argparse
import json
import os
import random
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np

from benchmarks.datasets import SQUAD
from dat_integrations import tokenize
from dat_integrations.embedded.bm25 import BM25Index
from dat_integrations.embedded.embedding_cache import EmbeddingCache
from dat_integrations.tuning.readers.datasets import read_dataset, sample

DIMENSIONS = 384
PEAK_OF_A_SEARCH = """
import re, sys
from dat_integrations.cli import main
assert main(sys.argv[1:]) == 0
print(re.search(r"VmHWM:\\s*(\\d+)", open("/proc/self/status").read())[1])
"""


def speed(texts: list[str], queries: list[str]) -> str:
    from langchain_community.retrievers import BM25Retriever

    ours = BM25Index(texts)
    theirs = BM25Retriever.from_texts(texts, k=20, preprocess_func=tokenize)
    seconds = [0.0, 0.0]
    for query in queries:
        for side, search in enumerate((lambda query: ours.search(query, 20), theirs.invoke)):
            started = time.perf_counter()
            search(query)
            seconds[side] += (time.perf_counter() - started) / len(queries)
    return (
        f"BM25: {seconds[0] * 1e3:.2f} ms a query, beside {seconds[1] * 1e3:.0f} ms: "
        f"ratio {seconds[0] / seconds[1]:.4f} (at most 0.02)"
    )


def memory(texts: list[str], query: str) -> str:
    with tempfile.TemporaryDirectory() as folder:
        corpus = Path(folder, "corpus.jsonl")
        corpus.write_text("".join(json.dumps({"text": text}) + "\n" for text in texts))
        vectors = np.random.default_rng(0).normal(size=(len(texts), DIMENSIONS)).astype("<f4")
        stored = dict(zip(texts, map(bytes, vectors), strict=True))
        EmbeddingCache(Path(folder), SQUAD.embedder).keep("passage", stored)
        started = time.perf_counter()
        output = subprocess.check_output(
            [sys.executable, "-c", PEAK_OF_A_SEARCH, "search", query, "--corpus", corpus],
            env=os.environ | {"DAT_CACHE_DIR": folder},
        )
        seconds = time.perf_counter() - started
    gigabytes = int(output.split()[-1]) * 1024 / 1e9
    return f"dat search: {gigabytes:.2f} GB at its peak (under 2), {seconds:.0f} s in all"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--passages", type=int, default=100_000)
    args = parser.parse_args()
    dataset, rng = read_dataset(SQUAD.path), random.Random(0)
    sentences = [sentence for _, text in dataset.passages for sentence in text.split(". ")]
    texts = [". ".join(rng.choices(sentences, k=5)) for _ in range(args.passages)]
    queries = [query.text for query in sample(dataset.queries, 50)]
    print(f"{len(texts):,} passages of {sum(map(len, texts)) // len(texts)} characters")
    print(memory(texts, queries[0]))
    print(speed(texts, queries))


if __name__ == "__main__":
    main()

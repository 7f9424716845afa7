"""The local judge and Cascade beside sentence-transformers' CrossEncoder, on SQuAD dev."""

import argparse
import time
from collections.abc import Callable, Sequence
from typing import Any

from sentence_transformers import CrossEncoder, SentenceTransformer
from tqdm import tqdm

from benchmarks.datasets import SQUAD
from dat_integrations import DAT, Hit
from dat_integrations.core.display import table
from dat_integrations.embedded.children import embedded_children
from dat_integrations.embedded.embedder import Embedder
from dat_integrations.embedded.vectors import VectorIndex
from dat_integrations.judges import CrossEncoderJudge, int8
from dat_integrations.policies import Cascade, Fixed
from dat_integrations.tuning.readers.datasets import Dataset, read_dataset, sample


class PlainJudge:
    def __init__(self, model: CrossEncoder) -> None:
        self.model = model

    def grade(self, query: str, passages: Sequence[str]) -> list[float]:
        pairs = [(query, passage) for passage in passages]
        logits = self.model.predict(pairs, show_progress_bar=False, convert_to_tensor=True)
        return (5 * logits.double().sigmoid()).tolist()


def live_children(dataset: Dataset) -> dict[str, Any]:
    """The dense child embeds each query anew, as it would in an application."""
    embedder, model = Embedder(SQUAD.embedder), SentenceTransformer(SQUAD.embedder)
    index = VectorIndex(embedder.embed([text for _, text in dataset.passages], "passage"))

    def dense(query: str) -> list[Hit]:
        found = index.search(model.encode_query(query, show_progress_bar=False), 20)
        return [Hit(*dataset.passages[position], score) for position, score in found]

    return {"dense": dense, "sparse": embedded_children(dataset.passages, embedder)[1]}


def speed(dataset: Dataset, ours: CrossEncoderJudge, plain: PlainJudge, limit: int) -> str:
    children = live_children(dataset)
    even = DAT(**children, policy=Fixed(0.5))
    cascade = DAT(**children, judge=ours, policy=Cascade(), on_judge_error="raise")

    def top_ten(query: str) -> list[str]:
        return [hit.text for hit in even.search(query).hits[:10]]

    def reranked(query: str) -> object:
        return plain.model.rank(query, top_ten(query), show_progress_bar=False)

    def per_passage(count: int, label: str = "") -> list[str]:
        calls = [(query, top_ten(query)[:count]) for query in queries[: 160 // count]]
        pair = _mean_seconds(calls, ours.grade, plain.grade)
        return _row(f"a passage, {count} a call{label}", *(each / count for each in pair), 0.7)

    queries = [query.text for query in sample(dataset.queries, limit)]
    rows = [per_passage(2), per_passage(10)]
    pair = _mean_seconds([(query,) for query in queries], cascade.search, reranked)
    rows.append(_row("Cascade, a whole query", *pair, 0.25))
    # With more of its threads than cores, OpenMP sleeps between operations instead of spinning.
    rows.append(per_passage(2, ", while a second thread also holds PyTorch's threads"))
    return table(["work", "ms", "ms beside", "ratio", "at most"], rows)


def _mean_seconds(calls: list[tuple[Any, ...]], *works: Callable[..., object]) -> list[float]:
    """Time each work in turn on every call, so that a busy moment hits all. The first warms up."""
    seconds = [0.0] * len(works)
    for number, arguments in enumerate(tqdm([calls[0], *calls], disable=None)):
        for position, work in enumerate(works):
            started = time.perf_counter()
            work(*arguments)
            seconds[position] += (time.perf_counter() - started) / len(calls) if number else 0
    return seconds


def _row(name: str, ours: float, other: float, target: float) -> list[str]:
    return [name, f"{ours * 1e3:.1f}", f"{other * 1e3:.1f}", f"{ours / other:.2f}", str(target)]


def accuracy(dataset: Dataset, ours: CrossEncoderJudge, plain: PlainJudge, limit: int) -> str:
    queries = sample(dataset.queries, limit)
    texts = [query.text for query in queries]
    dense, sparse = embedded_children(dataset.passages, Embedder(SQUAD.embedder), queries=texts)
    options = {"policy": Cascade(), "judge_timeout": 120, "on_judge_error": "raise"}
    rows = []
    for name, judge in (("CrossEncoderJudge", ours), ("CrossEncoder.predict", plain)):
        dat = DAT(dense=dense, sparse=sparse, judge=judge, **options)
        asked = tqdm(queries, desc=name, disable=None)
        right = sum(dat.search(query.text).hits[0].id in query.gains for query in asked)
        rows.append([name, f"{right / len(queries):.4f}"])
    return table(["Cascade with", f"P@1 on {len(queries)}"], rows)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--timed", type=int, default=150, help="queries for speed; 0 skips it")
    parser.add_argument("--scored", type=int, default=1000, help="queries for P@1; 0 skips it")
    args = parser.parse_args()
    dataset = read_dataset(SQUAD.path)
    judges = CrossEncoderJudge(device="cpu"), PlainJudge(CrossEncoder(SQUAD.judge, device="cpu"))
    print(f"8-bit arithmetic: {'on' if int8.is_fast_here() else 'off'}")
    if args.timed:
        print(speed(dataset, *judges, args.timed))
    if args.scored:
        print(accuracy(dataset, *judges, args.scored))


if __name__ == "__main__":
    main()

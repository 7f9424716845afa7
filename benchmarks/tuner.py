"""How `dat tune` scales with rows, and its sweep against ranx's `optimize_fusion`.

ranx comes from requirements-benchmarks.txt. Memory is measured on Linux and macOS.
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from pathlib import Path

import numpy as np

from dat_integrations.core.display import table
from dat_integrations.tuning.measures.metrics import Metric
from dat_integrations.tuning.measures.scores import Scores
from dat_integrations.tuning.measures.sweep import alpha_grid, sweep_alpha

CANDIDATES, DEPTH = 40, 25
COMMAND = "import sys; from dat_integrations.cli import main; sys.exit(main())"

Row = tuple[str, str, float | None, float | None, int]


def made_up_rows(count: int) -> Iterator[Row]:
    """Query, document, sparse, dense and label. Each child returns 25 of a query's 40 documents."""
    random = np.random.default_rng(0)
    for query in range(count // CANDIDATES):
        labels = np.arange(CANDIDATES) == random.integers(CANDIDATES)
        sparse = (8 + 2 * (random.normal(size=CANDIDATES) + 2.0 * labels)).tolist()
        dense = (0.5 + 0.1 * (random.normal(size=CANDIDATES) + 1.6 * labels)).tolist()
        for place in range(CANDIDATES):
            yield (
                f"question-{query}",
                f"passage-{query * CANDIDATES + place}",
                sparse[place] if place < DEPTH else None,
                dense[place] if place >= CANDIDATES - DEPTH else None,
                int(labels[place]),
            )


def write_table(folder: Path, count: int, separator: str = ",", mark: str = ".") -> list[str]:
    path = folder / "scores.csv"
    with path.open("w") as file:
        print("query", "doc", "bm25", "dense", "relevant", sep=separator, file=file)
        for row in made_up_rows(count):
            cells = ("" if cell is None else str(cell).replace(".", mark) for cell in row)
            file.write(separator.join(cells) + "\n")
    return [str(path)]


def write_json_lines(folder: Path, count: int) -> list[str]:
    path, keys = folder / "scores.jsonl", ("query", "doc", "bm25", "dense", "relevant")
    with path.open("w") as file:
        for row in made_up_rows(count):
            file.write(json.dumps(dict(zip(keys, row, strict=True))) + "\n")
    return [str(path)]


def write_trec(folder: Path, count: int) -> list[str]:
    paths = [folder / name for name in ("sparse", "dense", "qrels")]
    with paths[0].open("w") as sparse, paths[1].open("w") as dense, paths[2].open("w") as qrels:
        for query, doc, *scores, label in made_up_rows(count):
            for file, score in zip((sparse, dense), scores, strict=True):
                if score is not None:
                    file.write(f"{query} Q0 {doc} 0 {score} run\n")
            if label:
                qrels.write(f"{query} 0 {doc} 1\n")
    return [word for path in paths for word in (f"--{path.name}", str(path))]


FORMS: dict[str, Callable[[Path, int], list[str]]] = {
    "csv": write_table,
    "decimal-commas": lambda folder, count: write_table(folder, count, ";", ","),
    "jsonl": write_json_lines,
    "trec": write_trec,
}


def command_cost(arguments: list[str]) -> tuple[float, float, float]:
    """Seconds, processor seconds and peak megabytes of the whole command, start-up included."""
    start = time.perf_counter()
    command = [sys.executable, "-c", COMMAND, "tune", "--json", *arguments]
    with subprocess.Popen(command, stdout=subprocess.DEVNULL) as process:
        _, status, usage = os.wait4(process.pid, 0)
    if status:
        raise SystemExit(f"dat tune failed on {arguments}")
    peak = usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024) / 1e6
    return time.perf_counter() - start, usage.ru_utime + usage.ru_stime, peak


def scaling(rows: int, forms: list[str], repeats: int) -> str:
    lines = []
    for form in forms:
        costs = []
        for count in (rows // 10, rows):
            with tempfile.TemporaryDirectory() as folder:
                arguments = FORMS[form](Path(folder), count)
                costs.append(min(command_cost(arguments) for _ in range(repeats)))
        (small, _, _), (large, processor, peak) = costs
        figures = (f"{seconds:.2f}" for seconds in (small, large, processor))
        lines.append([form, *figures, f"{large / small:.1f}", f"{peak:.0f}"])
    header = ["input", f"{rows // 10:,} rows, s", f"{rows:,} rows, s", "processor s", "ratio", "MB"]
    return table(header, lines)


def fastest(work: Callable[[], object], repeats: int) -> float:
    """The best of a few runs, after one that is not timed."""
    work()
    seconds = []
    for _ in range(repeats):
        start = time.perf_counter()
        work()
        seconds.append(time.perf_counter() - start)
    return min(seconds)


def against_ranx(count: int, repeats: int) -> str:
    """Both start from raw scores in their own form, and scale, blend and score at every alpha.

    The curves differ a little, since ranx orders documents with equal scores arbitrarily.
    """
    from ranx import Qrels, Run, optimize_fusion

    rows = list(made_up_rows(count))
    names = list(dict.fromkeys(row[0] for row in rows))
    nested: list[dict[str, dict[str, float]]] = [{name: {} for name in names} for _ in range(3)]
    for query, doc, sparse, dense, label in rows:
        for held, value in zip(nested, (dense, sparse, label or None), strict=True):
            if value is not None:
                held[query][doc] = value
    runs, qrels = [Run(nested[0], "dense"), Run(nested[1], "sparse")], Qrels(nested[2])
    owner = np.arange(len(rows)) // CANDIDATES
    sparse_column, dense_column, gains = np.array([row[2:] for row in rows], dtype=float).T

    def theirs() -> list[float]:
        _, report = optimize_fusion(
            qrels, runs, "min-max", "wsum", "ndcg@10", True, step=0.05, show_progress=False
        )
        return report.results

    alphas = alpha_grid()

    def ours() -> np.ndarray:
        scores = Scores.from_rows(names, owner, dense_column, sparse_column, gains)
        return sweep_alpha(scores, Metric.parse("ndcg@10"), alphas).mean(axis=0)

    gap = np.abs(ours() - theirs()).max()
    their_time, our_time = fastest(theirs, repeats), fastest(ours, repeats)
    cells = [f"{len(rows):,}", str(len(alphas)), f"{their_time:.3f}", f"{our_time:.3f}"]
    return table(
        ["rows", "alphas", "ranx, s", "sweep, s", "ratio", "largest gap in nDCG@10"],
        [[*cells, f"{their_time / our_time:.1f}", f"{gap:.1e}"]],
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=1_000_000, help="0 leaves the command out")
    parser.add_argument("--forms", nargs="+", choices=list(FORMS), default=list(FORMS))
    parser.add_argument("--ranx-rows", type=int, default=200_000, help="0 leaves ranx out")
    parser.add_argument("--repeats", type=int, default=3)
    args = parser.parse_args()
    if args.rows:
        print(scaling(args.rows, args.forms, args.repeats), flush=True)
    if args.ranx_rows:
        print(against_ranx(args.ranx_rows, args.repeats))


if __name__ == "__main__":
    main()

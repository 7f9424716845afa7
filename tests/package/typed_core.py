"""A user's program that is only type-checked. Each `type: ignore` is a mistake to be caught."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any, assert_type

from redis import Redis

from dat_integrations import (
    DAT,
    Decision,
    Hit,
    Judge,
    dynamic_alpha,
    langchain,
    llama_index,
    tokenize,
    tuning,
)
from dat_integrations.judges import CachedJudge, ChatJudge, CrossEncoderJudge, OpenAIJudge
from dat_integrations.policies import RRF, Cascade, Fixed, TopOne


class OwnJudge:
    def grade(self, question: str, texts: Sequence[str]) -> list[int]:
        return [5 for _ in texts]


def child(query: str) -> list[Hit]:
    return [Hit("id", query, 1.0)]


async def async_child(query: str) -> list[Hit]:
    return child(query)


async def achat(prompt: str) -> str:
    return "3 4"


async def search() -> None:
    judges: list[Judge] = [
        OwnJudge(),
        ChatJudge(lambda prompt: "3 4", achat, key="model"),
        CachedJudge(OpenAIJudge("model", base_url="http://localhost/v1", temperature=0), Redis()),
        CachedJudge(CrossEncoderJudge(device="cpu"), Path("grades.sqlite")),
    ]
    for policy in (TopOne(), Cascade(max_passages=6), Fixed(0.3), RRF(k=60)):
        dat = DAT(dense=async_child, sparse=child, judge=judges[0], policy=policy)
    assert_type(await dat.asearch("query"), Decision)
    decision = dat.with_children(dense=child).search("query")
    assert_type(decision.alpha, float)
    assert_type(decision.grades, dict[str, float])
    assert_type(decision.hits[0].grade, float | None)
    assert_type(decision.usage.input_tokens if decision.usage else 0, int)
    assert_type(decision.to_dict(3), dict[str, Any])
    assert_type(dynamic_alpha(3, 1, 0.4), float)
    assert_type(tokenize("text"), list[str])
    DAT(dense=child, sparse=child, judge="gpt-4o")  # type: ignore[arg-type]
    DAT(dense=child, sparse=child, on_judge_error="ignore")  # type: ignore[arg-type]


def tune(dat: DAT, one: langchain.DATRetriever, other: llama_index.DATRetriever) -> None:
    single = {"query": "document"}
    several = {"query": ["one", "two"]}
    graded = {"query": {"one": 2, "two": 1}}
    assert_type(tuning.tune(dat, single, metric="ndcg@10"), tuning.TuningReport)
    assert_type(tuning.tune(one, several, steps=11).best_alpha, float)
    assert_type(tuning.tune(other, graded).to_dict(), dict[str, Any])
    assert_type(tuning.evaluate(one, list(several.items())), tuning.EvaluationReport)
    unlabelled = tuning.tune_without_labels(other, ["query"])
    assert_type(unlabelled, tuning.UnlabelledReport)
    unlabelled.write_check("check.csv")
    assert_type(tuning.read_check(Path("check.csv")), tuning.CheckReport)
    tuning.tune(child, single)  # type: ignore[arg-type]

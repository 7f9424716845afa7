"""What a long run does about paying, resuming and a judge that fails."""

import sqlite3
from contextlib import closing

import pytest

from dat_integrations.core import breaker
from dat_integrations.core.judge import Grades, JudgeError
from dat_integrations.judges import CachedJudge
from dat_integrations.tuning import evaluate, tune_without_labels
from dat_integrations.tuning.runs import judging
from tests.tuning.scenes import Judge, labelled, prose, scene

QUERIES = labelled(dense_right=20, sparse_right=20)


@pytest.fixture(autouse=True)
def store(tmp_path, monkeypatch):
    monkeypatch.setenv("DAT_CACHE_DIR", str(tmp_path))
    monkeypatch.setattr(breaker, "FIRST_PAUSE", 0.05)
    return tmp_path / "judgments.sqlite"


def test_a_second_run_pays_nothing_and_reports_the_first_runs_live_costs():
    first = evaluate(scene(Judge(key="k", delay=0.005)), QUERIES).to_dict()
    judge = Judge(key="k")
    assert evaluate(scene(judge), QUERIES).to_dict() == first
    assert judge.calls == []
    assert first["methods"]["dat"]["latency_ms"]["median"] >= 5


@pytest.mark.parametrize(
    ("first", "second", "fresh"), [("a", "b", False), (None, None, False), ("a", "a", True)]
)
def test_grades_are_not_reused_for_another_judge_or_when_fresh(first, second, fresh):
    evaluate(scene(Judge(key=first)), QUERIES)
    report = evaluate(scene(Judge("bad", key=second)), QUERIES, fresh=fresh)
    assert report.methods["dat"]["p@1"] == 0


def test_the_store_holds_no_query_passage_or_judge_key(store):
    evaluate(scene(Judge(key="my-model")), QUERIES)
    stored = b"".join(path.read_bytes() for path in store.parent.iterdir())
    assert b"[100, 2]" in stored
    assert not any(text in stored for text in (b"dense_right", b"passage", b"my-model"))


@pytest.mark.parametrize(
    "entry", ["", "[[9, 0], 0.1, null]", "[[5], 0.1, null]", "[[5, 0], 99, null]"]
)
def test_a_judgment_that_is_damaged_or_was_late_is_made_again(store, entry):
    evaluate(scene(Judge(key="k")), QUERIES)
    with closing(sqlite3.connect(store)) as database, database:
        database.execute("UPDATE grades SET entry = ?", (entry,))
    judge = Judge(key="k")
    assert evaluate(scene(judge), QUERIES).methods["dat"]["p@1"] == 1
    assert len(judge.calls) == 40


def test_a_store_that_cannot_be_used_costs_a_warning_and_is_left_alone(store, caplog):
    store.write_text("not a database" * 100)
    assert evaluate(scene(Judge(key="k")), QUERIES).methods["dat"]["p@1"] == 1
    assert "cannot be read" in caplog.text
    assert store.read_text() == "not a database" * 100


def test_a_warm_cached_judge_does_not_pass_its_speed_off_as_the_judges():
    retriever = scene(CachedJudge(Judge(delay=0.005)))
    retriever.search("dense_right 000")
    row = evaluate(retriever, labelled(dense_right=1)).methods["dat"]
    assert row["latency_ms"]["median"] >= 5
    assert row["tokens"] == {"input": 100, "output": 2}


def test_what_a_judges_own_cache_answers_counts_as_a_call_of_unknown_cost():
    class Remembers:
        def grade(self, query, passages):
            return Grades([5, 0], cached=True)

    report = evaluate(scene(Remembers()), QUERIES)
    row = report.methods["dat"]
    assert (row["calls"], row["tokens"], row["latency_ms"]) == (40, None, None)
    assert "not measured" in report.warnings[-1]


def test_failures_are_loud_and_only_they_are_retried():
    def flaky():
        return Judge(key="k", fails=lambda query, call: int(query[-3:]) % 2)

    first, second, healed = flaky(), flaky(), Judge(key="k")
    report = evaluate(scene(first), QUERIES)
    assert len(first.calls) == 40
    assert report.methods["dat"]["failures"] == report.methods["dat_tuned"]["failures"] == 20
    assert "Verdict: UNRELIABLE, because 20 of 40 judgments failed." in prose(report)
    assert "ConnectionError: the line is down" in report.warnings[-1]
    # Now every live call fails, but they are not failures in a row.
    assert evaluate(scene(second), QUERIES).methods["dat"]["failures"] == len(second.calls) == 20
    assert "UNRELIABLE" not in str(evaluate(scene(healed), QUERIES))
    assert len(healed.calls) == 20


@pytest.mark.parametrize("concurrency", [1, 4])
def test_a_pause_is_waited_out_so_that_every_query_reaches_the_judge(concurrency):
    judge = Judge(fails=lambda query, call: 10 < call <= 22)
    row = evaluate(scene(judge), QUERIES, concurrency=concurrency).methods["dat"]
    assert (len(judge.calls), row["failures"], row["p@1"]) == (40, 12, 28 / 40)


def test_a_judge_that_never_answers_stops_the_run_and_does_not_pause_the_retriever():
    judge = Judge(fails=lambda query, call: call <= 8)
    retriever = scene(judge)
    with pytest.raises(JudgeError, match=r"keeps failing \(ConnectionError: the line is down"):
        evaluate(retriever, QUERIES)
    assert len(judge.calls) == 8
    assert retriever.search("dense_right 1").reason == "judged"


def test_a_long_outage_stops_the_run_and_the_next_goes_on(monkeypatch):
    monkeypatch.setattr(judging, "PATIENCE", 0.2)
    with pytest.raises(JudgeError, match="run this again to resume"):
        evaluate(scene(Judge(key="k", fails=lambda query, call: call > 15)), QUERIES)
    judge = Judge(key="k")
    assert evaluate(scene(judge), QUERIES).methods["dat"]["p@1"] == 1
    assert len(judge.calls) == 25


def test_a_late_judge_is_a_failure_as_it_would_be_live():
    report = evaluate(scene(Judge(delay=1), judge_timeout=0.02), labelled(dense_right=2))
    assert (report.methods["dat"]["failures"], report.methods["dat"]["p@1"]) == (2, 0)


def test_replayed_calls_use_up_a_querys_deadline_as_live_ones_do(store):
    def run(timeout):
        retriever = scene(Judge("nothing", key="k"), judge_timeout=timeout)
        row = evaluate(retriever, labelled(dense_right=1), methods="cascade").methods["cascade"]
        return row["calls"], row["failures"], row["latency_ms"]["median"]

    run(10)
    with closing(sqlite3.connect(store)) as database, database:
        database.execute("UPDATE grades SET entry = json_set(entry, '$[1]', 6)")
    assert (run(20), run(10)) == ((2, 0, 12_000), (2, 1, 10_000))


def test_tuning_without_labels_resumes_too():
    first = tune_without_labels(scene(Judge(key="k")), QUERIES).to_dict()
    judge = Judge(key="k")
    assert tune_without_labels(scene(judge), QUERIES).to_dict() == first
    assert judge.calls == []

"""`dat eval` and `dat tune` without labels, with the real embedder and a server as the judge."""

import csv
import json
import os
import signal
import subprocess
import sys
import time

import pytest

from dat_integrations.cli import main
from tests import needs
from tests.loopback import LoopbackServer, passages_in

# Each question shares its only keyword with a passage that does not answer it.
PAIRS = {
    "How much time off do employees get?": "Staff receive thirty days of paid vacation a year.",
    "Which doctor mends teeth off site?": "A dentist treats cavities and gum disease.",
    "Where do planes take off?": "The airport has two runways for departing aircraft.",
}
DECOY = "The zone menu is off by default."


def honest(prompt):
    return " ".join("0" if text == DECOY else "5" for text in passages_in(prompt))


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    """24 questions, embedded once so that no later run loads a model."""
    folder = tmp_path_factory.mktemp("set")
    paragraphs = [{"context": DECOY, "qas": []}]
    for question, answer in PAIRS.items():
        qas = [{"id": f"{question}{n}", "question": question + "?" * n} for n in range(8)]
        paragraphs.append({"context": answer, "qas": qas})
    (folder / "set.json").write_text(json.dumps({"data": [{"paragraphs": paragraphs}]}))
    (folder / "queries.txt").write_text(
        "\n".join(q["question"] for p in paragraphs for q in p["qas"])
    )
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("DAT_CACHE_DIR", str(folder / "cache"))
        patch.chdir(folder)
        assert main(["eval", "set.json", "--methods", "dense"]) == 0
        yield folder


@pytest.fixture
def server():
    with LoopbackServer(honest) as server:
        yield server


@pytest.fixture
def flags(server, request):
    """A model's name of this test's own, so that no judgment is shared between tests."""
    return ["--judge", f"openai:{request.node.name}", "--base-url", server.url]


@pytest.fixture
def dat(folder, capsys):
    def run(*arguments):
        capsys.readouterr()
        return main(list(arguments)), *capsys.readouterr()

    return run


def test_json_has_the_eight_methods_with_their_figures(dat, flags, server):
    code, out, _ = dat("eval", "set.json", *flags, "--json")
    result = json.loads(out)
    assert list(result) == [
        *("queries", "verdict", "methods", "metric", "best_alpha", "judge", "tops_differ"),
        *("comparisons", "unreachable", "skipped", "warnings"),
    ]
    assert " ".join(result["methods"]) == "sparse dense rrf fixed best_fixed dat dat_tuned oracle"
    row = result["methods"]["dat"]
    assert list(row) == [
        *("p@1", "mrr@20", "ndcg@10", "judged_per_query", "calls_per_query", "judged", "calls"),
        *("failures", "tokens", "latency_ms", "alphas"),
    ]
    assert (code, result["queries"], result["verdict"]) == (0, 24, "not distinguishable")
    assert (result["methods"]["sparse"]["p@1"], row["p@1"], row["judged_per_query"]) == (0, 1, 2)
    assert (server.count, row["tokens"]) == (24, {"input": 24 * 120, "output": 24 * 3})


def test_a_larger_limit_pays_only_for_the_queries_that_it_adds(dat, flags, server):
    for limit in (5, 9):
        _, out, _ = dat("eval", "set.json", *flags, "--limit", str(limit), "--seed", "3")
        assert (out.split()[0], server.count) == (str(limit), limit)
    dat("eval", "set.json", *flags, "--limit", "5", "--seed", "3", "--fresh")
    assert server.count == 14


def test_named_methods_run_alone_and_need_a_judge_only_if_they_use_one(dat, flags):
    methods = json.loads(
        dat("eval", "set.json", *flags, "--methods", "rerank,cascade", "--json")[1]
    )
    assert list(methods["methods"]) == ["cascade", "rerank"]
    assert methods["methods"]["rerank"]["judged_per_query"] == 4
    assert dat("eval", "set.json", "--methods", "rrf", "--judge", "local:./missing")[0] == 0


@pytest.mark.parametrize(
    ("stop", "code", "lost"), [(signal.SIGINT, 130, 0), (signal.SIGKILL, -9, 3)]
)
def test_an_interrupted_run_resumes_without_paying_twice(dat, flags, server, stop, code, lost):
    server.delay = 0.25
    script = (
        "import signal, sys; from dat_integrations.cli import main; "
        "signal.signal(signal.SIGINT, signal.default_int_handler); sys.exit(main())"
    )
    command = [sys.executable, "-c", script, "eval", "set.json", *flags, "--concurrency", "3"]
    environment = {**os.environ, "PYTHONPATH": str(needs.ROOT)}
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True, env=environment) as process:
        while server.count < 8 and process.poll() is None:
            time.sleep(0.01)
        process.send_signal(stop)
        assert "Traceback" not in process.communicate(timeout=60)[1]
    assert (process.returncode, server.count < 24) == (code, True)
    server.delay = 0
    row = json.loads(dat("eval", "set.json", *flags, "--json")[1])["methods"]["dat"]
    # A kill loses only the calls that were under way.
    assert 24 <= server.count <= 24 + lost
    assert (row["p@1"], row["calls"], row["tokens"]["input"]) == (1, 24, 24 * 120)
    assert row["latency_ms"]["p95"] >= 250


def test_a_wrong_key_stops_the_run_and_is_not_shown(dat, flags, server, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "wrong-secret-value")
    server.fault = 401
    code, out, err = dat("eval", "set.json", *flags)
    assert (code, out) == (2, "")
    assert "error: stopped, because the judge keeps failing" in err
    assert "401" in err
    assert "wrong-secret-value" not in err


def test_an_alpha_is_tuned_without_labels_and_checked_by_hand(dat, flags, tmp_path):
    sheet = tmp_path / "check.csv"
    tune = ["tune", "--corpus", "set.json", "--queries", "queries.txt", *flags]
    tune += ["--current-alpha", "0.1", "--write-check", str(sheet)]
    result = json.loads(dat(*tune, "--json")[1])
    assert (result["labels"], result["best_value"], result["changed"]) == ("model-labelled", 1, 24)
    assert result["best_alpha"] > 0.5
    with sheet.open(encoding="utf-8-sig", newline="") as file:
        header, *rows = csv.reader(file)
    with sheet.open("w", newline="") as file:
        choices = ([*row[:3], "b" if row[1] == DECOY else "a", row[4]] for row in rows)
        csv.writer(file, delimiter=";").writerows([header, *choices])
    check = json.loads(dat("tune", "--read-check", str(sheet), "--json")[1])
    assert (check["verdict"], check["wins"], check["losses"]) == ("better", 24, 0)
    code, _, err = dat(*tune)
    assert (code, "is not a blank check sheet" in err) == (2, True)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("eval gone", "gone: no such file or folder"),
        ("eval .", "there is no corpus.jsonl here"),
        ("eval queries.txt", "line 1: not valid JSON"),
        ("eval set.json --methods dat,bm25", "'bm25' is not a method"),
        ("eval set.json --metric map", "'map' is not a metric"),
        ("eval set.json --limit 0", "not a whole number of 1 or more"),
        ("eval set.json --concurrency 65", "past the limit of 64"),
        ("eval set.json --split dev", "only a BEIR folder has splits"),
        ("tune --corpus set.json", "needs both --corpus PATH and --queries FILE"),
        ("tune --read-check a.csv --corpus set.json", "leave --corpus out"),
        ("tune --corpus set.json --queries queries.txt --current-alpha 2", "from 0 to 1"),
        ("tune --corpus set.json --queries queries.txt --write-check a/b.csv", "does not exist"),
    ],
)
def test_bad_input_exits_2_with_its_cause(dat, arguments, message):
    code, out, err = dat(*arguments.split())
    assert (code, out) == (2, "")
    assert message in err


def test_the_local_models_on_real_questions_rank_between_a_child_and_the_oracle(dat, tmp_path):
    content = json.loads(needs.data("xquad/xquad.en.json").read_text(encoding="utf-8"))
    (tmp_path / "part.json").write_text(json.dumps({"data": content["data"][:6]}))
    result = json.loads(dat("eval", str(tmp_path / "part.json"), "--limit", "40", "--json")[1])
    dat_row, methods = result["methods"]["dat"], result["methods"]
    assert dat_row["calls"] == result["tops_differ"]["queries"] > 0
    assert (dat_row["failures"], dat_row["tokens"]) == (0, None)
    worse_child = min(methods["dense"]["p@1"], methods["sparse"]["p@1"])
    assert 0.5 < worse_child < dat_row["p@1"] <= methods["oracle"]["p@1"]

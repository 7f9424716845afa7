import io
import json
import subprocess
import sys
import webbrowser

import pytest

from dat_integrations.cli import main
from tests.tuning.labelled.test_report import DENSE_WINS, DISTANCES, HEADER, queries

TABLE = HEADER + queries(DENSE_WINS)
RUNS = ["--dense", "dense.run", "--sparse", "sparse.run", "--qrels", "qrels.txt"]


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "scores.csv").write_text(TABLE)
    rows = [line.split(",") for line in TABLE.splitlines()[1:]]
    for name, column in (("sparse.run", 2), ("dense.run", 3)):
        lines = (f"{row[0]} Q0 {row[1]} 0 {row[column]} tag\n" for row in rows)
        (tmp_path / name).write_text("".join(lines))
    (tmp_path / "qrels.txt").write_text("".join(f"{r[0]} 0 {r[1]} {r[4]}\n" for r in rows))
    return tmp_path


@pytest.fixture
def tune(capsys):
    def tune(*arguments):
        assert main(["tune", "--json", *arguments]) == 0
        return json.loads(capsys.readouterr().out)

    return tune


@pytest.fixture
def opened(monkeypatch, folder):
    addresses = []
    monkeypatch.setenv("DAT_CACHE_DIR", str(folder / "cache"))
    monkeypatch.setattr(webbrowser, "open", lambda address: not addresses.append(address))
    return addresses


def test_the_report_gives_the_best_alpha_and_ends_with_how_to_apply_it(capsys):
    assert main(["tune", "scores.csv"]) == 0
    out, err = capsys.readouterr()
    assert out.startswith("Best alpha: 0.85, with MRR 1.0000 over 60 queries\n")
    assert "policy=Fixed(0.85)" in out.split("\n\n")[-2]
    assert out.split("\n\n")[-1].startswith("Rerun after changing")
    assert err == ""


def test_the_json_keys_are_pinned(tune):
    found = tune("scores.csv", "--metric", "P@1", "--steps", "3")
    difference = {"gain": 1, "interval": [1, 1], "wins": 60, "losses": 0}
    retriever = "DATRetriever(dense=dense, sparse=sparse"
    assert found == {
        "metric": "p@1",
        "best_alpha": 1,
        "best_value": 1,
        "curve": [
            {"alpha": 0, "value": 0, "near_best": False},
            {"alpha": 0.5, "value": 0, "near_best": False},
            {"alpha": 1, "value": 1, "near_best": True},
        ],
        "queries": 60,
        "unreachable": 0,
        "skipped": 0,
        "depth": {"dense": 3, "sparse": 3},
        "shape": "peaked",
        "alpha_range": [1, 1],
        "even_value": 0,
        # RRF ties the first two documents, and the dense child's ranks put the relevant one first.
        "cross_validated": {
            "folds": 5,
            "value": 1,
            "over_even": difference,
            "over_rrf": {"gain": 0, "interval": [0, 0], "wins": 0, "losses": 0},
        },
        "rrf": {
            "best_k": 60,
            "best_value": 1,
            "curve": [{"k": k, "value": 1} for k in (1, 2, 5, 10, 20, 40, 60, 100, 200)],
            "over_best_alpha": {"gain": 0, "interval": [0, 0], "wins": 0, "losses": 0},
        },
        "warnings": [],
        "code": {
            "with_judge": f"{retriever}, judge=judge, prior_alpha=1.0)",
            "without_judge": f"{retriever}, policy=Fixed(1.0))",
        },
    }


def test_standard_input_and_trec_files_give_the_tables_result(tune, monkeypatch):
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(TABLE.encode("utf-16"))))
    assert tune("-") == tune(*RUNS) == tune("scores.csv")


def test_a_warning_goes_to_standard_error_and_its_flag_settles_it(folder, capsys):
    (folder / "scores.csv").write_text(HEADER + queries(DISTANCES))
    assert main(["tune", "scores.csv"]) == 0
    out, err = capsys.readouterr()
    assert "--dense-is-distance" in err
    assert "--dense-is-distance" not in out
    assert main(["tune", "scores.csv", "--dense-is-distance"]) == 0
    assert capsys.readouterr().err == ""


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ([], "nothing to tune on"),
        (["--web", "--json"], "nothing to tune on"),
        (["missing.csv"], "missing.csv: cannot be read"),
        ([TABLE], "cannot be read"),
        (["dense.run"], "dense.run, line 1: this looks like a TREC file"),
        (["scores.csv", "--metric", "map"], "not a metric"),
        (["scores.csv", "--steps", "1"], "from 2 to 1,001"),
        (["scores.csv", *RUNS], "not both"),
        (RUNS[:2], "add --sparse and --qrels"),
        (["--dense", "-", "--sparse", "-", "--qrels", "qrels.txt"], "only one"),
        (["scores.csv", "--limit", "5"], "--limit cannot be used with a table"),
        ([*RUNS, "--embedder", "e5"], "--embedder cannot be used with TREC"),
        ([".", "--dense-is-distance"], "--dense-is-distance cannot be used"),
        (["scores.csv", "--corpus", ".", "--queries", "qrels.txt"], "not both"),
        (["--corpus", ".", "--queries", "qrels.txt", "--web"], "--web cannot be used"),
        (["--corpus", ".", "--queries", "qrels.txt", "--metric", "p@1"], "--metric needs labels"),
        (["scores.csv", "--judge", "openai:any"], "calls no judge"),
        (["--html", "scores.csv"], "ending in .html"),
        (["scores.csv", "--html", "no/page.html"], "no such folder"),
    ],
)
def test_bad_use_exits_2_with_one_message_and_loses_nothing(folder, capsys, arguments, message):
    assert main(["tune", *arguments]) == 2
    out, err = capsys.readouterr()
    assert (out, err.count("\n")) == ("", 1)
    assert message in err
    assert (folder / "scores.csv").read_text() == TABLE


def test_web_alone_opens_the_empty_page_and_prints_its_path(folder, opened, capsys):
    assert main(["tune", "--web"]) == 0
    page = folder / "cache" / "tuner.html"
    assert opened == [page.as_uri()]
    assert str(page) in capsys.readouterr().out
    assert '"q59"' not in page.read_text(encoding="utf-8")


def test_html_writes_the_page_with_the_data_and_leaves_the_json_alone(folder, opened, tune):
    assert tune("scores.csv", "--html", "page.html") == tune("scores.csv")
    assert '"q59"' in (folder / "page.html").read_text(encoding="utf-8")
    assert opened == []


def test_a_labelled_set_is_run_through_the_embedded_children(folder, tune, monkeypatch):
    monkeypatch.setenv("DAT_CACHE_DIR", str(folder / "cache"))
    facts = {
        "Which gas do plants take in?": "Plants take in carbon dioxide and give off oxygen.",
        "Who wrote Hamlet?": "Hamlet is a tragedy by William Shakespeare.",
        "How long is the Nile?": "The Nile runs for about 6,650 kilometres.",
    }
    paragraphs = [
        {
            "context": text,
            "qas": [{"id": question, "question": question, "answers": [{"text": "x"}]}],
        }
        for question, text in facts.items()
    ]
    squad = {"name": "Facts", "data": [{"title": "Facts", "paragraphs": paragraphs}]}
    (folder / "squad.json").write_text(json.dumps(squad))
    (folder / "beir" / "qrels").mkdir(parents=True)
    for name, texts in (("queries", facts), ("corpus", facts.values())):
        lines = (json.dumps({"_id": str(key), "text": text}) for key, text in enumerate(texts))
        (folder / "beir" / f"{name}.jsonl").write_text("\n".join(lines))
    # The second label is wrong on purpose, and the third query has none.
    (folder / "beir/qrels/test.tsv").write_text("query-id\tcorpus-id\tscore\n0\t0\t1\n1\t2\t1\n")

    found = tune("squad.json", "--limit", "2")
    assert (found["queries"], found["best_value"]) == (2, 1)
    found = tune("beir", "--metric", "p@1")
    assert (found["queries"], found["skipped"], found["best_value"]) == (2, 1, 0.5)
    tune("beir", "--html", "page.html")
    assert "Who wrote Hamlet?" in (folder / "page.html").read_text(encoding="utf-8")


def test_tuning_a_table_loads_no_model_library():
    script = (
        "import sys; from dat_integrations.cli import main; main(['tune', 'scores.csv']);"
        "sys.exit(bool({'torch', 'scipy', 'pandas', 'openai', 'bm25s'} & set(sys.modules)))"
    )
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert (done.returncode, done.stdout[:10]) == (0, "Best alpha")

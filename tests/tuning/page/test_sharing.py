import json
import random
from dataclasses import replace

import numpy as np
import pytest
from playwright.sync_api import expect

from dat_integrations.cli import main
from dat_integrations.core.errors import InputError
from dat_integrations.tuning import page as package
from dat_integrations.tuning.labelled.run import tune_scores
from dat_integrations.tuning.page import write_page
from dat_integrations.tuning.page.build import PAGE_LIMITS
from dat_integrations.tuning.readers.table import parse_table
from tests.loopback import LoopbackServer
from tests.tuning.page.browser import calculate, paste
from tests.tuning.page.tables import HEADER, SMALL, close_to, random_table

MARKUP = [
    "</script><b id=made>bold</b>",
    "<!--<script>",
    "<img id=made src=picture.png>",
    "{policy} <!--{scripts}--> $& \\1 `${1}` &amp;",
    "line\u2028separator",
]


@pytest.fixture
def path(tmp_path):
    return tmp_path / "shared.html"


def embedded_report(page, *arguments, **options):
    return json.loads(calculate(page, None, *arguments, **options))["report"]


def test_html_holds_the_commands_data_and_settings(visit, path, tmp_path, capsys):
    table = tmp_path / "may.csv"
    table.write_text(random_table(3, queries=60), encoding="utf-8")
    flags = ["--metric", "ndcg@3", "--steps", "11", "--dense-is-distance", "--json"]
    assert main(["tune", str(table), *flags, "--html", str(path)]) == 0
    printed, page = json.loads(capsys.readouterr().out), visit(path)
    values = [f"{point['value']:.4f}" for point in printed["curve"]]
    expect(page.locator("#sensitivity td:nth-child(2)")).to_have_text(values)
    expect(page.locator("#data-name")).to_have_text("may.csv")
    assert embedded_report(page, "ndcg@3", 11, distance=True) == close_to(printed)


def test_html_works_for_trec_runs(visit, path, tmp_path):
    files = {
        "dense": "1 Q0 b 1 0.9 r\n1 Q0 a 2 0.1 r\n",
        "sparse": "1 Q0 a 1 9 r\n1 Q0 b 2 1 r\n",
        "qrels": "1 0 a 1\n1 0 missed 1\n",
    }
    for name, text in files.items():
        (tmp_path / name).write_text(text)
    flags = [f"--{name}={tmp_path / name}" for name in files]
    assert main(["tune", *flags, "--metric", "recall@1", "--html", str(path)]) == 0
    expect(visit(path).locator("#best-value")).to_have_text("0.5000")


def test_embedded_distances_can_be_turned_round(visit, path):
    rows = parse_table(random_table(4, queries=60).replace("dense", "distance", 1))
    write_page(path, rows.scores())
    expected = tune_scores(rows.scores(True)).to_dict()
    assert embedded_report(visit(path), distance=True) == close_to(expected)


def test_chunks_of_one_labelled_document_count_once(visit, path):
    scores = parse_table(f"{HEADER}\nq,a,3,3,1\nq,b,2,2,1\nq,c,1,1,0").scores()
    write_page(path, replace(scores, document=np.array([0, 0, 2])), "p@2")
    expect(visit(path).locator("#best-value")).to_have_text("0.5000")


def test_queries_in_a_labelled_sets_own_order_are_folded_as_in_python(visit, path):
    scores = parse_table(random_table(7, queries=60)).scores()
    scores = replace(scores, names=random.Random(0).sample(scores.names, len(scores)))
    write_page(path, scores)
    assert embedded_report(visit(path)) == close_to(tune_scores(scores).to_dict())


def test_a_labelled_sets_queries_are_listed_by_their_text(visit, path):
    scores = parse_table(f"{HEADER}\n57a3,a,9,0,1\n57a3,b,1,1,0").scores()
    write_page(path, replace(scores, texts=["Who wrote Hamlet?"]))
    expect(visit(path).locator("#wins bdi")).to_have_text(["Who wrote Hamlet?"])


def test_a_shared_page_takes_other_scores(visit, path):
    write_page(path, parse_table(random_table(6)).scores())
    page = visit(path)
    page.get_by_role("button", name="Use other scores").click()
    paste(page, SMALL)
    expect(page.locator("#status")).to_have_text("2 queries, best α 0.4.")


@pytest.mark.parametrize("embedded", [True, False])
def test_markup_in_a_query_is_shown_as_text(visit, path, embedded):
    table = "\n".join([HEADER, *(f"{query},a,9,0,1\n{query},b,1,1,0" for query in MARKUP)])
    scores = replace(parse_table(table).scores(), names=sorted(MARKUP)) if embedded else None
    write_page(path, scores, source=MARKUP[0])
    page = visit(path)
    if not embedded:
        paste(page, table)
    expect(page.locator("#wins bdi")).to_have_text([" ".join(q.split()) for q in sorted(MARKUP)])
    assert page.text_content("#data-name") == (MARKUP[0] if embedded else "")
    assert page.locator("#made").count() == 0


def test_markup_in_a_faulty_line_is_shown_as_text(page):
    paste(page, f"{HEADER}\nq,a,{MARKUP[2]},1,1")
    expect(page.locator("#problem p")).to_contain_text(MARKUP[2])
    assert page.locator("#made").count() == 0


def test_the_policy_stops_a_request_even_if_the_page_made_one(context, empty_file):
    page = context.new_page()
    page.goto(empty_file.as_uri())
    with LoopbackServer() as server:
        outcome = page.evaluate(
            """url => fetch(url, { method: "POST", mode: "no-cors", body: "{}" })
                .then(() => "sent", () => "stopped")""",
            f"{server.url}/chat/completions",
        )
        assert (outcome, server.count) == ("stopped", 0)
    page.close()


def test_documents_names_stay_out_of_the_file(path):
    write_page(path, parse_table(SMALL.replace(",a,", ",salaries.pdf,")).scores())
    assert "salaries" not in path.read_text(encoding="utf-8")


@pytest.mark.parametrize("limit", ["lines", "queries_times_steps"])
def test_scores_past_a_limit_are_refused_and_nothing_is_written(path, monkeypatch, limit):
    monkeypatch.setitem(PAGE_LIMITS, limit, 4)
    with pytest.raises(InputError, match="at most 4"):
        write_page(path, parse_table(SMALL).scores())
    assert not path.exists()


def test_a_path_that_cannot_be_written_is_named(tmp_path):
    with pytest.raises(InputError, match=r"page\.html: cannot be written"):
        write_page(tmp_path / "missing" / "page.html")


def test_the_package_exports_one_name():
    assert package.__all__ == ["write_page"]

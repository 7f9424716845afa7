from xml.etree import ElementTree

import pytest

from dat_integrations import DAT, Hit
from dat_integrations.core.errors import InputError
from dat_integrations.core.judge import JudgeError
from dat_integrations.policies import Fixed
from dat_integrations.tuning import tune_without_labels
from dat_integrations.tuning.readers.query_lines import read_query_lines
from tests.tuning.scenes import Child, Judge, labelled, prose, scene

QUERIES = list(labelled(dense_right=30, sparse_right=10, agreed=10))


def test_the_best_alpha_is_where_the_judges_favourite_most_often_comes_first():
    retriever = scene()
    report = tune_without_labels(retriever, [*QUERIES, *QUERIES, " ", "empty 1"])
    # Steps 0 to 0.35 suit the 10 sparse queries, and 0.8 to 1 the 30 dense ones.
    assert [value for _, value in report.curve] == [0.4] * 8 + [0.2] * 8 + [0.8] * 5
    data = report.to_dict()
    assert (report.best_alpha, report.queries, data["unreachable"]) == (0.9, 50, 1)
    assert (data["contested"], data["changed"], data["cost"]["calls"]) == (40, 30, 40)
    assert set(retriever._dense.asked.values()) == {1}
    assert report.warnings == []


def test_the_report_says_who_labelled_how_to_check_and_how_to_apply():
    report = tune_without_labels(scene(), QUERIES)
    for words in ("model-labelled by Judge", "--write-check", "policy=Fixed(0.9)"):
        assert words in prose(report)
    page = ElementTree.fromstring(report._repr_html_())
    assert len(page.findall("table/tbody/tr")) == 21
    assert page.find(".//{*}polyline") is not None


def test_a_document_that_leads_only_between_the_ends_is_graded_and_can_win():
    def child(*names):
        return lambda query: [Hit(n, n, s) for n, s in zip(names, (1, 0.8, 0), strict=True)]

    judge = Judge()
    retriever = DAT(dense=child("a", "good", "x"), sparse=child("b", "good", "y"), judge=judge)
    assert tune_without_labels(retriever, ["q"]).best_alpha == 0.5
    assert sorted(judge.calls[0][1]) == ["a", "b", "good"]


def test_a_judge_that_always_likes_the_first_passage_favours_neither_child():
    class First:
        def grade(self, query, passages):
            return [5] + [0] * (len(passages) - 1)

    curve = tune_without_labels(scene(First()), labelled(dense_right=200)).curve
    assert abs(curve[0][1] - curve[-1][1]) < 0.2


def test_a_judge_without_preferences_gives_a_warning_and_nothing_to_check(tmp_path):
    report = tune_without_labels(scene(Judge("nothing")), QUERIES)
    assert (report.best_alpha, report.write_check(tmp_path / "check.csv")) == (0.5, 0)
    assert "says nothing about alpha" in report.warnings[0]
    assert list(tmp_path.iterdir()) == []


def test_queries_that_the_judge_failed_on_are_left_out_and_counted():
    report = tune_without_labels(scene(Judge(fails=lambda query, call: call % 4 == 0)), QUERIES)
    assert report.queries == 40
    assert "failed on 10 of the queries" in report.warnings[0]
    with pytest.raises(JudgeError, match="every judgment failed"):
        tune_without_labels(scene(Judge(fails=lambda query, call: True)), QUERIES[-12:])


def test_the_check_compares_with_the_alpha_that_the_retriever_uses():
    for options in ({"prior_alpha": 0.2}, {"policy": Fixed(0.2)}):
        data = tune_without_labels(scene(**options), QUERIES).to_dict()
        assert (data["current_alpha"], data["changed"]) == (0.2, 40)


def test_misuse_is_named():
    with pytest.raises(ValueError, match="needs a retriever with a judge"):
        tune_without_labels(DAT(dense=Child(0), sparse=Child(1), policy=Fixed(0)), QUERIES)
    with pytest.raises(TypeError, match="a list of strings"):
        tune_without_labels(scene(), "agreed 1")
    with pytest.raises(InputError, match="no queries"):
        tune_without_labels(scene(), [])


@pytest.mark.parametrize(
    "content",
    [
        b'tea, or "coffee"?\ncaf\xc3\xa9 hours',
        'Query\r\n\r\n"tea, or ""coffee""?"\r\ncafé  hours;;\r\n'.encode("utf-16"),
        ' tea, or "coffee"?\t\rcafé hours\r'.encode("cp1252"),
    ],
)
def test_queries_are_read_as_editors_and_spreadsheets_save_them(tmp_path, content):
    (tmp_path / "q.txt").write_bytes(content)
    assert read_query_lines(tmp_path / "q.txt") == ['tea, or "coffee"?', "café hours"]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("\n \n", "there are no queries"),
        ("\n1\ttea\n2\tcoffee\n", "line 2: this is a table"),
        ("id;Query\n1;tea\n", "line 1: this is a table"),
        ('[\n"tea"\n]', "line 1: this is JSON"),
        ("tea\n" + "x" * 20_001, "line 2: a query past the limit"),
    ],
    ids=["empty", "tabs", "header", "json", "long"],
)
def test_a_file_that_is_not_one_query_a_line_is_refused(tmp_path, content, message):
    (tmp_path / "q.txt").write_text(content)
    with pytest.raises(InputError, match=message):
        read_query_lines(tmp_path / "q.txt")

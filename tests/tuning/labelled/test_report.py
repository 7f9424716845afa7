import json
import random
from xml.etree import ElementTree

import pytest

from dat_integrations import DAT
from dat_integrations.policies import RRF, Fixed
from dat_integrations.tuning.labelled.run import tune_scores
from dat_integrations.tuning.readers.table import parse_table

HEADER = "query,doc,bm25,dense,relevant\n"
# The relevant document scores 0.7 - 0.15a against 1 - a and a: it is first for 0.353 < a < 0.609.
WINDOW = "{0},right,7,0.55,1\n{0},keyword,10,0,0\n{0},vector,0,1,0\n"
# It scores 0.6 + 0.4a against 1 - 0.15a: it is first for a > 0.727.
DENSE_WINS = "{0},right,6,1,1\n{0},keyword,10,0.85,0\n{0},last,0,0,0\n"
AGREED = "{0},right,9,0.9,1\n{0},other,1,0.1,0\n"
DISTANCES = "{0},right,9,0.1,1\n{0},other,1,0.9,0\n"


def queries(rows, count=60, prefix="q"):
    return "".join(rows.format(f"{prefix}{number}") for number in range(count))


def report_on(rows, dense_is_distance=False, header=HEADER, **options):
    return tune_scores(parse_table(header + rows).scores(dense_is_distance), **options)


def words(report):
    return " ".join(str(report).split())


def test_a_peak_is_found_in_the_middle_of_its_stretch():
    report = report_on(queries(WINDOW))
    assert [value for _, value in report.curve] == [0.5] * 8 + [1] * 5 + [0.5] * 8
    assert (report.best_alpha, report.best_value) == (0.5, 1)
    assert (report.shape, report.alpha_range) == ("peaked", (0.4, 0.6))
    assert report.warnings == []
    assert "no clear gain" in words(report)


def test_a_flat_curve_is_called_flat_and_gives_the_even_blend():
    report = report_on(queries(AGREED))
    assert (report.best_alpha, report.shape, report.alpha_range) == (0.5, "flat", (0, 1))
    assert "curve is flat" in words(report)


@pytest.mark.parametrize("steps", [21, 4])
def test_the_gain_is_over_the_even_blend_even_when_no_step_is_at_it(steps):
    report = report_on(queries(DENSE_WINS, 30) + queries(AGREED, 30, "r"), steps=steps)
    found = report.to_dict()
    assert found["even_value"] == 0.75
    assert found["cross_validated"]["value"] == 1
    # 30 differences of 0.5 and 30 of 0: 2.001 * 0.2521 / sqrt(60) either side.
    assert found["cross_validated"]["over_even"] == {
        "gain": 0.25,
        "interval": pytest.approx([0.1849, 0.3151], abs=1e-4),
        "wins": 30,
        "losses": 0,
    }
    assert "Tuning pays" in words(report)


def test_a_query_with_nothing_relevant_scores_0_and_one_without_labels_is_skipped():
    report = report_on(queries(AGREED, 2) + "no,a,1,1,0\nmissed,a,1,1,\nmissed,b,,,1\nnew,a,1,1,\n")
    assert (report.queries, report.unreachable, report.skipped) == (4, 2, 1)
    assert report.best_value == 0.5
    assert "Unreachable: 2 queries" in words(report)
    assert "Skipped: 1 query" in words(report)


def test_rrf_is_recommended_where_it_beats_every_alpha():
    # Outliers squash the relevant document's scores, but it is second for both children.
    rows = "{0},right,1,0.01,1\n{0},keyword,100,,0\n{0},vector,,1,0\n{0},s,0,,0\n{0},d,,0,0\n"
    found = report_on(queries(rows)).to_dict()
    assert (found["best_value"], found["rrf"]["best_value"]) == (0.5, 1)
    assert found["rrf"]["best_k"] == 60
    assert "policy=RRF(k=60)" in found["code"]["without_judge"]


def test_the_lines_of_code_run():
    names = {"DATRetriever": DAT, "Fixed": Fixed, "RRF": RRF, "dense": list, "sparse": list}
    names["judge"] = type("Judge", (), {"grade": lambda self, query, passages: [5, 5]})()
    for line in report_on(queries(DENSE_WINS)).to_dict()["code"].values():
        assert "0.85" in line
        assert isinstance(eval(line, names), DAT)


@pytest.mark.parametrize(
    ("rows", "is_distance", "warning"),
    [
        (queries(AGREED, 49), False, "only 49"),
        (queries(DISTANCES), False, "look like distances"),
        (queries(AGREED), True, "without --dense-is-distance"),
        (queries(AGREED.replace(",9,", ",-9,")), False, "lower sparse scores"),
        (queries("{0},a,1,1,1\n"), False, "Every candidate is labelled relevant"),
        (queries("{0},a,1,,1\n{0},b,0,,0\n"), False, "dense child has no hits"),
        (queries("{0},a,1,1,0\n"), False, "No query has a relevant document"),
    ],
)
def test_doubtful_data_gets_its_warning_and_no_other(rows, is_distance, warning):
    (found,) = report_on(rows, is_distance).warnings
    assert warning in found


def test_distances_give_the_result_of_the_similarities_that_they_mirror():
    distances = "{0},right,6,0,1\n{0},keyword,10,0.15,0\n{0},last,0,1,0\n"
    assert report_on(queries(distances), True).to_dict() == report_on(queries(DENSE_WINS)).to_dict()


def test_a_column_named_distance_is_not_flipped_unasked():
    header = HEADER.replace("dense", "cosine distance")
    assert "named as a distance" in report_on(queries(AGREED), header=header).warnings[0]
    assert report_on(queries(DISTANCES), True, header).warnings == []


@pytest.mark.parametrize("metric", ["mrr", "ndcg@3", "p@2"])
def test_row_order_changes_no_figure_even_with_many_ties(metric):
    draw = random.Random(metric)
    rows = [
        f"q{query},d{doc},{draw.choice(['', 1, 2, 7])},{draw.choice(['', 0.1, 0.3])},"
        f"{draw.choice(['', 0, 0, 1, 2])}\n"
        for query in range(70)
        for doc in range(draw.randint(1, 25))
    ]
    expected = report_on("".join(rows), metric=metric).to_dict()
    for _ in range(5):
        draw.shuffle(rows)
        assert report_on("".join(rows), metric=metric).to_dict() == expected


@pytest.mark.parametrize("rows", [queries(WINDOW), queries(WINDOW, 1), "q,a,,,1\n"])
def test_every_report_is_strict_json_and_well_formed_html(rows):
    report = report_on(rows)
    assert json.loads(json.dumps(report.to_dict(), allow_nan=False)) == report.to_dict()
    page = ElementTree.fromstring(report._repr_html_())
    assert len(page.find(".//{*}polyline").get("points").split()) == 21
    assert len(page.find(".//tbody")) == 21


def test_markup_in_a_file_stays_text_in_a_notebook():
    header = "query,doc,bm25,dense,relevant,label (<img src=x/>)\n"
    page = ElementTree.fromstring(report_on("q,a,1,1,1,1\n", header=header)._repr_html_())
    assert "<img src=x/>" in "".join(page.itertext())
    assert page.find(".//img") is None


@pytest.mark.parametrize(("count", "tells"), [(2, False), (5, False), (6, True)])
def test_a_few_queries_that_all_agree_could_be_chance(count, tells):
    report = report_on(queries(DENSE_WINS, count))
    assert ("Tuning pays" in words(report)) is tells
    assert report.alpha_range == ((0.75, 1) if tells else (0, 1))

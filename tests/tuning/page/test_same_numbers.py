import json
import random

import pytest

from dat_integrations.tuning.labelled.run import tune_scores
from dat_integrations.tuning.readers.table import parse_table
from tests.tuning.page.browser import calculate
from tests.tuning.page.tables import HEADER, SMALL, assert_same_as_python, random_table


@pytest.mark.parametrize("metric", ["mrr", "mrr@3", "hit@1", "p@5", "recall@4", "ndcg@10"])
def test_random_tables_give_pythons_whole_report(shared_page, metric):
    for seed in range(18):
        table, steps = random_table(f"{metric} {seed}"), [21, 2, 4, 50][seed % 4]
        assert assert_same_as_python(shared_page, table, metric, steps, distance=seed % 5 == 0)


def test_a_table_worked_by_hand_gives_its_curve(shared_page):
    report = json.loads(calculate(shared_page, SMALL))["report"]
    assert [point["value"] for point in report["curve"]] == [0.75] * 6 + [1] * 4 + [0.75] * 11
    assert report["best_alpha"] == 0.4


@pytest.mark.parametrize(
    ("rows", "distance", "warning"),
    [
        (["a,1,0.5,0", "b,2,0.6,0"], False, "No query has a relevant"),
        (["a,1,0.5,1", "b,2,0.6,2"], False, "Every candidate is labelled relevant"),
        (["a,1,,1", "b,2,,0"], False, "The dense child has no hits"),
        (["a,,1,1", "b,,2,0"], False, "The sparse child has no hits"),
        (["a,2,0.1,1", "b,1,0.9,0"], False, "look like distances"),
        (["a,2,0.9,1", "b,1,0.1,0"], True, "were read as distances"),
        (["a,1,0.9,1", "b,2,0.1,0"], False, "lower sparse scores"),
    ],
)
def test_each_warning_is_pythons(shared_page, rows, distance, warning):
    table = "\n".join([HEADER, *(f"q{number},{row}" for number in range(5) for row in rows)])
    assert assert_same_as_python(shared_page, table, distance=distance)
    assert warning in calculate(shared_page, table, distance=distance)


def test_means_agree_to_the_last_bit_so_that_halves_print_alike(shared_page):
    table = random_table(1, queries=800)
    expected = tune_scores(parse_table(table).scores(), "p@5")
    report = json.loads(calculate(shared_page, table, "p@5"))["report"]
    assert [(point["alpha"], point["value"]) for point in report["curve"]] == expected.curve


def test_numbers_are_spelled_as_python_spells_them(shared_page):
    generator = random.Random(0)
    values = [n / 160 for n in range(-160, 161)] + [generator.uniform(-1, 1) for _ in range(200)]
    values += [-1e-9, 1.005]
    for digits in (2, 4):
        spelled = shared_page.evaluate(
            "([all, d]) => all.map((v) => fixed(v, d))", [values, digits]
        )
        assert spelled == [f"{value:z.{digits}f}" for value in values]

import numpy as np
import pytest
from scipy import stats

from dat_integrations.tuning.measures.statistics import (
    at_steps,
    best_step,
    cross_validated_steps,
    paired,
    stretch_around,
    t_95,
)


@pytest.mark.parametrize(
    ("curve", "step"),
    [
        ([0, 1, 0, 0, 0], 1),
        ([1, 1, 1, 1, 1], 2),
        ([1, 0, 0, 1, 1, 1, 0], 4),
        ([1, 1, 0, 0, 0], 1),
        ([0, 0, 0, 1, 1], 3),
        ([1, 0, 0, 1, 0], 3),
        ([1, 0, 0, 0, 1], 0),
        ([0.1 + 0.2, 0.3, 0.3, 0, 0], 1),
    ],
)
def test_the_best_step_is_the_middle_of_the_widest_stretch(curve, step):
    assert best_step(np.array(curve, dtype=float)) == step


def test_the_t_value_is_scipys():
    for degrees in [*range(1, 40), 100, 10_000]:
        assert t_95(degrees) == pytest.approx(stats.t.ppf(0.975, degrees), abs=2e-4)


@pytest.mark.parametrize("count", [6, 30, 500])
def test_the_paired_interval_is_scipys(count):
    first, second = np.random.default_rng(count).random((2, count))
    found, expected = paired(first, second), stats.ttest_rel(first, second)
    assert (found.low, found.high) == pytest.approx(expected.confidence_interval(), abs=1e-5)
    assert (found.wins, found.losses) == (sum(first > second), sum(first < second))


def test_no_interval_goes_past_what_a_metric_can_differ_by():
    # Student's interval is 0.5 ± 6.35.
    found = paired(np.array([1.0, 0.0]), np.zeros(2))
    assert (found.low, found.high) == (-1, 1)


def test_one_query_or_rounding_noise_is_never_significant():
    assert not paired(np.array([1.0]), np.array([0.0])).significant
    assert not paired(np.full(9, 0.1 + 0.2), np.full(9, 0.3)).significant


def test_the_range_stops_at_the_first_step_that_is_measurably_worse():
    assert stretch_around([True, False, True, True, True, False], 3) == (2, 4)


def test_a_query_never_chooses_its_own_step():
    assert cross_validated_steps(np.array([[1.0, 0, 0], [0, 0, 1]]), ["a", "b"]).tolist() == [2, 0]


def test_folds_follow_the_names_and_not_the_order_of_the_queries():
    random = np.random.default_rng(0)
    values, names, order = (
        random.random((40, 21)),
        np.arange(40).astype(str),
        random.permutation(40),
    )
    shuffled = cross_validated_steps(values[order], names[order].tolist())
    assert shuffled.tolist() == cross_validated_steps(values, names.tolist())[order].tolist()


def test_on_noise_the_best_step_flatters_and_cross_validation_does_not():
    names, best, held_out = list(map(str, range(50))), [], []
    for values in np.random.default_rng(0).random((200, 50, 21)):
        best.append(values.mean(axis=0).max())
        held_out.append(at_steps(values, cross_validated_steps(values, names)).mean())
    assert np.mean(best) > 0.56
    assert np.mean(held_out) == pytest.approx(0.5, abs=0.01)

import numpy as np
import pytest
from scipy import stats

from dat_integrations.tuning.display.verdict import sentence
from dat_integrations.tuning.measures.comparison import compare


def outcome(wins=0, losses=0, ties=0):
    values = np.array([1.0] * wins + [0.0] * (losses + ties))
    return compare(values, np.array([0.0] * wins + [1.0] * losses + [0.0] * ties))


@pytest.mark.parametrize("ties", [0, 3, 500])
@pytest.mark.parametrize("wins", [1, 2, 5])
def test_five_wins_in_a_row_could_be_chance_and_the_interval_says_so(wins, ties):
    found = outcome(wins, ties=ties)
    assert found.verdict == "not distinguishable"
    assert -1 <= found.interval[0] <= 0 < found.interval[1] <= 1
    assert found.queries_needed > wins + ties


def test_six_in_a_row_tell():
    assert (outcome(wins=6).verdict, outcome(losses=6, ties=50).verdict) == ("better", "worse")
    assert outcome(wins=6).queries_needed is None


def test_no_difference_at_all_still_leaves_room_for_one():
    found = outcome(ties=10)
    assert found.interval == pytest.approx((-0.2589, 0.2589), abs=1e-4)
    assert found.queries_needed == 300
    assert sentence(outcome(ties=1000), "A", "B", "P@1").endswith("too small to matter.")


def test_the_interval_is_students():
    rng = np.random.default_rng(0)
    values, baseline = rng.random(60), rng.random(60)
    expected = stats.ttest_rel(values, baseline).confidence_interval()
    assert compare(values, baseline).interval == pytest.approx(tuple(expected), abs=1e-5)


@pytest.mark.parametrize("count", [3, 8, 25, 200])
def test_equal_methods_are_told_apart_about_one_time_in_twenty_at_most(count):
    rng = np.random.default_rng(count)
    draws = rng.choice([1, 1, 1, 0.5, 0], size=(500, 2, count))
    assert sum(compare(*pair).verdict != "not distinguishable" for pair in draws) <= 35


def test_the_queries_needed_do_tell_about_four_times_in_five():
    needed = outcome(wins=12, losses=8, ties=80).queries_needed
    draws = np.random.default_rng(1).choice([1, -1, 0], size=(300, needed), p=[0.12, 0.08, 0.8])
    told = [compare(1.0 * (row > 0), 1.0 * (row < 0)).verdict == "better" for row in draws]
    assert 0.72 <= np.mean(told) <= 0.9

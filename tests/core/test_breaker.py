import random

import pytest

from dat_integrations.core.breaker import Breaker


class Clock:
    now = 0.0

    def __call__(self):
        return self.now


@pytest.fixture
def clock():
    return Clock()


@pytest.fixture
def breaker(clock):
    return Breaker(clock=clock)


def fail(breaker, times):
    return [breaker.failed(breaker.admit()) for _ in range(times)]


def test_the_eighth_failure_in_a_row_starts_a_pause(breaker):
    assert fail(breaker, 8) == [0] * 7 + [2]
    assert breaker.admit() is None


def test_a_success_starts_the_count_again(breaker):
    fail(breaker, 7)
    breaker.succeeded(breaker.admit())
    assert fail(breaker, 7) == [0] * 7


def test_one_call_probes_after_the_pause_and_its_success_ends_it(breaker, clock):
    fail(breaker, 8)
    clock.now = 2
    probe = breaker.admit()
    assert probe is not None
    assert breaker.admit() is None
    breaker.succeeded(probe)
    assert None not in (breaker.admit(), breaker.admit())


def test_failed_probes_double_the_pause_up_to_half_a_minute(breaker, clock):
    pauses = fail(breaker, 8)[-1:]
    for _ in range(5):
        clock.now += pauses[-1]
        pauses += fail(breaker, 1)
    assert pauses == [2, 4, 8, 16, 30, 30]


def test_a_cancelled_probe_makes_way_for_another(breaker, clock):
    fail(breaker, 8)
    clock.now = 2
    breaker.forget(breaker.admit())
    assert breaker.admit() is not None


def test_calls_from_before_the_pause_do_not_lengthen_it(breaker):
    tickets = [breaker.admit() for _ in range(50)]
    assert sum(breaker.failed(ticket) for ticket in tickets) == 2


def test_a_burst_whose_errors_come_back_first_is_no_outage(breaker):
    rng = random.Random(0)
    for _ in range(20):
        calls = [(breaker.admit(), rng.random() < 0.2) for _ in range(500)]
        assert not any(breaker.failed(ticket) for ticket, fails in calls if fails)
        for ticket, fails in calls:
            if not fails:
                breaker.succeeded(ticket)

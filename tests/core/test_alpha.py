import itertools

import pytest

from dat_integrations import dynamic_alpha

# Rows are the dense grade and columns the sparse grade, worked out by hand from the paper's rule.
PAPER = [
    [0.5, 0.0, 0.0, 0.0, 0.0, 0.0],
    [1.0, 0.5, 0.3, 0.2, 0.2, 0.0],
    [1.0, 0.7, 0.5, 0.4, 0.3, 0.0],
    [1.0, 0.8, 0.6, 0.5, 0.4, 0.0],
    [1.0, 0.8, 0.7, 0.6, 0.5, 0.0],
    [1.0, 1.0, 1.0, 1.0, 1.0, 0.5],
]
PAIRS = list(itertools.product(range(6), repeat=2))


@pytest.mark.parametrize(("dense", "sparse"), PAIRS)
def test_every_pair_of_grades_gives_the_papers_alpha(dense, sparse):
    assert dynamic_alpha(dense, sparse) == PAPER[dense][sparse]


@pytest.mark.parametrize(
    ("dense", "sparse", "prior", "alpha"),
    [(3, 3, 0.35, 0.35), (0, 0, 0.9, 0.9), (3, 1, 0.2, 0.4), (5, 4, 0, 1), (4, 1, 0, 0)],
)
def test_a_prior_tilts_the_rule(dense, sparse, prior, alpha):
    assert dynamic_alpha(dense, sparse, prior) == alpha


def test_grades_are_rounded_to_whole_numbers():
    assert dynamic_alpha(4.6, 4.9) == 0.5
    assert dynamic_alpha(2.8, 1.2) == 0.8
    assert dynamic_alpha(0.9, 0.4) == 1.0


@pytest.mark.parametrize("arguments", [(6, 1), (1, -1), (float("nan"), 1), (1, 2, 1.5)])
def test_a_value_out_of_range_is_refused(arguments):
    with pytest.raises(ValueError, match="must be a number from 0 to"):
        dynamic_alpha(*arguments)

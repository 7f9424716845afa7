"""The rule that turns two grades into a weight (Hsu and Tzeng, arXiv 2503.23013)."""

from dat_integrations.core.checks import check_number


def dynamic_alpha(dense_grade: float, sparse_grade: float, prior_alpha: float = 0.5) -> float:
    """Return the dense child's share, from the 0 to 5 grades of each child's top document.

    `prior_alpha` is the share that you would choose with no judge; at 0.5 this is the paper's rule.
    """
    check_number("dense_grade", dense_grade, 0, 5)
    check_number("sparse_grade", sparse_grade, 0, 5)
    check_number("prior_alpha", prior_alpha, 0, 1)
    d, s, p = round(dense_grade), round(sparse_grade), float(prior_alpha)
    if d == s:
        return p
    if d == 5 or s == 0:
        return 1.0
    if s == 5 or d == 0:
        return 0.0
    return round(p * d / (p * d + (1 - p) * s), 1)

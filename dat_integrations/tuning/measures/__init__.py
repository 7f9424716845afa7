"""Scores as columns, the metrics, the sweep over alpha, and the tests of a difference."""

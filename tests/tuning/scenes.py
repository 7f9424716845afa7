"""Queries whose rankings can be worked out by hand, with children and a judge to match."""

import threading
import time
from collections import Counter

from dat_integrations import DAT, Hit
from dat_integrations.core.judge import Grades, Usage

# Scores are already normalised, and "good" is the relevant document. It comes first for alpha
# over 1 / 1.3 = 0.77 in DENSE_RIGHT, under 0.6 / 1.6 = 0.375 in SPARSE_RIGHT, always in AGREED.
KINDS = {
    "dense_right": ({"good": 1, "bad": 0.7, "x": 0}, {"bad": 1, "y": 0}),
    "sparse_right": ({"bad": 1, "x": 0}, {"good": 1, "bad": 0.4, "y": 0}),
    "agreed": ({"good": 1, "x": 0}, {"good": 1, "y": 0}),
    "lost": ({"x": 1, "y": 0}, {"x": 1, "y": 0}),
    "dense_only": ({"good": 1, "x": 0}, {}),
    "empty": ({}, {}),
}


def labelled(**counts):
    """So many queries of each kind. A query's text starts with its kind."""
    return {f"{kind} {n:03}": "good" for kind, count in counts.items() for n in range(count)}


class Child:
    def __init__(self, side):
        self.side, self.asked = side, Counter()

    def __call__(self, query):
        self.asked[query] += 1
        scores = KINDS[query.split()[0]][self.side]
        return [Hit(name, f"{name} passage", score) for name, score in scores.items()]


class Judge:
    """Gives 5 to the passage that it favours. `fails` is a function of the query and the call."""

    def __init__(self, favours="good", *, key=None, delay=0.0, fails=lambda query, call: False):
        self.favours, self.key, self.delay, self.fails = favours, key, delay, fails
        self.calls, self._lock = [], threading.Lock()

    def grade(self, query, passages):
        with self._lock:
            self.calls.append((query, tuple(passages)))
            number = len(self.calls)
        if self.fails(query, number):
            raise ConnectionError("the line is down")
        time.sleep(self.delay)
        return Grades([5 * text.startswith(self.favours) for text in passages], Usage(100, 2))


def scene(judge=None, **options):
    return DAT(dense=Child(0), sparse=Child(1), judge=judge or Judge(), **options)


def prose(report):
    return " ".join(str(report).split())

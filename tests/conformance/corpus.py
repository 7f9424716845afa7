"""A small corpus with two tenants, and a judge that keeps what it was shown."""

import random

from tests.conformance.driver import Row

_WORDS = """amber basalt cedar delta ember fjord granite harbor indigo jasper kelp lagoon marble
nectar onyx pebble quartz raven sierra tundra umber velvet walnut xenon yarrow zephyr""".split()  # noqa: SIM905
_generator = random.Random(7)

# Lengths differ, so that few scores tie. Each text ends in a word of its own.
ROWS = [
    Row(f"d{n}", " ".join([*_generator.sample(_WORDS, 2 + n % 7), f"item{n}"]), "ab"[n % 2])
    for n in range(18)
]
QUERIES = [" ".join(_generator.sample(_WORDS, 3)) for _ in range(6)]


def shares_a_word(query, text):
    return not set(query.split()).isdisjoint(text.split())


class Witness:
    """Gives fixed grades."""

    def __init__(self, *grades):
        self.grades = grades or (3, 1)
        self.calls = []

    @property
    def passages(self):
        return [passage for _, passages in self.calls for passage in passages]

    def grade(self, query, passages):
        self.calls.append((query, list(passages)))
        return [self.grades[index % len(self.grades)] for index in range(len(passages))]

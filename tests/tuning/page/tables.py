"""Seeded tables, and the comparison of the page's answer with Python's."""

import json
import random
import re

import pytest

from dat_integrations.core.errors import InputError
from dat_integrations.tuning.labelled.run import tune_scores
from dat_integrations.tuning.readers.table import parse_table
from tests.tuning.page.browser import calculate

HEADER = "query,doc,bm25,dense,relevant"

# Worked by hand. "keywords" ranks its relevant document first while 1 - alpha > alpha, and
# "meaning" while alpha + 0.6 * (1 - alpha) > 1 - alpha, which is from alpha = 2/7. So MRR is 1
# from 0.3 to 0.45, and 0.75 elsewhere.
SMALL = f"""{HEADER}
keywords,a,9,0.1,1
keywords,b,1,0.9,0
meaning,a,6,0.9,1
meaning,b,10,0.1,0
meaning,c,0,0.1,0
"""


def random_table(seed, queries=None):
    """Few distinct scores make ties. There are gaps, grades, and queries without labels."""
    generator = random.Random(seed)
    levels, lines = generator.choice([3, 10, 10_000]), []
    for number in range(queries or generator.choice([1, 2, 4, 7, 40, 160])):
        # An emoji sorts after a full-width letter in Python, and before it in JavaScript.
        query = f"{generator.choice('aZé😀Ｑ問')} {number}"
        labelled = number == 0 or generator.random() < 0.9
        for doc in range(generator.randint(1, 14)):
            gain = generator.choice([0, 0, 0, 0, 0, 1, 1, 3])
            sparse, dense = (
                (generator.randrange(levels) + bool(gain) * (levels // 3)) / scale
                if generator.random() < 0.8
                else ""
                for scale in (1, 7)
            )
            lines.append(f"{query},d{doc},{sparse},{dense},{gain if labelled else ''}")
    generator.shuffle(lines)
    return "\n".join([HEADER, *lines]) + "\n"


def close_to(value):
    """The same structure, with room in each float for the last bits of a logarithm."""
    if isinstance(value, dict):
        return {key: close_to(item) for key, item in value.items()}
    if isinstance(value, list):
        return list(map(close_to, value))
    return pytest.approx(value, abs=1e-12) if isinstance(value, float) else value


def assert_same_as_python(page, text, metric="mrr", steps=21, distance=False):
    """Compare the whole report, or the message and its line. Return whether the text was read."""
    answer = json.loads(calculate(page, text, metric, steps, distance))
    problem = answer.get("problem")
    found = _message(InputError(problem["cause"], None, problem.get("line"))) if problem else None
    try:
        report = tune_scores(parse_table(text).scores(distance), metric, steps)
        expected = close_to(report.to_dict())
    except InputError as error:
        expected = _message(error)
    assert (found or answer["report"]) == expected, repr(text)
    return problem is None


def _message(error):
    """Without what may differ: Python's wording of a JSON fault, and how it shows a CR."""
    return re.sub(" ?↵", " ", "".join(str(error).partition("not valid JSON:")[:2]))

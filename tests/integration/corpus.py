"""Two tenants' documents, more of them than a child is ever asked for."""

import math
import random

from tests.conformance.driver import Row, embed

_generator = random.Random(11)
_WORDS = [f"term{number}" for number in range(30)]

ROWS = [
    Row(f"d{n}", " ".join([*_generator.sample(_WORDS, 3 + n % 9), f"item{n}"]), "ab"[n % 2])
    for n in range(80)
]
QUERIES = [" ".join(_generator.sample(_WORDS, 3)) for _ in range(6)]
TENANT_OF = {row.text: row.tenant for row in ROWS}


def cosine(query, text):
    one, other = embed(query), embed(text)
    product = sum(a * b for a, b in zip(one, other, strict=True))
    return product / (math.hypot(*one) * math.hypot(*other))


def bm25(query, text):
    """Lucene's formula with k1 = 1.2 and b = 0.75, for texts that repeat no word."""
    texts, words = [row.text.split() for row in ROWS], text.split()
    length = len(words) / (sum(map(len, texts)) / len(texts))
    counts = [sum(word in other for other in texts) for word in query.split() if word in words]
    rarity = sum(math.log(1 + (len(texts) - count + 0.5) / (count + 0.5)) for count in counts)
    return rarity / (1 + 1.2 * (0.25 + 0.75 * length))

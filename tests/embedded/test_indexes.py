import math
import pickle
import random

import numpy as np
import pytest

from dat_integrations.embedded.bm25 import BM25Index
from dat_integrations.embedded.top import top
from dat_integrations.embedded.vectors import VectorIndex


def test_bm25_scores_follow_lucenes_formula():
    index = BM25Index(["cat cat dog", "dog", "fish bird"])
    idf = math.log(1 + (3 - 1 + 0.5) / (1 + 0.5))
    expected = idf * 2 / (2 + 1.5 * (0.25 + 0.75 * 3 / 2))
    assert index.search("cats", 5) == [(0, pytest.approx(expected))]


def test_a_term_in_every_text_still_matches():
    assert [position for position, _ in BM25Index(["cat", "cat"]).search("cat", 5)] == [0, 1]


@pytest.mark.parametrize("texts", [[], [""], ["the", "?"], ["dog", ""]])
@pytest.mark.parametrize("query", ["cat", "", "the"])
def test_no_shared_term_means_no_hits(texts, query):
    assert BM25Index(texts).search(query, 5) == []


def test_an_exact_code_beats_its_parts():
    index = BM25Index(["ERR-4022 follows 4021 err", "See ERR-4021 in the long log of the job"])
    assert pickle.loads(pickle.dumps(index)).search("err-4021", 1)[0][0] == 1


def test_vectors_rank_by_cosine_whatever_their_length():
    found = VectorIndex([[10, 10], [0.1, 0], [0, 0], [-1, 0]]).search([3, 0], 9)
    assert [position for position, _ in found] == [1, 0, 2, 3]
    assert [score for _, score in found] == pytest.approx([1, math.sqrt(0.5), 0, -1])


def test_an_empty_vector_index_has_no_hits():
    assert VectorIndex([]).search([1, 0], 3) == []


@pytest.mark.parametrize(
    ("query", "message"), [([1, 0, 0], "3 dimensions"), ([math.nan, 0], "NaN")]
)
def test_an_unusable_embedding_is_named(query, message):
    with pytest.raises(ValueError, match=message):
        VectorIndex([[1, 0]]).search(query, 1)


def test_the_top_equals_a_full_stable_sort():
    rng = random.Random(4)
    for _ in range(200):
        scores, k = [rng.randint(0, 5) for _ in range(rng.randint(0, 30))], rng.randint(1, 12)
        expected = sorted(enumerate(scores), key=lambda entry: -entry[1])[:k]
        assert top(np.array(scores, dtype=np.float32), k) == expected

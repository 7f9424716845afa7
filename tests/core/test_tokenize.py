import random
import unicodedata

import pytest

from dat_integrations import tokenize


@pytest.mark.parametrize(
    ("text", "terms"),
    [
        ("The Running of the dogs!", ["run", "dog"]),
        ("ERR-4021", ["err-4021", "err", "4021"]),
        ("max_retries", ["max_retries", "max", "retri"]),
        ("Zürich STRAẞE", ["zurich", "strass"]),
        ("Привет, МИР", ["привет", "мир"]),
        ("हिन्दी भाषा", ["हिन्दी", "भाषा"]),
        ("தமிழ் மொழி", ["தமிழ்", "மொழி"]),
        ("台北市", ["台北", "北市", "台", "北", "市"]),
        ("猫", ["猫"]),
        ("", []),
        ("?! …", []),
    ],
)
def test_text_gives_these_terms(text, terms):
    assert tokenize(text) == terms


@pytest.mark.parametrize(
    ("query", "text"),
    [
        ("cafe", "Le Café"),
        ("err-4021", "It failed (ERR‑4021)."),
        ("4021", "ERR-4021"),
        ("gpu", "使用ＧＰＵ加速"),
        ("東京", "私は東京に住んでいます"),
        ("서울", "서울에서 살아요"),
        ("ภาษา", "ฉันพูดภาษาไทย"),
        ("كتاب", "هذا كِتَاب"),
        ("ΟΔΟΣ", "η οδός"),
        ("istanbul", "İSTANBUL"),
        ("елка", "Ёлка"),
    ],
)
def test_a_query_finds_its_word_however_it_is_written(query, text):
    assert tokenize(query)
    assert set(tokenize(query)) <= set(tokenize(text))


def test_composed_and_decomposed_text_give_the_same_terms():
    rng = random.Random(3)
    for _ in range(300):
        text = "".join(rng.choices("aé ñЙйがぱ한글क़िÅ-1.", k=12))
        assert tokenize(unicodedata.normalize("NFD", text)) == tokenize(text)

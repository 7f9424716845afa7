"""Words for keyword search, in any common script and with no configuration."""

import threading
import unicodedata
from functools import lru_cache
from itertools import pairwise

import regex
import Stemmer

_UNSPACED = (
    r"[[\p{scx=Han}\p{scx=Hiragana}\p{scx=Katakana}\p{Hangul}\p{Thai}\p{Lao}\p{Khmer}"
    r"\p{Myanmar}]&&\p{L}]"
)
_WORD = rf"[[\p{{L}}\p{{N}}]--{_UNSPACED}][[\p{{L}}\p{{N}}\p{{M}}]--{_UNSPACED}]*"
_TERM = regex.compile(rf"(?V1)((?:{_UNSPACED}\p{{M}}*)+)|({_WORD}(?:[-_./:']{_WORD})*)")
_JOINER = regex.compile(r"[-_./:']")
_CHARACTER = regex.compile(r".\p{M}*")
_HAN = regex.compile(r"\p{Han}")
# Accents and vowel points that writers often leave out. Indic marks are letters, and stay.
_OPTIONAL_MARKS = regex.compile(r"(?V1)(?<=[\p{Latin}\p{Greek}\p{Arabic}\p{Hebrew}])\p{Mn}+")
_RESPELLED = str.maketrans(
    {"\u2019": "'", "\u2010": "-", "\u2011": "-", "ё": "е", "ı": "i", "ø": "o", "ł": "l", "đ": "d"}
    # The soft hyphen, the Arabic stretch and the joiners only change how a word is drawn.
    | dict.fromkeys("\u00ad\u0640\u200c\u200d", "")
)
_STOP_WORDS = frozenset(
    """a an and are as at be been but by did do does for from had has have how if in into is it its
    of on or s such t that the their then there these they this to was were what when where which
    who whom whose why will with""".split()  # noqa: SIM905
)
_stemmers = threading.local()


def tokenize(text: str) -> list[str]:
    """Split text into search terms. Pass it as `preprocess_func` to a `BM25Retriever`.

    Words are lower-cased and lose their accents; English ones are stemmed, and its stop words
    dropped. A code such as `ERR-4021` gives itself and its parts. Scripts written without spaces
    give overlapping pairs of characters.
    """
    terms: list[str] = []
    for unspaced, word in _TERM.findall(_folded(text)):
        terms += _word_terms(word) if word else _pairs(unspaced)
    return terms


def _folded(text: str) -> str:
    if text.isascii():
        return text.lower()
    bare = _OPTIONAL_MARKS.sub("", unicodedata.normalize("NFKD", text).casefold())
    return unicodedata.normalize("NFC", bare).translate(_RESPELLED)


def _pairs(run: str) -> list[str]:
    characters = _CHARACTER.findall(run)
    pairs = [first + second for first, second in pairwise(characters)]
    # One Han character is often a whole word, which no pair would find.
    return pairs + _HAN.findall(run) if pairs else characters


@lru_cache(maxsize=1 << 16)
def _word_terms(word: str) -> tuple[str, ...]:
    parts = _JOINER.split(word)
    terms = tuple(_stem(part) for part in parts if part not in _STOP_WORDS)
    is_code = len(parts) > 1 and any(char.isdigit() or char in "_." for char in word)
    return (word, *terms) if is_code else terms


def _stem(word: str) -> str:
    if not (word.isascii() and word.isalpha()):
        return word
    if not hasattr(_stemmers, "english"):  # A stemmer must not be shared between threads.
        _stemmers.english = Stemmer.Stemmer("english")
    return str(_stemmers.english.stemWord(word))

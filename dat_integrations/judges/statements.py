"""Finds the places where a reply states grades, as opposed to mentioning numbers.

Lines arrive with single spaces and every repeat below is bounded or unambiguous, so that matching
takes linear time.
"""

import re
from collections.abc import Iterator, Sequence
from functools import partial
from typing import Literal, NamedTuple

_pattern = partial(re.compile, flags=re.IGNORECASE | re.ASCII)

_ORDINALS = "first|second|third|fourth|fifth|sixth|seventh|eighth|ninth|tenth"
_CARDINALS = "one|two|three|four|five|six|seven|eight|nine|ten"
_VALUE = r"([-+]?\d{1,9}(?:\.\d{1,9})?)(?!\d|\.\d)(?:(?: ?/ ?5| out of 5)(?!\d)| points?| ?分)?"
_GRADE = r"(?:(?:relevance )?(?:grade|score|rating)|relevance|评分|評分|分数|分數|得分)"
_NOUN = r"(?:passage|document|doc|text|p|段落|文档|文檔)"
_NAME = (
    rf"\[?(?:{_NOUN} ?(?:#|no\. ?|number ?=? ?)?(\d{{1,3}})|{_NOUN} ([a-j]|{_CARDINALS})"
    rf"|(?:the )?({_ORDINALS})(?: {_NOUN}| one)?)\b\]?"
)
_ASIDE = r"(?: ?\([^()]{0,200}\))?"
_BULLET = r"(?:[-•+–] )?"
_COLON = r" ?(?:[-=]>|[:=→])"
_THE_GRADE = rf" ?(?:{_GRADE}(?: ?[:=]| of| is)? ?)?[\[(]?{_VALUE}[\])]?"

# "Passage 2: 4", "the second passage gets a 4", "Score for passage 2 = 4/5"
_NAMED = _pattern(
    rf"{_BULLET}(?:\d{{1,3}}[.)] )?(?:{_GRADE} (?:for|of) )?{_NAME}{_ASIDE}"
    rf"(?:{_COLON}| \|| [-–—] | (?:is|gets|scores|receives|deserves)(?: an?)?"
    rf"|(?= {_GRADE}| \(\d\)$)){_THE_GRADE}"
)
# "2. 4", "2) 4", "Grade 2: 4"
_NUMBERED = _pattern(
    rf"{_BULLET}(?:{_GRADE} ?|[#(\[])?(\d{{1,3}})(?:{_COLON}|\. |[)\]]:?(?! ?[\[(])){_THE_GRADE}"
)
_NEXT_LABEL = _pattern(rf"{_ASIDE} ?[,;|]? ?(?:and )?")
# "Passage 2" or "2." with words after it; its grade may follow.
_HEADING = _pattern(rf"{_BULLET}(?:(?:\d{{1,3}}[.)] )?{_NAME}|(\d{{1,3}})[.):](?: |$))")
_CLOSING_GRADE = _pattern(
    rf"(?:[-–—,;(|] ?{_GRADE} ?[:=] ?|\bso (?:it gets|I give it|I rate it) (?:an? )?)"
    rf"{_VALUE}\)?[ .]{{0,2}}$"
)

_ITEM = _pattern(rf"[\[(']{{0,2}} ?{_VALUE}(?: ?[\])']){{0,2}}")
_SEPARATOR = _pattern(r"(?: \([^()\d]{1,200}\))?(?:,? (?:and|&) | ?[,;|、] ?| )")
_OPENS_ASIDE = _pattern(r"\(\d{1,9} (?!and|or|to|out of|points?\))[a-z]")
_LEAD_IN = _pattern(
    r"[^:=]{1,200}[:=] ?|\D{0,200}?\b(?:are|is|be|them|it|say|grades?|scores?) (?:an? )?(?=\W?\d)"
)
_ANNOUNCING = _pattern(
    rf"{_GRADE}|\b(?:graded?|rate|give|assign|(?:would|I'd) say|verdict|assessment|evaluation"
    r"|rubric|final|revised|correction|actually|assistant)\b"
)
# With one passage, "Answer: 3" may be the answer to the query.
_ANNOUNCING_SEVERAL = _pattern(r"\b(?:answer|result|output|response|reply|sure|here)s?\b|答案")
_NOT_MEANT = _pattern(
    r"\b(?:example|e\.g|format|such as|like|not|cannot|if|says|asks?|rank\w*|scale:|max\w*|min"
    r"|minimum|average|total|overall|confidence)(?!\w)|n['’]t\b"
)
# What follows these is an illustration, or a list of passages.
_NOT_GRADES = _pattern(r"\b(?:example|e\.g|such as|like|ranking|ranked)\W{0,3}$")
_LISTING = _pattern(r"\bpassages?\W{0,3}$")
_INTERJECTION = _pattern(r"(?:sure|ok|okay|so|actually|wait|no|or|maybe|i mean)[,:]? ")

_SENTENCE_END = re.compile(r"(?<=[^\d ][.!?]) (?<!e\.g\. )(?<![Nn]o\. )|(?<=[ /]\d[.!]) (?=\D)|。")
_PROSE = _pattern(r"[^:=\d]{8,}\d[^:]*$|answer ?:")
_ANSWERS_THE_QUERY = _pattern(r"(?:the )?(?:answer|result)s? (?:is|are|would be) ")
_NOTHING = _pattern(r"[ .!,;|]{0,4}(?:respectively\.?)?$")
_DOUBT = _pattern(
    r"\?|[ ,(]{0,3}(?:(?:[-–—~/]|or|to|out of|maybe|perhaps|possibly) ?){1,3}\d|\W{1,4}\d+\W{0,4}$"
)
_REMARK = _pattern(r" ?[(—–|#]| - |[.,;!] \D|\. | (?:because|since)\b")
_AFTER_SEVERAL = re.compile(r":? (?:[A-Z]|passage \d|the first\b)")

Kind = Literal["plain", "remarked", "doubtful"]


class Statement(NamedTuple):
    """Numbers that a reply offers as grades."""

    numbers: list[str]
    passage: int | None
    """The passage that it names, if it names one."""
    kind: Kind
    """Whether nothing follows the numbers, or a remark, or a second thought such as "or 4"."""


def statements(lines: Sequence[str], count: int) -> Iterator[Statement]:
    """Read the lines sentence by sentence. A lone grade belongs to the passage last headed."""
    sentences = [part for line in lines for part in _SENTENCE_END.split(line) if part]
    heading: int | None = None
    for before, sentence, after in zip(
        ["", *sentences], sentences, [*sentences[1:], ""], strict=False
    ):
        if labelled := _labelled(sentence) or _labelled(_after_lead_in(sentence, count)):
            heading = None
            yield from labelled
        elif stated := _unlabelled(sentence, count):
            if before.endswith(":") and _introduces_other_numbers(before):
                continue
            is_lone = len(stated.numbers) == 1 and stated.kind == "plain"
            if is_lone and after.isdigit():
                heading = None  # A column of grades has begun.
            if is_lone and heading is not None:
                yield stated._replace(passage=heading)
            # "The film's rating is 4" is about a passage's content, if several grades are due.
            elif is_lone and count > 1 and _PROSE.match(sentence):
                continue
            elif len(stated.numbers) == count or not _ANSWERS_THE_QUERY.match(sentence):
                yield stated
        elif headed := _HEADING.match(sentence):
            heading = _passage(headed.groups())
            if closing := _CLOSING_GRADE.search(sentence[-60:]):
                yield Statement([closing[1]], heading, "plain")


def _introduces_other_numbers(lead_in: str) -> bool:
    lead_in = lead_in[-200:]
    lists_passages = _LISTING.search(lead_in) and not _ANNOUNCING.search(lead_in)
    return bool(lists_passages or _NOT_GRADES.search(lead_in))


def _labelled(sentence: str) -> list[Statement]:
    found: list[Statement] = []
    position = end = 0
    while label := _NAMED.match(sentence, position) or _NUMBERED.match(sentence, position):
        if found and _DOUBT.match(sentence[end:position]):
            found[-1] = found[-1]._replace(kind="doubtful")
        *names, number = label.groups()
        found.append(Statement([number], _passage(names), "plain"))
        end = label.end()
        position = gap.end() if (gap := _NEXT_LABEL.match(sentence, end)) else end
    if not found:
        return []
    kind = _kind(sentence[end:])
    return found[:-1] if kind is None else [*found[:-1], found[-1]._replace(kind=kind)]


def _unlabelled(sentence: str, count: int) -> Statement | None:
    if re.match(r"[-•+–] ", sentence):
        sentence = sentence[2:]
    if opening := _INTERJECTION.match(sentence):
        sentence = sentence[opening.end() :]
    return _run(sentence, count) or _run(_after_lead_in(sentence, count), count, announced=True)


def _run(text: str, count: int, *, announced: bool = False) -> Statement | None:
    numbers: list[str] = []
    position = end = 0
    while item := _ITEM.match(text, position):
        if numbers and _OPENS_ASIDE.match(text, position):
            break
        numbers.append(item[1])
        end = item.end()
        if not (gap := _SEPARATOR.match(text, end)):
            break
        position = gap.end()
    if not numbers:
        return None
    if text.count("[") > text.count("]"):  # Cut off: more numbers may have been coming.
        return Statement(numbers, None, "doubtful")
    rest = text[end:]
    kind = _kind(rest)
    if kind is None and numbers[1:] and numbers != ["1", "2"] and _AFTER_SEVERAL.match(rest):
        kind = "remarked"
    if kind == "remarked" and announced:
        return Statement(numbers, None, "plain")
    is_list_item = len(numbers) == 1 and kind != "plain" and re.match(r"\d+[.)]", text)
    if kind is None or (is_list_item and (count > 1 or numbers == ["1"])):
        return None
    return Statement(numbers, None, kind)


def _after_lead_in(sentence: str, count: int) -> str:
    """What follows words such as "Grades:" or "my scores are"; nothing if there are none."""
    lead_in = _LEAD_IN.match(sentence)
    if lead_in is None or _NOT_MEANT.search(lead_in[0]) or _introduces_other_numbers(lead_in[0]):
        return ""
    if _ANNOUNCING.search(lead_in[0]) or (count > 1 and _ANNOUNCING_SEVERAL.search(lead_in[0])):
        return "" if _HEADING.match(sentence) else sentence[lead_in.end() :]
    return ""


def _kind(rest: str) -> Kind | None:
    """What the text after some numbers makes of them; `None` if they just begin a sentence."""
    if _NOTHING.match(rest):
        return "plain"
    if _DOUBT.match(rest):
        return "doubtful"
    return "remarked" if _REMARK.match(rest) else None


def _passage(names: Sequence[str | None]) -> int:
    name = next(filter(None, names)).lower()
    if name.isdigit():
        return int(name)
    if len(name) == 1:
        return 1 + ord(name) - ord("a")
    return 1 + f"{_ORDINALS}|{_CARDINALS}".split("|").index(name) % 10

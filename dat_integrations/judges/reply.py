"""Reads grades from a reply wherever a careful person would see them, and never guesses."""

import re
from collections.abc import Iterable, Sequence

from dat_integrations.core.display import one_line
from dat_integrations.core.judge import JudgeError
from dat_integrations.core.redaction import redact
from dat_integrations.judges.reply_text import plain_lines, text_of, without_reasoning
from dat_integrations.judges.statements import Statement, statements

LONGEST_REPLY = 100_000
"""Characters, not counting reasoning."""

# A shorter passage could be part of a real answer by chance.
_SHORTEST_ECHO = 16
_WHOLE_GRADE = re.compile(r"\+?[0-5](?:\.0+)?")


def read_grades(content: object, count: int, shown: Iterable[str] = ()) -> list[float]:
    """Return exactly `count` grades, or raise a `JudgeError` that says why there are none.

    `shown` is the query and the passages. Numbers in an echo of them are not the model's own.
    """
    reply = text = without_reasoning(text_of(content)).strip()
    if not reply:
        raise JudgeError("the reply is empty: it has no text, or none but reasoning")
    if len(reply) > LONGEST_REPLY:
        raise JudgeError(f"the reply is longer than {LONGEST_REPLY:,} characters")
    for echo in shown:
        if _SHORTEST_ECHO <= len(echo) <= len(text):
            text = text.replace(" ".join(echo.split()) or echo, "(echo)")
    try:
        return _agreed(list(statements(plain_lines(text), count)), count)
    except JudgeError as error:
        raise JudgeError(f"the reply {error}: {one_line(redact(reply[:1000]), 80)!r}") from None


def _agreed(stated: Sequence[Statement], count: int) -> list[float]:
    """The one answer that everything stated supports."""
    # "Passage 1: 1889, the year asked for" gives a fact, on no scale of grades.
    labelled = [one for one in stated if one.passage is not None and float(one.numbers[0]) <= 10]
    unlabelled = [one for one in stated if one.passage is None]
    if any(one.kind == "doubtful" and len(one.numbers) == count for one in unlabelled) or any(
        one.kind == "doubtful" for one in labelled
    ):
        raise JudgeError("gives a range, a choice, another scale or an unfinished list")
    answers = _in_order(unlabelled, count)
    claims = {claim for answer in answers for claim in enumerate(map(_grade, answer), 1)}
    # Only a whole set of labels from 0 shows that the model counted from there.
    shift = {one.passage for one in labelled} == set(range(count))
    claims |= {((one.passage or 0) + shift, _grade(one.numbers[0])) for one in labelled}
    grades = dict(sorted(claims))
    if not grades:
        raise JudgeError("holds no grades")
    if len(grades) < len(claims):
        raise JudgeError("contradicts itself")
    if list(grades) != list(range(1, count + 1)):
        raise JudgeError(f"grades passages {list(grades)[:12]} instead of 1 to {count}")
    return list(grades.values())


def _in_order(stated: Sequence[Statement], count: int) -> list[list[str]]:
    """The complete answers among grades that name no passage."""
    plain = [one.numbers for one in stated if one.kind == "plain"]
    answers = [numbers for numbers in plain if len(numbers) == count]
    if parts := [numbers for numbers in plain if len(numbers) != count]:
        joined = [number for numbers in parts for number in numbers]
        if len(joined) != count:
            raise JudgeError(f"holds {len(joined)} numbers for {count} passages")
        answers.append(joined)
    remarked = [one.numbers for one in stated if one.kind == "remarked"]
    column = [numbers[0] for numbers in remarked if len(numbers) == 1]
    answers += [numbers for numbers in remarked if len(numbers) == count > 1]
    # "1 - Paris is…" and "2 - Cats…" number the passages, and do not grade them.
    is_numbering = set(column) == {str(number) for number in range(1, count + 1)}
    return [*answers, column] if len(column) == count and not is_numbering else answers


def _grade(number: str) -> float:
    if not _WHOLE_GRADE.fullmatch(number):
        raise JudgeError(f"holds {number}, which is not a whole number from 0 to 5")
    return float(number)

"""Reads grades from a chat model's reply."""

import re

from dat_integrations.core.judge import JudgeError


def read_grades(content: object, count: int) -> list[float]:
    """Return exactly `count` grades, or raise a `JudgeError` that says why there are none."""
    if isinstance(content, list):
        texts = [b if isinstance(b, str) else b.get("text", "") for b in content]
        content = "\n".join(texts)
    words = re.split(r"[\s,]+", str(content).rpartition("</think>")[2].strip("[] \n"))
    if len(words) != count or not all(re.fullmatch("[0-5]", word) for word in words):
        raise JudgeError(f"the reply does not hold {count} grades")
    return [float(word) for word in words]

"""The SQuAD layout: articles, their paragraphs, and the questions asked of each."""

from collections import Counter
from pathlib import Path
from typing import Any, NamedTuple

from dat_integrations.core.errors import InputError
from dat_integrations.embedded.files import parse_json, read_text
from dat_integrations.embedded.passage import MAX_FILE_BYTES, Passage


class Question(NamedTuple):
    id: str
    text: str
    passage_id: str | None
    """`None` for a question marked as impossible to answer."""


def read_squad(path: Path | str) -> tuple[list[Passage], list[Question]]:
    """Return a file's paragraphs, named `title#1`, `title#2` and so on, and its questions."""
    return squad_contents(parse_json(read_text(path, MAX_FILE_BYTES), path), path)


def squad_contents(content: Any, source: object) -> tuple[list[Passage], list[Question]]:
    """The same for parsed JSON. A paragraph that occurs twice is one passage."""

    def field(holder: Any, name: str, kind: type, place: str, default: Any = None) -> Any:
        value = holder.get(name, default) if isinstance(holder, dict) else None
        if not isinstance(value, kind):
            wanted = "a list" if kind is list else "text"
            raise InputError(f'not the SQuAD layout: {place} needs "{name}" as {wanted}', source)
        return value

    ids: dict[str, str] = {}
    paragraphs_by_title: Counter[str] = Counter()
    questions: list[Question] = []
    for number, article in enumerate(field(content, "data", list, "the file"), start=1):
        paragraphs = field(article, "paragraphs", list, f"article {number}")
        title = str(article.get("title") or number)
        for position, paragraph in enumerate(paragraphs, start=1):
            place = f"paragraph {position} of article {number}"
            text = field(paragraph, "context", str, place)
            paragraphs_by_title[title] += 1
            passage_id = ids.setdefault(text, f"{title}#{paragraphs_by_title[title]}")
            for entry in field(paragraph, "qas", list, place, default=[]):
                asked = field(entry, "question", str, f"a question on {place}")
                answer = None if entry.get("is_impossible") else passage_id
                questions.append(Question(str(entry.get("id", len(questions) + 1)), asked, answer))
    return [Passage(passage_id, text) for text, passage_id in ids.items()], questions

"""From whatever a chat model returned to plain lines: no reasoning, markup or JSON."""

import json
import re
import unicodedata
from collections.abc import Iterator, Mapping

from dat_integrations.core.judge import JudgeError

_THOUGHT = "(?:think|thinking|thought|reasoning|analysis)"
_THOUGHT_TAG = re.compile(
    rf"[<◁](/?){_THOUGHT}[>▷]|\[(/?)THINK\]|<\|channel\|>(?:analysis|(final))<\|message\|>",
    re.IGNORECASE,
)
_ECHOED_TAG = re.compile(r"<(query|passage)\b[^<>]{0,40}>(?=[^<]{0,40}[^\W\d_])[^<]{12,}(?:</\1>)?")
_NUMBERED_TAG = re.compile(r"<(?:passage|grade|score)[^<>\d]{0,12}(\d{1,3})[\"']?>\s*")
_TAG = re.compile(r"</?[a-z|][^<>\n]{0,40}>|```[a-z]{0,12}", re.IGNORECASE)
_DECORATION = re.compile(r"\\(?:boxed|text|quad|[,;()\[\] ])|(?<!\d)\*|\*(?!\d)|[`$\"“”_{}]")
_INVISIBLE = re.compile("[\u200b-\u200f\u2060\ufeff]")
_DIGIT = re.compile(r"(?![0-9])\d")
_PYTHON_KEY = re.compile(r"'([\w ]{1,30})'(?=:)")
_JSON_START = re.compile(r"\[\s*\{|\{\s*\"")
_GRADE_FIELD = re.compile(r"(?:\w+[ _])?(?:grade|score|rating|relevance|result|answer)s?")
_NUMBER_FIELD = re.compile(r"(?:passage[ _]?)?(?:id|index|number)|passage|document")
_PASSAGE_FIELD = re.compile(r"(?:passage|document|doc|p|grade|score)?[ _]?(\d{1,3})(?:[ _]\w+)?")


def text_of(content: object) -> str:
    """A reply's text. Each content block gets its own line, or `3` and `4` would become `34`."""
    content = getattr(content, "content", content)
    blocks = content if isinstance(content, list | tuple) else [content]
    return "\n".join(text for block in blocks if (text := _block_text(block)))


def _block_text(block: object) -> str:
    if isinstance(block, str) or type(block) in (int, float):
        return str(block)
    kind, other_kind, thought, text = (
        block.get(name) if isinstance(block, Mapping) else getattr(block, name, None)
        for name in ("type", "block_type", "thought", "text")
    )
    is_answer = (kind or other_kind) in (None, "text", "output_text") and not thought
    return text if is_answer and isinstance(text, str) else ""


def without_reasoning(text: str) -> str:
    """Drop what a model thought aloud. Some chat templates put the opening tag in the prompt."""
    kept: list[str] = []
    start, thinking = 0, False
    for tag in _THOUGHT_TAG.finditer(text):
        if any(tag.groups()):
            if not thinking:
                kept.clear()
            start, thinking = tag.end(), False
        elif not thinking:
            kept.append(text[start : tag.start()])
            thinking = True
    if thinking:
        raise JudgeError("the reply ends inside its reasoning; the token limit may be too low")
    return "\n".join([*kept, text[start:]])


def plain_lines(text: str) -> list[str]:
    """The lines that are not blank, with ASCII digits, single spaces and no markup."""
    text = unicodedata.normalize("NFKC", _INVISIBLE.sub("", text)).replace("−", "-")
    text = _DIGIT.sub(lambda digit: str(int(digit[0])), text)
    text = _NUMBERED_TAG.sub(r"\nPassage \1: ", _ECHOED_TAG.sub("\n", _without_json(text)))
    text = _DECORATION.sub(" ", _TAG.sub("\n", text))
    lines = [" ".join(line.split()).lstrip("#> ") for line in text.splitlines()]
    return _without_table([line for line in lines if line])


def _without_table(lines: list[str]) -> list[str]:
    """One row of numbers is the grades; each of several rows starts with its passage's number."""
    rows = sum(bool(re.match(r"\| ?\d", line)) for line in lines)
    return [
        line.strip("| ").replace("|", ":", 1) if line[0] == "|" and rows > 1 else line.strip("| ")
        for line in lines
    ]


class _Fields(list[tuple[str, object]]):
    """A JSON object that keeps repeated keys, which may contradict each other."""


def _without_json(text: str) -> str:
    """Rewrite JSON objects as the lines that they mean. A bare array reads well as it is."""
    text = _PYTHON_KEY.sub(r'"\1"', text)
    decoder, parts, position = json.JSONDecoder(object_pairs_hook=_Fields), [], 0
    while found := _JSON_START.search(text, position):
        try:
            value, end = decoder.raw_decode(text, found.start())
            parts += [text[position : found.start()], *_json_lines(value)]
        except (ValueError, RecursionError):
            break
        position = end
    return "\n".join([*parts, text[position:]])


def _json_lines(value: object, label: str = "") -> Iterator[str]:
    if isinstance(value, _Fields):
        fields = [(name.lower(), item) for name, item in value]
        for name, item in fields:
            if _NUMBER_FIELD.fullmatch(name) and (found := _PASSAGE_FIELD.fullmatch(_word(item))):
                label = f"Passage {found[1]}: "
        for name, item in fields:
            if found := _PASSAGE_FIELD.fullmatch(name):
                if name[-1].isdigit() or _GRADE_FIELD.fullmatch(name):
                    yield from _json_lines(item, f"Passage {found[1]}: ")
            elif _GRADE_FIELD.fullmatch(name) or _holds_objects(item):
                yield from _json_lines(item, label)
    elif isinstance(value, list) and _holds_objects(value):
        for item in value:
            yield from _json_lines(item, label)
    else:
        yield label + (" ".join(map(str, value)) if isinstance(value, list) else str(value))


def _holds_objects(value: object) -> bool:
    return isinstance(value, list) and any(isinstance(item, _Fields) for item in value)


def _word(item: object) -> str:
    return str(item).lower() if isinstance(item, str | int) else ""

"""A judge made of any function that sends a prompt to a chat model."""

import hashlib
import inspect
from collections.abc import Awaitable, Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any, cast

from dat_integrations.core.judge import Grades, Judge, JudgeError, Usage, check_judge, usage_of
from dat_integrations.core.threads import child_pool
from dat_integrations.judges.reply import read_grades
from dat_integrations.judges.rubric import LAYOUT_VERSION, RUBRIC, check_prompt, fits, render


@dataclass(frozen=True, slots=True)
class Reply:
    """A model's answer (a str, `None` or content blocks) with the tokens that it cost."""

    content: object
    usage: Usage | Mapping[str, int] | None = None


class ChatJudge:
    """Asks a chat model to grade all of a query's passages in one call.

    Args:
        chat: Takes the prompt, and returns a str, `None`, content blocks or a `Reply`.
        achat: The same as an async function. Without it, async queries run `chat` on a thread.
        prompt: The rubric, with the placeholders `{query}`, `{passages}` and, if wanted, `{count}`.
        key: Names the model and its settings for a cache in a file or Redis. Not an API key.
    """

    def __init__(
        self,
        chat: Callable[[str], object],
        achat: Callable[[str], Awaitable[object]] | None = None,
        *,
        prompt: str = RUBRIC,
        key: str | None = None,
    ) -> None:
        if not callable(chat):
            raise TypeError(
                f"chat must be a function from a prompt to a reply, not a {type(chat).__name__}. "
                "For a framework's chat model use its as_judge."
            )
        if inspect.iscoroutinefunction(chat):
            raise TypeError("chat must not be async; pass the async form second, as achat")
        if achat is not None and not callable(achat):
            raise TypeError(f"achat must be an async function, not a {type(achat).__name__}")
        if key is not None and not (isinstance(key, str) and key):
            raise TypeError("key must be a str that names the model, such as 'llama3.2:3b'")
        check_prompt(prompt)
        self._chat, self._achat, self._prompt = chat, achat, prompt
        identity = ascii((LAYOUT_VERSION, key, prompt)).encode()
        self.key = None if key is None else f"chat:{hashlib.sha256(identity).hexdigest()}"

    def grade(self, query: str, passages: Sequence[str]) -> Grades:
        """Return one grade per passage, or raise `JudgeError` if the reply does not hold them."""
        if not passages:
            return Grades([])
        return _graded(self._chat(render(self._prompt, query, passages)), query, passages)

    @property
    def agrade(self) -> Callable[[str, Sequence[str]], Awaitable[Grades]]:
        """The async form of `grade`. Only a judge with `achat` has it."""
        if self._achat is None:
            raise AttributeError("this ChatJudge has no agrade, because it was given no achat")
        return partial(self._agrade, self._achat)

    async def _agrade(
        self, achat: Callable[[str], Awaitable[object]], query: str, passages: Sequence[str]
    ) -> Grades:
        if not passages:
            return Grades([])
        write = partial(render, self._prompt, query, passages)
        prompt = write() if fits(passages) else await child_pool.arun(write)
        return _graded(await achat(prompt), query, passages)


def as_it_is(judge: Any, prompt: str) -> Judge:
    """What either adapter's `as_judge` makes of something that is not a chat model."""
    if not hasattr(judge, "grade"):
        raise TypeError(
            f"as_judge takes a Judge or its framework's chat model, not a {type(judge).__name__}"
        )
    check_judge(judge)
    if prompt != RUBRIC:
        kind = type(judge).__name__
        raise TypeError(f"prompt= is for a chat model, and a {kind} is already a judge")
    return cast(Judge, judge)


def _graded(answer: object, query: str, passages: Sequence[str]) -> Grades:
    if inspect.iscoroutine(answer):
        answer.close()
        raise TypeError("chat returned a coroutine; pass the async form second, as achat")
    # A LangChain message carries its tokens.
    tokens = getattr(answer, "usage_metadata", None)
    reply = answer if isinstance(answer, Reply) else Reply(answer, tokens)
    try:
        return Grades(
            read_grades(reply.content, len(passages), [query, *passages]), usage_of(reply)
        )
    except JudgeError as error:
        error.usage = usage_of(reply)
        raise

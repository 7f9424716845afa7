"""A LlamaIndex LLM as a judge."""

from collections.abc import Mapping
from typing import Any

from llama_index.core.base.llms.base import BaseLLM
from llama_index.core.llms import ChatMessage, ChatResponse, TextBlock

from dat_integrations.core.judge import Judge, Usage
from dat_integrations.core.redaction import hiding
from dat_integrations.judges.chat import ChatJudge, Reply, as_it_is
from dat_integrations.judges.rubric import RUBRIC
from dat_integrations.judges.settings import Settings
from dat_integrations.llama_index.blocking import only_blocks
from dat_integrations.llama_index.clients import Caller, OpenAICaller, has_openai_client
from dat_integrations.llama_index.instrumentation import forget_events

# OpenAI and Ollama, Anthropic and the Responses API, Gemini.
_USAGE_NAMES = (
    ("prompt_tokens", "completion_tokens"),
    ("input_tokens", "output_tokens"),
    ("prompt_token_count", "candidates_token_count"),
)


def as_judge(llm: BaseLLM | Judge, *, prompt: str = RUBRIC) -> Judge:
    """Return a judge that asks an LLM. What is already a judge comes back as it is.

    Args:
        llm: Any LlamaIndex LLM, such as `Settings.llm`. It is not changed.
        prompt: The rubric, with the placeholders `{query}`, `{passages}` and, if wanted, `{count}`.
    """
    return LLMJudge(llm, prompt) if isinstance(llm, BaseLLM) else as_it_is(llm, prompt)


class LLMJudge(ChatJudge):
    """Calls `chat`, since `predict` would read the braces in a passage as a template."""

    def __init__(self, llm: BaseLLM, prompt: str) -> None:
        settings = Settings([_model_name(llm), llm])
        secrets = settings.secrets + Settings(getattr(llm, "_client", None)).secrets
        self._caller = (OpenAICaller if has_openai_client(llm) else Caller)(llm, secrets)
        achat = None if only_blocks(llm.__class__, "achat") else self._aask
        super().__init__(self._ask, achat, prompt=prompt, key=settings.key)

    def __reduce__(self) -> tuple[Any, ...]:
        return LLMJudge, (self._caller.portable(), self._prompt)

    def __repr__(self) -> str:
        llm = self._caller.llm
        return f"as_judge({type(llm).__name__}, model={_model_name(llm)!r})"

    def load(self) -> None:
        """Build the model's client, which should not count toward the deadline."""
        with hiding(*self._caller.secrets):
            self._caller.load()

    def _ask(self, prompt: str) -> Reply:
        forget_events(self._caller.llm)
        with hiding(*self._caller.secrets):
            return _reply(self._caller.chat([ChatMessage(role="user", content=prompt)]))

    async def _aask(self, prompt: str) -> Reply:
        forget_events(self._caller.llm)
        with hiding(*self._caller.secrets):
            return _reply(await self._caller.achat([ChatMessage(role="user", content=prompt)]))


def _model_name(llm: BaseLLM) -> str:
    # A CustomLLM names its model only in its metadata, which OpenAI's may fail to give.
    model = getattr(llm, "model", None)
    return model if isinstance(model, str) else llm.metadata.model_name


def _reply(response: ChatResponse) -> Reply:
    # Text blocks only, and kept apart: thinking is full of digits, and "3" + "4" is not "34".
    texts = [block.text for block in response.message.blocks if isinstance(block, TextBlock)]
    return Reply(texts or None, _usage(response))


def _usage(response: ChatResponse) -> Usage | None:
    raw = response.raw
    for counts in (_part(raw, "usage"), _part(raw, "usage_metadata"), response.additional_kwargs):
        for names in _USAGE_NAMES:
            read, written = (_part(counts, name) for name in names)
            if isinstance(read, int) and isinstance(written, int):
                return Usage(read, written)
    return None


def _part(whole: object, name: str) -> object:
    return whole.get(name) if isinstance(whole, Mapping) else getattr(whole, name, None)

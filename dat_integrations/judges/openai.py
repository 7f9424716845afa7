"""A judge on OpenAI, or on any server that speaks its chat protocol."""

import inspect
import json
import os
from collections.abc import Mapping
from typing import Any
from urllib.parse import urlsplit

from dat_integrations.core.extras import requires_extra
from dat_integrations.judges.chat import ChatJudge
from dat_integrations.judges.endpoint import Endpoint
from dat_integrations.judges.rubric import RUBRIC

_OPENAI_URL = "https://api.openai.com/v1"
_SET_BY_THE_JUDGE = {"self", "model", "messages", "stream", "stream_options", "n"}
# These do not change a reply, and headers and query strings may carry a key.
_NOT_IN_THE_KEY = {"extra_headers", "extra_query", "timeout"}


class OpenAIJudge(ChatJudge):
    """Grades with a chat model on OpenAI or a compatible server: Ollama, vLLM, llama.cpp.

    Args:
        model: The model's name on that server.
        base_url: By default `OPENAI_BASE_URL`, or else OpenAI's own.
        api_key: By default `OPENAI_API_KEY`. A local server needs none, and `""` sends none.
        prompt: The rubric, with the placeholders `{query}`, `{passages}` and, if wanted, `{count}`.
        max_retries: Retries that the client may make. They come out of `judge_timeout`.
        **options: Sent with every request, as to `chat.completions.create`: `temperature=0`,
            `reasoning_effort`, `extra_body`, `extra_headers`. None is sent unless given.
    """

    def __init__(
        self,
        model: str,
        *,
        base_url: str | None = None,
        api_key: str | None = None,
        prompt: str = RUBRIC,
        max_retries: int = 0,
        **options: Any,
    ) -> None:
        if not isinstance(model, str):
            raise TypeError(f"model must be a model's name, not a {type(model).__name__}")
        if not model.strip():
            raise ValueError("model must be a model's name, such as 'gpt-4o-mini'")
        url = (os.environ.get("OPENAI_BASE_URL") or _OPENAI_URL) if base_url is None else base_url
        self._model, self._address = model, _address(url)
        api_key = _api_key(api_key, url)
        _check_options(options)  # Last, since it imports openai, which is slow.
        request = {"model": model, **options}
        self._endpoint = Endpoint(url, api_key, max_retries, request)
        settings = {name: value for name, value in request.items() if name not in _NOT_IN_THE_KEY}
        key = json.dumps(["openai", self._address, settings], sort_keys=True, default=repr)
        super().__init__(self._endpoint.chat, self._endpoint.achat, prompt=prompt, key=key)

    def load(self) -> None:
        """Set up the client, which takes long enough to matter under a short deadline."""
        self._endpoint.load()

    def __repr__(self) -> str:
        return f"OpenAIJudge({self._model!r}, base_url={self._address!r})"


def _check_options(options: Mapping[str, object]) -> None:
    with requires_extra("openai"):
        from openai.resources.chat import Completions
    known = inspect.signature(Completions.create).parameters
    for name in options:
        if name in _SET_BY_THE_JUDGE:
            raise TypeError(f"OpenAIJudge sets {name!r} itself")
        if name not in known:
            raise TypeError(
                f"OpenAIJudge has no option {name!r}. It takes those of chat.completions.create; "
                "put one that only your server knows in extra_body={...}."
            )


def _address(url: str) -> str:
    """The URL without the parts that may hold a secret."""
    parts = urlsplit(url) if isinstance(url, str) else None
    if parts is None or parts.scheme not in ("http", "https") or not parts.hostname:
        raise ValueError("base_url must be an http(s) address, such as http://localhost:11434/v1")
    return f"{parts.scheme}://{parts.netloc.rpartition('@')[2].lower()}{parts.path.rstrip('/')}"


def _api_key(given: str | None, url: str) -> str | None:
    if given is not None and not isinstance(given, str):
        raise TypeError(f"api_key must be a str, not a {type(given).__name__}")
    key = (os.environ.get("OPENAI_API_KEY", "") if given is None else given).strip()
    if not key and f".{urlsplit(url).hostname}".endswith(".api.openai.com"):
        raise ValueError(
            "OpenAI needs a key: set OPENAI_API_KEY or pass api_key. For a local server pass "
            "base_url."
        )
    if not (key.isascii() and key.isprintable()):
        raise ValueError("the API key holds a line break or a character that is not ASCII")
    return key or None

"""Sends a prompt through the `openai` package, from any thread, event loop or forked worker."""

import json
import threading
import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any
from urllib.parse import urlsplit

from dat_integrations.core.checks import check_count
from dat_integrations.core.display import one_line
from dat_integrations.core.forks import PerProcess
from dat_integrations.core.judge import JudgeError, JudgeTimeoutError, Usage, judge_timeout
from dat_integrations.core.redaction import describe, hiding, redact
from dat_integrations.judges.chat import Reply
from dat_integrations.judges.loop_clients import LoopClients
from dat_integrations.judges.settings import Settings

if TYPE_CHECKING:
    from openai import AsyncOpenAI, OpenAI

LARGEST_RESPONSE = 16 * 2**20
_TIMEOUT_OUTSIDE_A_QUERY = 120.0
# The query's own deadline should come first, since its message names the option to change.
_GRACE = 0.25


class Endpoint(PerProcess):
    """One server and one model. A copy makes its own connections."""

    def __init__(
        self, url: str, api_key: str | None, max_retries: int, request: Mapping[str, Any]
    ) -> None:
        check_count("max_retries", max_retries, 0)
        self._url, self._api_key = url, api_key
        self._max_retries, self._request = max_retries, request
        self._secrets = [api_key, urlsplit(url).password, *Settings(request).secrets]
        super().__init__()

    def _reset(self) -> None:
        self._lock = threading.Lock()
        self._client: OpenAI | None = None
        self._async_clients: LoopClients[AsyncOpenAI] = LoopClients()

    def __reduce__(self) -> tuple[Any, ...]:
        return Endpoint, (self._url, self._api_key, self._max_retries, self._request)

    def load(self) -> "OpenAI":
        import openai

        with self._lock:
            if self._client is None:
                self._client = openai.OpenAI(**self._client_options())
            return self._client

    def chat(self, prompt: str) -> Reply:
        request, body = self._arguments(prompt), _Body()
        create = self.load().chat.completions.with_streaming_response.create
        with self._reporting(), create(**request) as response:
            for chunk in response.iter_bytes():
                body.add(chunk)
            return body.reply(self._secrets)

    async def achat(self, prompt: str) -> Reply:
        request, body = self._arguments(prompt), _Body()
        client = await self._async_clients.get(self._async_client)
        create = client.chat.completions.with_streaming_response.create
        with self._reporting():
            async with create(**request) as response:
                async for chunk in response.iter_bytes():
                    body.add(chunk)
            return body.reply(self._secrets)

    def _async_client(self) -> "AsyncOpenAI":
        import openai

        return openai.AsyncOpenAI(**self._client_options())

    def _client_options(self) -> dict[str, Any]:
        # Without some key the client refuses to start, or takes the environment's.
        key = self._api_key or "none"
        return {"base_url": self._url, "api_key": key, "max_retries": self._max_retries}

    def _arguments(self, prompt: str) -> dict[str, Any]:
        messages = [{"role": "user", "content": prompt}]
        return {"timeout": _timeout(), **self._request, "messages": messages}

    @contextmanager
    def _reporting(self) -> Iterator[None]:
        import openai

        with hiding(*self._secrets):
            try:
                yield
            except openai.AuthenticationError as error:
                if self._api_key is not None:
                    raise
                cause = describe(error, self._secrets)
                raise JudgeError(
                    f"the server wants a key: set OPENAI_API_KEY or pass api_key. {cause}"
                ) from None


class _Body:
    """A response as it arrives. The client's timeout starts again at every byte; this does not."""

    def __init__(self) -> None:
        self._bytes = bytearray()
        self._deadline = time.monotonic() + _timeout()

    def add(self, chunk: bytes) -> None:
        self._bytes += chunk
        if time.monotonic() > self._deadline:
            raise JudgeTimeoutError("the judge timed out while the server was still answering")
        if len(self._bytes) > LARGEST_RESPONSE:
            raise JudgeError(f"the server's response is larger than {LARGEST_RESPONSE >> 20} MiB")

    def reply(self, secrets: list[str | None]) -> Reply:
        text = self._bytes.decode("utf-8-sig", "replace")
        try:
            completion = json.loads(text)
            choice = completion["choices"][0]
            content, refusal = choice["message"].get("content"), choice["message"].get("refusal")
        except (ValueError, LookupError, TypeError, AttributeError, RecursionError):
            shown = one_line(redact(text[:10_000], secrets), 150)
            raise JudgeError(f"the server's response is malformed: {shown!r}") from None
        usage = _usage(completion.get("usage"))
        if not content and refusal:
            raise JudgeError(f"the model refused: {one_line(str(refusal), 150)!r}", usage)
        if not content and choice.get("finish_reason") == "length":
            raise JudgeError("the model reached its token limit before it answered", usage)
        return Reply(content, usage)


def _usage(reported: object) -> Usage | None:
    if not isinstance(reported, dict):
        return None
    counts = [reported.get("prompt_tokens"), reported.get("completion_tokens")]
    return Usage(*(count if isinstance(count, int) else 0 for count in counts))


def _timeout() -> float:
    # A socket's timeout overflows long before a float does.
    return min(judge_timeout.get() or _TIMEOUT_OUTSIDE_A_QUERY, 86_400) + _GRACE

"""Sends a prompt through the `openai` package, from any thread, event loop or forked worker."""

import asyncio
import json
import threading
import time
from collections.abc import AsyncGenerator, Iterator, Mapping
from contextlib import contextmanager
from functools import partial
from typing import TYPE_CHECKING, Any
from urllib.parse import urlsplit

from dat_integrations.core.checks import check_count
from dat_integrations.core.display import one_line
from dat_integrations.core.forks import PerProcess
from dat_integrations.core.judge import JudgeError, JudgeTimeoutError, Usage, judge_timeout
from dat_integrations.core.redaction import describe, hiding, redact
from dat_integrations.core.threads import child_pool
from dat_integrations.judges.chat import Reply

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
        extras = {**(request.get("extra_headers") or {}), **(request.get("extra_query") or {})}
        carried = [str(value) for name, value in extras.items() if _is_credential(name)]
        self._secrets = [api_key, urlsplit(url).password, *carried]
        super().__init__()

    def _reset(self) -> None:
        self._lock = threading.Lock()
        self._client: OpenAI | None = None
        # An async client's connections belong to the loop that opened them.
        self._loops: dict[asyncio.AbstractEventLoop, _LoopClient] = {}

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
        create = (await self._async_client()).chat.completions.with_streaming_response.create
        with self._reporting():
            async with create(**request) as response:
                async for chunk in response.iter_bytes():
                    body.add(chunk)
            return body.reply(self._secrets)

    async def _async_client(self) -> "AsyncOpenAI":
        loop = asyncio.get_running_loop()
        if loop not in self._loops:
            for other in list(self._loops):
                if other.is_closed():
                    self._loops.pop(other, None)
            self._loops[loop] = _LoopClient()
        return await self._loops[loop].get(self._client_options())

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
                raise JudgeError(
                    "the server wants a key: pass api_key, or name the server in OPENAI_BASE_URL "
                    f"to have OPENAI_API_KEY sent to it. {describe(error, self._secrets)}"
                ) from None


class _LoopClient:
    """The async client of one event loop, closed when that loop ends."""

    def __init__(self) -> None:
        self._starting = asyncio.Lock()
        self._client: AsyncOpenAI | None = None

    async def get(self, options: dict[str, Any]) -> "AsyncOpenAI":
        import openai

        async with self._starting:
            if self._client is None:
                # Reading the system's certificates would block the loop.
                client = await child_pool.arun(partial(openai.AsyncOpenAI, **options))
                self._client, self._closer = client, _close_with_loop(client)
                await anext(self._closer)
            return self._client


async def _close_with_loop(client: "AsyncOpenAI") -> AsyncGenerator[None, None]:
    """`asyncio.run` finishes waiting generators as it ends, and offers no other hook for that."""
    try:
        yield
    finally:
        await client.close()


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


def _is_credential(name: str) -> bool:
    return any(word in name.lower() for word in ("key", "auth", "token", "secret", "cookie"))

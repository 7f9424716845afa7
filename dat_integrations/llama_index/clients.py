"""Sends messages to an LLM, and tames the OpenAI client that many LLMs are built on."""

import threading
from contextlib import AbstractAsyncContextManager, nullcontext
from functools import partial
from typing import Any, cast

from llama_index.core.base.llms.base import BaseLLM
from llama_index.core.llms import ChatMessage, ChatResponse

from dat_integrations.core.forks import PerProcess
from dat_integrations.core.judge import judge_timeout
from dat_integrations.core.redaction import hiding
from dat_integrations.judges.loop_clients import LoopClients


def has_openai_client(llm: BaseLLM) -> bool:
    """Whether it is `OpenAI`, `OpenAIResponses` or one built on them, such as `OpenAILike`."""
    # By name, since their package is optional.
    return any(base.__module__.startswith("llama_index.llms.openai.") for base in type(llm).__mro__)


class Caller:
    """Calls an LLM just as it is."""

    def __init__(self, llm: BaseLLM, secrets: list[str]) -> None:
        self.llm = llm
        self.secrets = secrets

    def load(self) -> None:
        """Do what the first call would otherwise have to."""

    def portable(self) -> BaseLLM:
        """Return a copy to pickle: pickling an LLM deletes from it whatever cannot be pickled."""
        return self.llm.model_copy()

    def chat(self, messages: list[ChatMessage]) -> ChatResponse:
        return self.llm.chat(messages)

    async def achat(self, messages: list[ChatMessage]) -> ChatResponse:
        return await self.llm.achat(messages)


class OpenAICaller(Caller, PerProcess):
    """Makes one request for a call, with the query's timeout, from a copy of the user's LLM.

    LlamaIndex's retries on top of the client's turn one 500 into 12 requests, which would go on
    long after the query had given up. A key that the server echoes is hidden in the client, before
    the LLM's own span records the error.
    """

    def __init__(self, llm: BaseLLM, secrets: list[str]) -> None:
        Caller.__init__(self, llm, secrets)
        PerProcess.__init__(self)

    def _reset(self) -> None:
        self._lock = threading.Lock()
        self._client: Any = None
        self._async_clients: LoopClients[Any] = LoopClients()

    def load(self) -> None:
        with self._lock:
            if self._client is None:
                client = _sync_client(self._copy()).with_options(max_retries=0)
                client.request = hiding(*self.secrets)(client.request)
                _ = client.chat.completions  # Imported on first use, which is slow.
                self._client = client

    def portable(self) -> BaseLLM:
        llm, bare = self._copy(), self._copy(_client=None, _aclient=None)
        # Clients cannot be pickled, and one rebuilt from the settings must reach the same server.
        moved = llm._client and llm._client.base_url != _sync_client(bare.model_copy()).base_url
        if moved or llm._http_client or llm._async_http_client:
            raise TypeError("cannot pickle or deep-copy an LLM that was given a client of its own")
        return cast(BaseLLM, bare)

    def chat(self, messages: list[ChatMessage]) -> ChatResponse:
        if self._client is None:
            self.load()
        llm = self._copy(_client=self._client)
        response: ChatResponse = llm.chat(messages, **_timeout(llm))
        return response

    async def achat(self, messages: list[ChatMessage]) -> ChatResponse:
        llm = self._copy(_aclient=await self._async_clients.get(self._connect))
        response: ChatResponse = await llm.achat(messages, **_timeout(llm))
        return response

    def _connect(self) -> AbstractAsyncContextManager[Any]:
        from openai import DefaultAsyncHttpxClient

        client = _async_client(self._copy())
        # An HTTP client of the user's own may hold a proxy or certificates: it stays, and open.
        stock = type(client._client).__name__ == "AsyncHttpxClientWrapper"
        fresh = DefaultAsyncHttpxClient() if stock else None
        client = client.with_options(max_retries=0, http_client=fresh)
        client.request = partial(self._hiding_secrets, client.request)
        return client if stock else nullcontext(client)

    async def _hiding_secrets(self, request: Any, /, *args: Any, **kwargs: Any) -> Any:
        with hiding(*self.secrets):
            return await request(*args, **kwargs)

    def _copy(self, **clients: object) -> Any:
        llm: Any = self.llm.model_copy(update={"max_retries": 0})
        llm.__pydantic_private__.update(clients)
        return llm


def _sync_client(llm: Any) -> Any:
    from openai import OpenAI

    if hasattr(llm, "_get_client"):
        return llm._get_client()
    return llm._client or OpenAI(**llm._get_credential_kwargs())


def _async_client(llm: Any) -> Any:
    from openai import AsyncOpenAI

    if hasattr(llm, "_get_aclient"):
        return llm._get_aclient()
    return llm._aclient or AsyncOpenAI(**llm._get_credential_kwargs(is_async=True))


def _timeout(llm: Any) -> dict[str, float]:
    seconds = judge_timeout.get()
    return {} if seconds is None else {"timeout": min(seconds, llm.timeout or seconds)}

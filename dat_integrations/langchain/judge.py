"""From a LangChain chat model to a judge."""

from functools import partial
from typing import Any

from langchain_core.language_models import BaseChatModel, BaseLanguageModel
from langchain_core.runnables import (
    Runnable,
    RunnableConfig,
    RunnableSequence,
    RunnableWithFallbacks,
    ensure_config,
)
from langchain_core.runnables.base import RunnableBindingBase
from langchain_core.runnables.configurable import DynamicRunnable
from pydantic import BaseModel

from dat_integrations.core.judge import Judge, judge_timeout
from dat_integrations.core.redaction import hiding, redact
from dat_integrations.core.threads import child_pool
from dat_integrations.judges.chat import ChatJudge, as_it_is
from dat_integrations.judges.rubric import RUBRIC
from dat_integrations.judges.settings import Settings
from dat_integrations.langchain.lineage import is_async, known_classes
from dat_integrations.langchain.tracing import NO_STREAM

_INCIDENTAL = {"cache", "metadata", "name", "run_name", "streaming", "tags", "verbose"}


def as_judge(model: Runnable[Any, Any] | Judge, *, prompt: str = RUBRIC) -> Judge:
    """Make a judge of a chat model. `DATRetriever` does so itself; call this to cache or reword it.

    Args:
        model: A chat model, or a `Runnable` over one, such as `model.with_fallbacks([other])`.
            What is already a judge comes back as it is.
        prompt: The rubric, with the placeholders `{query}`, `{passages}` and, if wanted, `{count}`.
    """
    if not isinstance(model, Runnable) or hasattr(type(model), "grade"):
        return as_it_is(model, prompt)
    if "BaseRetriever" in known_classes(type(model)):
        raise TypeError(
            f"the judge must be a chat model, and a {type(model).__name__} is a retriever"
        )
    return _ModelJudge(model, prompt)


class _ModelJudge(ChatJudge):
    """Holds no closure, so that it pickles if its model does."""

    def __init__(self, model: Runnable[Any, Any], prompt: str) -> None:
        settings = Settings(model, _INCIDENTAL)
        self._model, self._secrets = model, settings.secrets
        named = [_named(part) for part in settings.parts if isinstance(part, BaseLanguageModel)]
        self._name = " or ".join(named) or type(model).__name__
        self._unidentifiable = any(map(_hides_its_model, settings.parts))
        key = None if self._unidentifiable else settings.key
        achat = self._aask if is_async(model) else None
        super().__init__(self._ask, achat, prompt=prompt, key=key)

    def __repr__(self) -> str:
        return f"as_judge({self._name})"

    def _ask(self, prompt: str) -> object:
        with hiding(*self._secrets):
            return _fitted(self._model, self._secrets).invoke(prompt, _config())

    async def _aask(self, prompt: str) -> object:
        with hiding(*self._secrets):
            return await _fitted(self._model, self._secrets).ainvoke(prompt, _config())


def _config() -> RunnableConfig:
    config = ensure_config()
    config["tags"] = list(dict.fromkeys([*config["tags"], NO_STREAM]))
    return config


def _named(model: BaseLanguageModel[Any]) -> str:
    name = vars(model).get("model_name") or vars(model).get("model")
    return type(model).__name__ + (f", model={redact(name)!r}" if isinstance(name, str) else "")


def _hides_its_model(part: object) -> bool:
    """Whether a runnable keeps its model inside a function, or chooses one for each call."""
    is_opaque = isinstance(part, DynamicRunnable) or not isinstance(part, BaseModel)
    return is_opaque and isinstance(part, Runnable)


def _fitted(runnable: Any, secrets: list[str]) -> Runnable[Any, Any]:
    """Copy a runnable, with each chat model in it fitted for judging."""
    fit = partial(_fitted, secrets=secrets)
    if isinstance(runnable, BaseChatModel):
        # Callbacks are handed the error of these two methods as it is, echoed key and all.
        copy = runnable.model_copy()
        vars(copy)["_generate_with_cache"] = partial(_generate, runnable, secrets)
        vars(copy)["_agenerate_with_cache"] = partial(_agenerate, runnable, secrets)
        return copy
    if isinstance(runnable, RunnableBindingBase):
        return runnable.model_copy(update={"bound": fit(runnable.bound)})
    if isinstance(runnable, RunnableWithFallbacks):
        first, *rest = map(fit, runnable.runnables)
        return runnable.model_copy(update={"runnable": first, "fallbacks": rest})
    if isinstance(runnable, RunnableSequence):
        return RunnableSequence(*map(fit, runnable.steps), name=runnable.name)
    return _Configured(runnable) if isinstance(runnable, DynamicRunnable) else runnable


class _Configured(Runnable[Any, Any]):
    """A configurable model, which can be fitted only once a call's config is known."""

    def __init__(self, dynamic: DynamicRunnable[Any, Any]) -> None:
        self._dynamic = dynamic

    def invoke(self, input: Any, config: RunnableConfig | None = None, **kwargs: Any) -> Any:
        model, config = self._dynamic.prepare(config)
        return _fitted(model, Settings(model).secrets).invoke(input, config, **kwargs)

    async def ainvoke(self, input: Any, config: RunnableConfig | None = None, **kwargs: Any) -> Any:
        model, config = self._dynamic.prepare(config)
        return await _fitted(model, Settings(model).secrets).ainvoke(input, config, **kwargs)


def _generate(model: BaseChatModel, secrets: list[str], /, *args: Any, **kwargs: Any) -> Any:
    with hiding(*secrets):
        return model._generate_with_cache(*args, **_arguments(model, kwargs))


async def _agenerate(model: BaseChatModel, secrets: list[str], /, *args: Any, **kwargs: Any) -> Any:
    with hiding(*secrets):
        try:
            return await model._agenerate_with_cache(*args, **_arguments(model, kwargs))
        except Exception as error:
            if "Event loop is closed" not in f"{error} {error.__cause__}":
                raise
    # An async client keeps connections from an earlier `asyncio.run`; the sync one has none such.
    if run := kwargs.get("run_manager"):
        kwargs["run_manager"] = run.get_sync()
    return await child_pool.arun(partial(_generate, model, secrets, *args, **kwargs))


def _arguments(model: BaseChatModel, given: dict[str, Any]) -> dict[str, Any]:
    # Otherwise a model streams whenever anything upstream listens for tokens.
    arguments = {**given, "stream": False}
    limit = judge_timeout.get()
    # ChatOpenAI waits for ever by default. Other clients would send `timeout` to their server.
    if limit is not None and "BaseChatOpenAI" in known_classes(type(model)):
        own = given.get("timeout", getattr(model, "request_timeout", None))
        arguments["timeout"] = min(own, limit) if isinstance(own, int | float) else limit
    return arguments

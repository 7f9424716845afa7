"""Reads an LLM's settings: those that identify it in a cache, and those that are secret."""

import re
from collections.abc import Iterator, Mapping

from llama_index.core.base.llms.base import BaseLLM
from pydantic import BaseModel, SecretStr

_SECRET = re.compile(r"(key|token|secret|password|credentials?|authorization|headers)$", re.I)
_NO_BEARING_ON_GRADES = re.compile(r"timeout|retries|reuse_client|callback_manager|rate_limiter")


def cache_key(llm: BaseLLM) -> str:
    """Name the class, the model, its server and its settings, the same in every process."""
    settings = [(path, value) for path, value, secret in _settings(llm) if not secret]
    return ascii((_name(type(llm)), model_name(llm), sorted(settings, key=ascii)))


def model_name(llm: BaseLLM) -> str:
    # A CustomLLM names its model only in its metadata, which OpenAI's may fail to give.
    model = getattr(llm, "model", None)
    return model if isinstance(model, str) else llm.metadata.model_name


def secrets_of(llm: BaseLLM) -> list[str]:
    """Return every credential that a server might echo."""
    found = [value for _, value, secret in _settings(llm) if secret]
    found.append(getattr(getattr(llm, "_client", None), "api_key", None))
    # "Bearer abc" may come back as "abc".
    return [word for each in found if isinstance(each, str) for word in (each, *each.split()[-1:])]


def _settings(
    value: object, path: str = "", secret: bool = False
) -> Iterator[tuple[str, object, bool]]:
    """Yield each plain value inside a model, with where it is and whether it is secret."""
    if isinstance(value, SecretStr):
        yield path, value.get_secret_value(), True
    elif isinstance(value, BaseModel | Mapping | list | tuple):
        parts = vars(value) if isinstance(value, BaseModel) else value
        for name, part in parts.items() if isinstance(parts, Mapping) else enumerate(parts):
            if not _NO_BEARING_ON_GRADES.search(str(name)):
                hidden = secret or bool(_SECRET.search(str(name)))
                yield from _settings(part, f"{path}.{name}", hidden)
    else:
        yield path, _plain(value), secret


def _plain(value: object) -> object:
    if value is None or isinstance(value, str | int | float):
        return value
    # Not repr, which may hold an address or a key.
    return _name(value if hasattr(value, "__qualname__") else type(value))


def _name(named: object) -> str:
    return f"{named.__module__}.{getattr(named, '__qualname__', '')}"

"""A model's settings, split into what names it in a cache and what must never be shown."""

import json
import re
from collections.abc import Mapping
from enum import Enum
from pathlib import PurePath
from typing import Any

from langchain_core.language_models import BaseLanguageModel
from langchain_core.runnables import Runnable
from langchain_core.runnables.configurable import DynamicRunnable
from pydantic import BaseModel, SecretStr

from dat_integrations.core.redaction import redact

_SECRET_NAME = re.compile(
    r"(?:^|[_-])(?:key|apikey|token|secret|password|credentials?|auth|authorization)$", re.I
)
# They change how a call is made or observed, not what the model answers.
_INCIDENTAL = frozenset(
    {"cache", "callbacks", "max_retries", "metadata", "name", "rate_limiter", "request_timeout"}
    | {"run_name", "streaming", "tags", "timeout", "verbose"}
)
_DEEPEST = 24


class Settings:
    """Read from the fields of a model and of the runnables around it."""

    def __init__(self, model: Runnable[Any, Any]) -> None:
        self.secrets: list[str] = []
        self.models: list[str] = []
        """The language models within, as a report may name them."""
        self._knowable = True
        described = json.dumps(self._read(model, 0), sort_keys=True)
        self.key = described if self._knowable else None
        """`None` if the model is hidden in a function or chosen for each call."""

    def _read(self, value: Any, depth: int) -> Any:
        kind = f"{type(value).__module__}.{type(value).__qualname__}"
        if depth > _DEEPEST:
            return kind
        if isinstance(value, SecretStr):
            return self._hide(value)
        if isinstance(value, Runnable):
            opaque = not isinstance(value, BaseModel) or isinstance(value, DynamicRunnable)
            self._knowable &= not opaque
        if isinstance(value, BaseLanguageModel):
            name = vars(value).get("model_name") or vars(value).get("model")
            named = f", model={redact(name)!r}" if isinstance(name, str) else ""
            self.models.append(type(value).__name__ + named)
        if isinstance(value, BaseModel):
            fields = {name: vars(value).get(name) for name in type(value).model_fields}
            return [kind, self._read(fields, depth + 1)]
        if isinstance(value, Mapping):
            return {
                str(name): self._field(str(name), item, depth + 1)
                for name, item in value.items()
                if item is not None and name not in _INCIDENTAL
            }
        if isinstance(value, list | tuple):
            return [self._read(item, depth + 1) for item in value]
        if isinstance(value, str | PurePath | Enum):
            return redact(str(value)) if "://" in str(value) else str(value)
        if value is None or isinstance(value, int | float):
            return value
        # A client: it may have found its key and its address in the environment.
        self._hide(getattr(value, "api_key", None))
        return [kind, redact(str(getattr(value, "base_url", "")))]

    def _field(self, name: str, value: Any, depth: int) -> Any:
        return self._hide(value) if _SECRET_NAME.search(name) else self._read(value, depth)

    def _hide(self, secret: object) -> None:
        if isinstance(secret, SecretStr):
            secret = secret.get_secret_value()
        if isinstance(secret, str):
            self.secrets.append(secret.removeprefix("Bearer "))

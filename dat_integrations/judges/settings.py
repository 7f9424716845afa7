"""A model's settings, split into what names it in a cache and what must never be shown."""

import hashlib
import json
import re
from collections.abc import Collection, Mapping
from collections.abc import Set as AbstractSet
from contextlib import suppress
from enum import Enum
from functools import partial
from pathlib import PurePath
from types import CodeType, FunctionType, MethodType, ModuleType
from typing import Any

from dat_integrations.core.redaction import redact

_SECRET = re.compile(r"(key|token|secret|password|credentials?|auth|authorization|cookie)$", re.I)
# They change how a call is made or observed, not what the model answers.
_INCIDENTAL = re.compile(r"timeout|retries|reuse_client|callbacks|callback_manager|rate_limiter")
_DEEPEST = 24


class Settings:
    """Reads the fields of pydantic models, as both frameworks' models are, and plain data.

    Args:
        model: What to read.
        ignored: More names of fields that have no bearing on a grade.
        reach: How many other objects and functions deep to look. Past that, a name stands for one.
    """

    def __init__(self, model: object, ignored: Collection[str] = (), reach: int = 0) -> None:
        self.secrets: list[str] = []
        self.parts: list[object] = []
        """Every object that was met, but for plain values."""
        self._ignored = ignored
        self._places: dict[int, int] = {}
        described = json.dumps(self._read(model, 0, reach, False), sort_keys=True)
        self.key = hashlib.sha256(described.encode()).hexdigest()
        """The same in every process, and after a secret has changed."""

    def _read(self, value: Any, depth: int, reach: int, secret: bool) -> Any:
        kind = type(value)
        if hasattr(kind, "get_secret_value"):
            value, secret = value.get_secret_value(), True
        if isinstance(value, str | bytes | PurePath | Enum):
            text = ascii(value) if isinstance(value, bytes) else str(value)
            return self._hide(text) if secret else redact(text) if "://" in text else text
        if value is None or isinstance(value, int | float):
            return value
        if depth > _DEEPEST:
            return _name(kind)
        if id(value) in self._places:
            return ["as before", self._places[id(value)]]
        if not isinstance(value, tuple):
            self._places[id(value)] = len(self.parts)
            self.parts.append(value)
        read = partial(self._read, depth=depth + 1, reach=reach, secret=secret)
        if hasattr(kind, "model_fields"):
            fields = {name: vars(value).get(name) for name in kind.model_fields}
            return [_name(kind), read(fields, reach=0)]
        if isinstance(value, Mapping):
            return self._fields(value, depth + 1, reach, secret)
        if isinstance(value, list | tuple):
            return list(map(read, value))
        if isinstance(value, AbstractSet):
            return sorted(map(read, value), key=ascii)
        if isinstance(value, MethodType):
            return [value.__name__, read(value.__self__)]
        if isinstance(value, CodeType):
            return [value.co_code.hex(), value.co_names, read(value.co_consts)]
        if reach and not isinstance(value, type | ModuleType):
            return [_name(value), read(_inside(value), reach=reach - 1)]
        # A client may have found its key and its address in the environment.
        self._hide(getattr(value, "api_key", None))
        return [_name(value), redact(str(getattr(value, "base_url", "")))]

    def _fields(self, fields: Mapping[Any, Any], depth: int, reach: int, secret: bool) -> Any:
        described = {}
        for given, value in list(fields.items()):
            name = str(given)
            if name.endswith("headers") and isinstance(value, Mapping):
                for header in value.values():  # Any of them may be a credential.
                    self._hide(header)
            if name not in self._ignored and not _INCIDENTAL.search(name):
                item = self._read(value, depth, reach, secret or bool(_SECRET.search(name)))
                if item is not None and item != {}:
                    described[name] = item
        return described

    def _hide(self, secret: object) -> None:
        if isinstance(secret, str):
            # "Bearer abc" may come back as "abc".
            self.secrets += dict.fromkeys([secret, *secret.split()[-1:]])


def _inside(value: Any) -> list[object]:
    """What decides the behaviour of a function or of a plain object."""
    if isinstance(value, partial):
        return [value.func, value.args, value.keywords]
    if isinstance(value, FunctionType):
        code = value.__code__
        used = {name: value.__globals__.get(name) for name in code.co_names}
        for name, cell in zip(code.co_freevars, value.__closure__ or (), strict=True):
            with suppress(ValueError):  # The variable has yet to be assigned.
                used[name] = cell.cell_contents
        return [code, used, value.__defaults__, value.__kwdefaults__]
    slots = {name: getattr(value, name, None) for name in getattr(value, "__slots__", ())}
    return [getattr(value, "__dict__", None), slots, getattr(type(value), "grade", None)]


def _name(value: Any) -> str:
    # Not repr, which may hold an address or a key.
    named = value if isinstance(value, type | FunctionType) else type(value)
    return f"{named.__module__}.{named.__qualname__}"

"""Cache entries in Redis, shared between workers and machines."""

import inspect
from collections.abc import Mapping, Sequence
from typing import Any
from urllib.parse import urlsplit

from dat_integrations.core.extras import requires_extra

PREFIX = "dat:grades:1:"
LIFETIME = 30 * 24 * 3600
_SOCKET_TIMEOUT = 0.5


class RedisStore:
    """A server named by a URL, or reached through the user's own client."""

    name = "Redis"

    def __init__(self, target: Any) -> None:
        self._target = target
        is_url = isinstance(target, str)
        self._client = _connect(target) if is_url else _checked(target)
        self.secret = urlsplit(target).password if is_url else None

    def __reduce__(self) -> tuple[Any, ...]:
        return RedisStore, (self._target,)

    def get(self, keys: Sequence[str]) -> list[object]:
        # A pipeline, since a cluster refuses MGET across its shards.
        pipeline = self._client.pipeline(transaction=False)
        for key in keys:
            pipeline.get(PREFIX + key)
        # A key of the wrong type then gives an error as its value, and is a damaged entry.
        return list(pipeline.execute(raise_on_error=False))

    def put(self, entries: Mapping[str, str]) -> None:
        pipeline = self._client.pipeline(transaction=False)
        for key, entry in entries.items():
            pipeline.set(PREFIX + key, entry, ex=LIFETIME)
        pipeline.execute()


def _connect(url: str) -> Any:
    if not url.startswith(("redis://", "rediss://", "unix://")):
        raise ValueError(
            "a store's URL must start with redis://, rediss:// or unix://; for SQLite pass a path"
        )
    with requires_extra("redis"):
        import redis
        from redis.backoff import NoBackoff
        from redis.retry import Retry
    try:
        return redis.Redis.from_url(
            url,
            socket_timeout=_SOCKET_TIMEOUT,
            socket_connect_timeout=_SOCKET_TIMEOUT,
            # One more try, for a connection that the server closed while it was idle.
            retry=Retry(NoBackoff(), 1, supported_errors=(redis.ConnectionError,)),
        )
    except ValueError:
        # The parser's own message can quote the password, mistaken for a port.
        raise ValueError(
            "the Redis URL is not valid; write redis://user:password@host:6379/0, with any "
            "'/', '#' or '?' in the password percent-encoded"
        ) from None


def _checked(client: Any) -> Any:
    if not callable(getattr(client, "pipeline", None)):
        raise TypeError(
            "store must be None, the path of a file, a redis:// URL or a Redis client, not a "
            f"{type(client).__name__}"
        )
    if inspect.iscoroutinefunction(getattr(client, "execute_command", None)):
        raise TypeError("store must be a sync Redis client, which serves async queries too")
    return client

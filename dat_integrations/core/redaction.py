"""Keeps keys out of logs and errors. Servers do echo them, in a 401 for instance."""

import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager

from dat_integrations.core.display import one_line
from dat_integrations.core.judge import JudgeError, usage_of

_KEY_SHAPED = re.compile(
    r"""\b(?:sk[-_]|gsk_|xai-)[\w*.-]{8,}
      | \bhf_[a-z\d]{20,}
      | \bAIza[\w-]{20,}
      | (?<=Bearer\s)[\w.~+/=*-]{8,}
      | (?<=://)[^\s/@:]{0,200}:[^\s/]{1,500}(?=@)
      | (?:(?<=[?&_-]key=)|(?<=apikey=)|(?<=token=)|(?<=password=))[^\s&'"]+""",
    re.VERBOSE | re.IGNORECASE,
)
# A shorter "key" is a placeholder such as "none", and hiding it would garble the message.
_SHORTEST_SECRET = 6


def redact(text: str, secrets: Iterable[str | None] = ()) -> str:
    """Hide the given secrets, and anything else that is shaped like a key."""
    # Longest first, since one secret may be part of another.
    for secret in sorted(filter(None, secrets), key=len, reverse=True):
        # A key read from a file ends in a line break, which an error shows escaped or not at all.
        if len(secret := secret.strip()) >= _SHORTEST_SECRET:
            text = text.replace(secret, "[redacted]").replace(repr(secret)[1:-1], "[redacted]")
    return _KEY_SHAPED.sub("[redacted]", text)


def describe(error: BaseException, secrets: Iterable[str | None] = ()) -> str:
    """Name an error and its cause in one line that is safe to log."""
    message = one_line(redact(_text(error), secrets), 300)
    return f"{type(error).__name__}: {message}" if message else type(error).__name__


@contextmanager
def hiding(*secrets: str | None) -> Iterator[None]:
    """Replace an error whose traceback would show a key by a `JudgeError` that shows none."""
    try:
        yield
    except Exception as error:
        if all(redact(text, secrets) == text for text in map(_text, _chain(error))):
            raise
        raise JudgeError(describe(error, secrets), usage_of(error)) from None


def _chain(error: BaseException) -> list[BaseException]:
    """The error and those that a traceback prints with it."""
    chain = [error]
    for link in chain:
        earlier = link.__cause__ or (None if link.__suppress_context__ else link.__context__)
        members = link.exceptions if isinstance(link, BaseExceptionGroup) else ()
        chain += [other for other in (earlier, *members) if other and other not in chain]
    return chain


def _text(error: BaseException) -> str:
    try:
        return str(error)
    except Exception:  # A broken __str__ must not turn a fallback into a crash.
        return ""

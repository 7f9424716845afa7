"""Keeps keys out of logs and errors. Servers do echo them, in a 401 for instance."""

import re
from collections.abc import Iterable

from dat_integrations.core.display import one_line

_KEY_SHAPED = re.compile(
    r"""\b(?:sk|pk|rk|hf|gsk|xai)[-_][\w*.-]{8,}
      | \bAIza[\w-]{20,}
      | (?<=Bearer\s)[\w.~+/=*-]{8,}
      | (?<=://)[^\s/@]{0,200}:[^\s/]{1,500}(?=@)
      | (?:(?<=[?&_-]key=)|(?<=apikey=)|(?<=token=)|(?<=password=))[^\s&'"]+""",
    re.VERBOSE | re.IGNORECASE,
)
# A shorter "key" is a placeholder such as "none", and hiding it would garble the message.
_SHORTEST_SECRET = 6


def redact(text: str, secrets: Iterable[str] = ()) -> str:
    """Hide the given secrets, and anything else that is shaped like a key."""
    for secret in secrets:
        if len(secret) >= _SHORTEST_SECRET:
            text = text.replace(secret, "[redacted]")
    return _KEY_SHAPED.sub("[redacted]", text)


def describe(error: BaseException, secrets: Iterable[str] = ()) -> str:
    """Name an error and its cause in one line that is safe to log."""
    message = one_line(redact(str(error), secrets), 300)
    return f"{type(error).__name__}: {message}" if message else type(error).__name__

"""A missing optional dependency, reported with the command that installs it."""

from collections.abc import Iterator
from contextlib import contextmanager


@contextmanager
def requires_extra(extra: str) -> Iterator[None]:
    """Wrap the imports that an extra provides."""
    try:
        yield
    except ModuleNotFoundError as error:
        raise ImportError(
            f"This needs the {extra!r} extra ({error}). Install it with: "
            f'pip install "dat-integrations[{extra}]", or in a clone: pip install ".[{extra}]"',
            name=error.name,
        ) from error

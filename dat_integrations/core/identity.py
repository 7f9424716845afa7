"""What makes two children's documents the same document, for both adapters."""

import math
from collections.abc import Callable, Mapping, Sequence
from typing import Any, Generic, TypeVar

from dat_integrations.core.log import QuietLog

D = TypeVar("D")


class Identity(Generic[D]):
    """A document is its exact text, unless `id_key` (a metadata key or a function) says otherwise.

    The text itself is the id: hashing every hit would cost more than the rest of a query.
    """

    def __init__(
        self,
        id_key: str | Callable[[D], object] | None,
        *,
        metadata: Callable[[D], Mapping[str, Any]],
        own_id: Callable[[D], str | None],
    ) -> None:
        if not (id_key is None or isinstance(id_key, str) or callable(id_key)):
            raise TypeError(f"id_key must be a metadata key or a function, not {id_key!r}")
        self._id_key = id_key
        self._metadata = metadata
        self._own_id = own_id
        self._once = QuietLog(math.inf)

    def ids(self, documents: Sequence[D], texts: Sequence[str]) -> Sequence[str]:
        """Return one hit id for each document."""
        if self._id_key is None and all(texts):
            return texts
        return [self._id(document, text) for document, text in zip(documents, texts, strict=True)]

    def _id(self, document: D, text: str) -> str:
        key = self._id_key
        if key is not None:
            value = self._metadata(document).get(key) if isinstance(key, str) else key(document)
            if value is not None:
                # One store gives back 7 where another gives "7".
                return str(value)
            self._once.warn(
                "missing", f"A document has no id under id_key={key!r}; its text identifies it."
            )
        return text or self._own_id(document) or f"unnamed-{id(document):x}"

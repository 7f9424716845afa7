"""Embeds text with a sentence-transformers model, never the same text twice."""

import threading
from collections.abc import Callable, Sequence
from typing import Any, Literal, cast

import numpy as np
from numpy.typing import NDArray

from dat_integrations.core.errors import InputError
from dat_integrations.core.extras import requires_extra
from dat_integrations.core.redaction import describe
from dat_integrations.embedded.embedding_cache import EmbeddingCache
from dat_integrations.embedded.files import cache_folder
from dat_integrations.embedded.progress_bar import progress_bar
from dat_integrations.judges.local_model import encodable, fingerprint

Role = Literal["query", "passage"]

_BATCH = 128
_STORED_AS = np.dtype("<f4")


class Embedder:
    """Loads its model only when a text is not in the cache."""

    def __init__(self, model: str) -> None:
        self._name = model
        self._cache = EmbeddingCache(cache_folder(), fingerprint(model))
        self._model: Any = None
        self._lock = threading.Lock()

    def embed(self, texts: Sequence[str], role: Role) -> NDArray[np.float32]:
        """Return one row for each text. Some models embed a query and a passage differently."""
        vectors = self._cache.find(role, set(texts))
        # Texts of like length share a batch, so that little of it is padding.
        missing = sorted(dict.fromkeys(text for text in texts if text not in vectors), key=len)
        if missing:
            with self._lock:
                vectors |= self._computed(missing, role)
        joined = b"".join(vectors[text] for text in texts)
        return np.frombuffer(joined, _STORED_AS).reshape(len(texts), -1 if texts else 0)

    def _computed(self, texts: list[str], role: Role) -> dict[str, bytes]:
        encode = self._encoder(role)
        vectors: dict[str, bytes] = {}
        with progress_bar("Embedding", role, len(texts)) as progress:
            for start in range(0, len(texts), _BATCH):
                batch = texts[start : start + _BATCH]
                rows = encode(list(map(encodable, batch)), batch_size=16, show_progress_bar=False)
                fresh = dict(zip(batch, map(bytes, rows.astype(_STORED_AS)), strict=True))
                self._cache.keep(role, fresh)
                vectors |= fresh
                progress.update(len(batch))
        return vectors

    def _encoder(self, role: Role) -> Callable[..., Any]:
        if self._model is None:
            with requires_extra("local"):
                from sentence_transformers import SentenceTransformer
            try:
                self._model = SentenceTransformer(self._name)
            except (OSError, ValueError) as error:
                cause = f"cannot be loaded as an embedding model: {describe(error)}"
                raise InputError(cause, self._name) from None
        encode = self._model.encode_query if role == "query" else self._model.encode_document
        return cast(Callable[..., Any], encode)

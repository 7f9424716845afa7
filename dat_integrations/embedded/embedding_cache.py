"""Embeddings on disk, by model and text. A cache that cannot be used only costs time."""

import hashlib
import sqlite3
from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from dat_integrations.core.log import QuietLog

FORMAT_VERSION = 1
"""Part of the file's name. A row is a SHA-256 key and a vector of little-endian 32-bit floats."""


class EmbeddingCache:
    """One SQLite file that all models and processes share."""

    def __init__(self, folder: Path, model: str) -> None:
        self._path = folder / f"embeddings-v{FORMAT_VERSION}.sqlite"
        self._model = model
        self._log = QuietLog(float("inf"))

    def find(self, role: str, texts: Iterable[str]) -> dict[str, bytes]:
        """Return the vectors of those texts that are stored."""
        found: dict[str, bytes] = {}
        with self._tolerated(), closing(self._connect()) as database:
            for text in texts:
                key = self._key(role, text)
                rows = database.execute("SELECT vector FROM embeddings WHERE key = ?", [key])
                found.update((text, vector) for (vector,) in rows)
        return found

    def keep(self, role: str, vectors: dict[str, bytes]) -> None:
        """Store vectors now, so that an interrupted run keeps what it had done."""
        rows = [(self._key(role, text), vector) for text, vector in vectors.items()]
        with self._tolerated(), closing(self._connect()) as database, database:
            database.executemany("INSERT OR REPLACE INTO embeddings VALUES (?, ?)", rows)

    def _connect(self) -> sqlite3.Connection:
        self._path.parent.mkdir(parents=True, exist_ok=True)
        database = sqlite3.connect(self._path)
        database.execute(
            "CREATE TABLE IF NOT EXISTS embeddings (key BLOB PRIMARY KEY, vector BLOB)"
        )
        return database

    @contextmanager
    def _tolerated(self) -> Iterator[None]:
        try:
            yield
        except (sqlite3.Error, OSError) as error:
            self._log.warn("unusable", f"Embedding without the cache {self._path}: {error}")

    def _key(self, role: str, text: str) -> bytes:
        identity = f"{self._model}\0{role}\0{text}"
        return hashlib.sha256(identity.encode(errors="surrogatepass")).digest()

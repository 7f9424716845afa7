"""The models that run on this machine, and what identifies one in a cache."""

import hashlib
from pathlib import Path

ENGLISH_JUDGE = "cross-encoder/ms-marco-MiniLM-L6-v2"
ENGLISH_EMBEDDER = "sentence-transformers/all-MiniLM-L6-v2"
MULTILINGUAL_JUDGE = "cross-encoder/mmarco-mMiniLMv2-L12-H384-v1"
MULTILINGUAL_EMBEDDER = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"


def fingerprint(model: str) -> str:
    """A hub name stands for itself. A folder that is trained anew must count as another model."""
    folder = Path(model)
    if not folder.is_dir():
        return model
    files = sorted(path for path in folder.resolve().rglob("*") if path.is_file())
    state = [(str(path), path.stat().st_size, path.stat().st_mtime_ns) for path in files]
    return f"{folder.resolve().name}@{hashlib.sha256(ascii(state).encode()).hexdigest()[:16]}"


def encodable(text: str) -> str:
    """Replace lone surrogates, which tokenizers refuse."""
    return text.encode(errors="replace").decode()

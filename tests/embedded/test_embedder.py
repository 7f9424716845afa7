import hashlib
import sqlite3
import struct
from contextlib import closing

import pytest

from dat_integrations.embedded.embedder import Embedder
from dat_integrations.judges.local_model import ENGLISH_EMBEDDER, fingerprint

TEXTS = ["A kitten sleeps.", "Tax law changed again \ud800.", "A kitten sleeps.", "A cat naps."]


@pytest.fixture(autouse=True)
def cache(tmp_path, monkeypatch):
    monkeypatch.setenv("DAT_CACHE_DIR", str(tmp_path))
    return tmp_path / "embeddings-v1.sqlite"


def test_a_second_run_needs_no_model():
    first = Embedder(ENGLISH_EMBEDDER).embed(TEXTS, "passage")
    assert first[0] @ first[3] > 0.5 > first[0] @ first[1]
    again = Embedder(ENGLISH_EMBEDDER)
    assert (again.embed(TEXTS[::-1], "passage") == first[::-1]).all()
    assert again._model is None


def test_format_1_opens_and_keeps_models_apart(cache):
    with closing(sqlite3.connect(cache)) as database, database:
        database.execute("CREATE TABLE embeddings (key BLOB PRIMARY KEY, vector BLOB)")
        row = hashlib.sha256(b"some/model\0passage\0tea").digest(), struct.pack("<2f", 1.5, -2)
        database.execute("INSERT INTO embeddings VALUES (?, ?)", row)
    assert Embedder("some/model").embed(["tea"], "passage").tolist() == [[1.5, -2]]
    assert Embedder(ENGLISH_EMBEDDER).embed(["tea"], "passage").shape == (1, 384)


def test_a_damaged_cache_only_costs_time(cache, caplog):
    cache.write_bytes(b"not a database" * 100)
    assert Embedder(ENGLISH_EMBEDDER).embed(TEXTS, "query").shape == (4, 384)
    assert caplog.text.count("without the cache") == 1


def test_a_folder_that_is_trained_anew_is_another_model(tmp_path):
    weights = tmp_path / "model.safetensors"
    weights.write_text("one")
    before = fingerprint(str(tmp_path))
    assert fingerprint(str(tmp_path)) == before
    weights.write_text("other")
    assert fingerprint(str(tmp_path)) != before

import logging
import socket
import webbrowser
from pydoc_data import topics

import pytest
from llama_index.core import Settings
from llama_index.core.instrumentation import get_dispatcher

from dat_integrations.judges import CrossEncoderJudge, local_model
from tests.docs import your_own
from tests.loopback import LoopbackServer, passages_in


@pytest.fixture(scope="session")
def loaded_models():
    from sentence_transformers import SentenceTransformer

    return {
        local_model.ENGLISH_EMBEDDER: SentenceTransformer(local_model.ENGLISH_EMBEDDER),
        local_model.ENGLISH_JUDGE: CrossEncoderJudge()._loaded(),
    }


@pytest.fixture
def models(loaded_models, monkeypatch):
    """The real default models, loaded once for all examples."""
    monkeypatch.setattr("sentence_transformers.SentenceTransformer", loaded_models.__getitem__)
    monkeypatch.setattr(CrossEncoderJudge, "_loaded", lambda judge: loaded_models[judge._name])
    return loaded_models


def _reply(prompt):
    grades = [str((2, 5, 0)[n % 3]) for n, _ in enumerate(passages_in(prompt))]
    return " ".join(grades) or "The disk is full."


@pytest.fixture
def server(models, monkeypatch):
    """A chat server, and the only address that an example can reach."""
    connect, resolve, refused = socket.socket.connect, socket.getaddrinfo, []

    def allow(address):
        if f"http://{address[0]}:{address[1]}/v1" != running.url:
            refused.append(address)
            raise OSError(f"an example may not reach {address}")

    def guarded_connect(self, address):
        allow(address)
        return connect(self, address)

    def guarded_resolve(host, port, *args, **kwargs):
        allow((host.decode() if isinstance(host, bytes) else host, port))
        return resolve(host, port, *args, **kwargs)

    with LoopbackServer(_reply) as running:
        for variable in ("OPENAI_BASE_URL", "OPENAI_API_BASE"):
            monkeypatch.setenv(variable, running.url)
        monkeypatch.setenv("OPENAI_API_KEY", "sk-example")
        monkeypatch.setattr(socket.socket, "connect", guarded_connect)
        monkeypatch.setattr(socket, "getaddrinfo", guarded_resolve)
        yield running
    assert not refused


@pytest.fixture
def namespace(models, server, tmp_path, monkeypatch):
    """A reader's folder and objects. What examples set globally is undone afterwards."""
    your_own.write_files(tmp_path)
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("DAT_CACHE_DIR", str(tmp_path / "cache"))
    monkeypatch.setattr(webbrowser, "open", lambda url: True)
    # The demo would embed all of them.
    monkeypatch.setattr(topics, "topics", {n: topics.topics[n] for n in ("break", "for", "while")})
    dispatcher, logger = get_dispatcher(), logging.getLogger("dat_integrations")
    monkeypatch.setattr(dispatcher, "event_handlers", list(dispatcher.event_handlers))
    monkeypatch.setattr(logger, "handlers", list(logger.handlers))
    settings, level = dict(vars(Settings)), logger.level
    yield {"__name__": "__main__", **your_own.names(models[local_model.ENGLISH_EMBEDDER])}
    vars(Settings).update(settings)
    logger.setLevel(level)

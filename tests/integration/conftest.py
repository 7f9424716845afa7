"""The client packages are imported inside fixtures, so the default run needs none of them."""

import pytest

from tests.conformance.conftest import driver, explain, mode, run, runner  # noqa: F401
from tests.integration import servers


@pytest.fixture(scope="package")
def opensearch_url():
    with servers.opensearch() as url:
        yield url


@pytest.fixture(scope="package")
def postgres_port():
    with servers.postgres() as port:
        yield port


@pytest.fixture(scope="module")
def model_url():
    with servers.model_server() as url:
        yield url

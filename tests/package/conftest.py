import sys

import pytest

from tests.needs import ROOT
from tests.package.environments import UV, Environment, output_of


@pytest.fixture(scope="package")
def dist(tmp_path_factory):
    """An sdist, and a wheel that was built from it."""
    folder = tmp_path_factory.mktemp("dist")
    output_of(*UV, "build", "--python", sys.executable, "--out-dir", folder, ROOT)
    return folder


@pytest.fixture(scope="package")
def wheel(dist):
    return next(dist.glob("*.whl"))


@pytest.fixture
def environment(tmp_path):
    return Environment(tmp_path)

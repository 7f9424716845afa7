"""The suites of the core, the judges and both adapters, on other Pythons and older dependencies."""

import shutil

import pytest

from tests.needs import ROOT, program
from tests.package.environments import Environment, lower_bounds

pytestmark = pytest.mark.integration

# requirements-dev.txt's other lines are tools that these suites do not use.
TEST_PACKAGES = ("faiss", "hypothesis", "lang", "llama", "psutil", "pytest", "pytrec")
SUITES = ["tests/core", "tests/langchain", "tests/llama_index", "tests/conformance/test_hits.py"]
# What else rests on a dependency with a lower bound. The local models have a test of their own.
OTHER_SUITES = [
    "tests/conformance/test_stores.py",
    "tests/conformance/test_judge_faults.py",
    "tests/judges/test_openai.py",
    "tests/judges/test_redis_store.py",
    "tests/embedded/test_corpus.py",
    "tests/embedded/test_indexes.py",
    "tests/tuning/test_api.py",
    "tests/tuning/labelled/test_report.py",
    "tests/tuning/measures/test_sweep.py",
]


def check_suites_pass(folder, wheel, python, suites, pins=()):
    environment = Environment(folder, program(f"python{python}"))
    wanted = (ROOT / "requirements-dev.txt").read_text().splitlines()
    environment.install(
        f"{wheel}[community,llama-index,openai,redis]",
        "scikit-learn",
        *(line for line in wanted if line.startswith(TEST_PACKAGES)),
        "--constraint",
        environment.write("pins.txt", "\n".join(pins)),
    )
    # The tests alone, so that they import the installed package.
    shutil.copytree(ROOT / "tests", folder / "tests", ignore=shutil.ignore_patterns("__pycache__"))
    shutil.copy(ROOT / "pyproject.toml", folder)
    assert " passed" in environment.run("python", "-m", "pytest", "-q", "--tb=short", *suites)


def test_the_lower_bounds_pass_on_the_oldest_python(tmp_path, wheel):
    # Later releases of these need a newer langchain-core or langgraph than they declare.
    pins = [*lower_bounds(), "langgraph-checkpoint<4", "langgraph-prebuilt<1.0.3"]
    check_suites_pass(tmp_path, wheel, "3.11", SUITES + OTHER_SUITES, pins)


@pytest.mark.parametrize("python", ["3.12", "3.13"])
def test_the_latest_dependencies_pass_on_newer_pythons(tmp_path, wheel, python):
    check_suites_pass(tmp_path, wheel, python, SUITES)

"""The package as its users get it."""

import json
import shutil
import sys
import zipfile
from pathlib import Path

import pytest

from tests.needs import ROOT
from tests.package.environments import lower_bounds, output_of

pytestmark = pytest.mark.integration

HERE = Path(__file__).parent
# Each child alone puts the relevant row second; the even blend puts it first.
SCORES = "query,bm25,dense,relevant\nq,10,0,0\nq,8,0.8,1\nq,0,1,0\n"
NOTES = {
    "notes/cats.md": "Cats purr when they are happy and content.",
    "notes/errors.md": "ERR-4021 means that the upload quota is used up.",
    "notes/engines.md": "A sound from the engine means that a belt is loose.",
}


def check_it_tunes(environment):
    environment.write("scores.csv", SCORES)
    report = json.loads(environment.run("dat", "tune", "scores.csv", "--json"))
    curve = {point["alpha"]: point["value"] for point in report["curve"]}
    assert (curve[0], curve[0.5], curve[1]) == (0.5, 1, 0.5)
    environment.run("dat", "tune", "scores.csv", "--html", "page.html")
    page = (environment.folder / "page.html").read_text(encoding="utf-8")
    assert "<style>" in page
    assert "new Worker(" in page


def check_it_retrieves(environment, framework):
    """Return the top-level modules that a user's program loaded."""
    program = shutil.copy(HERE / f"uses_{framework}.py", environment.folder)
    first, modules = environment.run("python", program).splitlines()
    assert first == "ERR-4021 means that the quota is used up."
    return {name.partition(".")[0] for name in modules.split()}


def test_the_wheel_holds_every_file_of_the_package_and_nothing_else(wheel):
    tracked = output_of(
        "git", "ls-files", "-co", "--exclude-standard", "dat_integrations", cwd=ROOT
    )
    with zipfile.ZipFile(wheel) as archive:
        shipped = {name for name in archive.namelist() if ".dist-info/" not in name}
    assert shipped == set(tracked.splitlines())
    assert {"dat_integrations/py.typed", "dat_integrations/tuning/page/index.html"} <= shipped


@pytest.mark.parametrize("source", ["sdist", "git"])
def test_a_source_install_tunes_and_retrieves(environment, dist, source):
    url = f"git+{ROOT.as_uri()}" if source == "git" else next(dist.glob("*.tar.gz")).as_uri()
    environment.install(f"dat-integrations[langchain] @ {url}")
    check_it_tunes(environment)
    check_it_retrieves(environment, "langchain")


def test_the_plain_install_tunes_and_names_each_missing_extra(environment, wheel):
    environment.install(wheel)
    heavy = {"torch", "scipy", "openai", "redis", "langchain-core", "llama-index-core"}
    assert heavy.isdisjoint(environment.installed())
    check_it_tunes(environment)
    judges = "from dat_integrations.judges import *; "
    attempts = {
        "langchain": "import dat_integrations.langchain",
        "llama-index": "import dat_integrations.llama_index",
        "openai": judges + "OpenAIJudge('model', api_key='unused')",
        "local": judges + "CrossEncoderJudge()",
        "redis": judges + "CachedJudge(ChatJudge(str, key='key'), 'redis://127.0.0.1')",
    }
    for extra, code in attempts.items():
        last_line = environment.run("python", "-c", code, status=1).splitlines()[-1]
        assert last_line.startswith("ImportError")
        assert f'pip install ".[{extra}]"' in last_line
    message = environment.run("dat", "demo", status=2)
    assert 'pip install ".[local]"' in message
    assert "Traceback" not in message


@pytest.mark.parametrize(
    ("extra", "own", "other"),
    [("langchain", "langchain_core", "llama"), ("llama-index", "llama_index", "langchain")],
)
def test_one_framework_brings_nothing_of_the_other(environment, wheel, extra, own, other):
    installed = environment.install(f"{wheel}[{extra}]").installed()
    loaded = check_it_retrieves(environment, extra.replace("-", "_"))
    assert own in loaded
    assert [name for name in installed | loaded if other in name or name == "torch"] == []


def test_the_local_extra_at_its_lower_bound_searches_with_real_models(environment, wheel):
    bound = [pin for pin in lower_bounds() if pin.startswith("sentence-transformers")]
    # pip, as in ./run: it takes PyTorch from wherever the machine's settings say.
    pip = [sys.executable, "-m", "pip", "--python", environment.python, "install", "--no-compile"]
    output_of(*pip, "--constraint", ROOT / "constraints.txt", f"{wheel}[local]", *bound)
    for name, text in NOTES.items():
        environment.write(name, text)
    query = "what sound means that a kitten is happy?"
    decision = json.loads(environment.run("dat", "search", query, "--corpus", "notes", "--json"))
    assert (decision["reason"], decision["alpha"]) == ("judged", 1)
    assert decision["hits"][0]["text"] == NOTES["notes/cats.md"]


def test_users_programs_pass_strict_type_checking(environment, wheel):
    environment.install(f"{wheel}[langchain,llama-index,redis]", "langchain-openai", "mypy")
    programs = [*HERE.glob("uses_*.py"), *HERE.glob("typed_*.py")]
    copies = [shutil.copy(program, environment.folder) for program in programs]
    assert "no issues found in 5 source files" in environment.run("mypy", "--strict", *copies)

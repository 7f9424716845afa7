"""Every example in the manual runs, in the order of its page."""

import ast
import asyncio
import inspect
import json
import re
import tomllib

import pytest

from dat_integrations.cli import main
from dat_integrations.cli.main import _parser
from tests.docs.pages import PAGES, commands, fences, name
from tests.needs import ROOT

NOT_CODE = {"text", "csv", "json"}

every_page = pytest.mark.parametrize("page", PAGES, ids=name)


@every_page
def test_the_examples_run(page, namespace, server, capsys, caplog):
    for language, lines_above, code in fences(page.read_text()):
        # Any compatible server that an example names is played by ours.
        code = re.sub(r"https?://[\w.:-]+/v1\b", server.url, code)
        if language == "python":
            run_python("\n" * lines_above + code, page, namespace)
        elif language == "sh":
            for arguments in commands(code):
                run_command(arguments, page, capsys)
    # A failed judge is by design no error, and would let a broken example pass.
    assert not [line for line in caplog.messages if line.startswith("The judge")]


def run_python(code, page, namespace):
    compiled = compile(code, str(page), "exec", ast.PyCF_ALLOW_TOP_LEVEL_AWAIT)
    if inspect.iscoroutine(result := eval(compiled, namespace)):
        asyncio.run(result)


def run_command(arguments, page, capsys):
    if page.name == "benchmarks.md" or "DAT_DATA" in " ".join(arguments):
        # These take minutes, on data sets that are not in the repository.
        _parser().parse_args(arguments)
        return
    capsys.readouterr()
    code = main(arguments)
    out, err = capsys.readouterr()
    assert code == 0, f"dat {' '.join(arguments)}\n{err}"
    assert json.loads(out) if "--json" in arguments else out.strip()


@every_page
def test_no_example_escapes_under_another_language(page):
    assert {language for language, _, _ in fences(page.read_text())} <= {"python", "sh", *NOT_CODE}


@every_page
def test_the_extras_scripts_and_requirements_that_a_page_names_exist(page):
    text = page.read_text()
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
    extras = ",".join(re.findall(r"(?:dat-integrations|\"\.)\[([\w,-]+)\]", text))
    assert set(filter(None, extras.split(","))) <= project["optional-dependencies"].keys()
    files = [f"benchmarks/{module}.py" for module in re.findall(r"-m benchmarks\.([a-z_]+)", text)]
    files += re.findall(r"requirements-\w+\.txt", text)
    assert [file for file in files if not (ROOT / file).exists()] == []


def test_commands_are_found_in_every_form_that_the_manual_uses():
    script = """
        ./run test
        ./run demo  # no key
        DAT_CACHE_DIR=cache dat search "a # b" \\
            --json | head
        pip install dat
    """
    assert commands(script) == [["demo"], ["search", "a # b", "--json"]]

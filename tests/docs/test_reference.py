"""The reference is complete and agrees with the code, and the map names files that exist."""

import dataclasses
import importlib
import inspect
import re
import typing

import pytest

from dat_integrations import Decision
from dat_integrations.cli import main
from dat_integrations.core.policies import Reason
from dat_integrations.judges.rubric import RUBRIC
from tests.needs import ROOT

REFERENCE = (ROOT / "docs/reference.md").read_text()
MODULES = ["", ".langchain", ".llama_index", ".policies", ".judges", ".tuning"]
PUBLIC = {
    f"{module.__name__}.{name}": getattr(module, name)
    for module in (importlib.import_module(f"dat_integrations{part}") for part in MODULES)
    for name in module.__all__
}


def words(text):
    return set(re.findall(r"[\w-]+", " ".join(re.findall(r"`([^`\n]+)`", text))))


def defaults(thing):
    """Each argument with its default, but for those of a framework's base class."""
    if hasattr(thing, "model_fields"):
        own = thing.model_fields.keys() - thing.__base__.model_fields.keys()
        return {name: thing.model_fields[name].default for name in own}
    arguments = inspect.signature(thing).parameters.values()
    return {one.name: one.default for one in arguments if not one.name.startswith("_")}


@pytest.mark.parametrize("name", PUBLIC)
def test_a_public_name_is_there_with_its_arguments_and_their_defaults(name):
    assert name.rpartition(".")[2] in words(REFERENCE)
    if name.endswith((".Judge", "Report", ".RUBRIC")):
        return  # Users call none of these.
    for argument, default in defaults(PUBLIC[name]).items():
        assert argument in words(REFERENCE)
        if isinstance(default, str | int | float | None):
            shown = "RUBRIC" if default == RUBRIC else repr(default).replace("'", '"')
            assert (
                f"{argument}={shown}" in REFERENCE or f"| `{argument}` | `{shown}` |" in REFERENCE
            )


def test_every_reason_and_every_field_of_a_decision_is_there():
    fields = {field.name for field in dataclasses.fields(Decision) if field.repr}
    assert {*typing.get_args(Reason), *fields} - words(REFERENCE) == set()


@pytest.mark.parametrize("command", ["demo", "search", "tune", "eval"])
def test_a_command_has_exactly_the_flags_that_the_reference_lists(command, capsys):
    main([command, "--help"])
    usage = capsys.readouterr().out.partition("\n\n")[0]
    shared = REFERENCE.partition("Every command takes:")[2].partition("\n#")[0]
    own = REFERENCE.partition(f"### dat {command}\n")[2].partition("\n#")[0]
    listed = " ".join(re.findall(r"^\| (.*?) \|", shared + own, re.MULTILINE))
    flag = re.compile(r"(?<=[\[` ])--?[a-z][a-z-]*")
    assert set(flag.findall(listed)) - {"--k"} == set(flag.findall(usage)) - {"-h"}


def test_every_environment_variable_is_there():
    source = "".join(path.read_text() for path in ROOT.glob("dat_integrations/**/*.py"))
    variables = set(re.findall(r'environ(?:\.get\(|\[)"(\w+)"', source))
    assert "DAT_CACHE_DIR" in variables
    assert variables - words(REFERENCE) == set()


def test_the_code_map_names_files_that_exist():
    paths = re.findall(r"`([\w.]+/[\w./]*)`", (ROOT / "docs/code-map.md").read_text())
    assert paths
    roots = (ROOT, ROOT / "dat_integrations", ROOT / "dat_integrations/tuning")
    assert [path for path in paths if not any((root / path).exists() for root in roots)] == []

"""What must keep working: public names, signatures, result fields, flags and extras.

After adding to them, run `python -m tests.test_public_surface > tests/public_surface.txt`. A line
of that file may gain an optional argument, but must never go.
"""

import argparse
import dataclasses
import importlib
import inspect
import subprocess
import sys
import tomllib
from typing import get_args

import pytest

from dat_integrations import DAT, Hit
from dat_integrations.cli.main import _parser
from dat_integrations.core.hit import ChildScore, RankedHit
from dat_integrations.core.judge import Usage
from dat_integrations.core.policies import Reason
from dat_integrations.policies import RRF
from tests.needs import ROOT

MODULES = ["", ".policies", ".judges", ".langchain", ".llama_index", ".tuning", ".cli"]
# Users read these, and never make one.
RESULTS = ("Decision", "DecisionEvent", "Report", "RankedHit", "ChildScore", "Usage")
HEAVY = """bm25s bs4 langchain_core llama_index matplotlib numpy openai redis sentence_transformers
torch transformers"""


def signature(function):
    def bare(parameter):
        long = isinstance(parameter.default, str) and len(parameter.default) > 60
        default = "..." if long else parameter.default
        return parameter.replace(annotation=parameter.empty, default=default)

    parameters = inspect.signature(function).parameters.values()
    return inspect.Signature([bare(p) for p in parameters if p.name not in ("self", "cls")])


def class_lines(name, kind):
    own = [base for base in kind.__mro__ if base.__module__.startswith("dat_integrations")]
    members = {member for base in own for member in (*vars(base), *inspect.get_annotations(base))}
    fields = getattr(kind, "model_fields", {})
    plain = not (fields or name.endswith(RESULTS))
    yield f"{name}{signature(kind)}" if plain and name != "Judge" else name
    # The rest is the frameworks' business, or that of the engine.
    internal = ("_", "model_", "plan", "needs_judge")
    for member in sorted(m for m in members if not m.startswith(internal)):
        if member in fields:
            default = "" if fields[member].is_required() else f" = {fields[member].default!r}"
            yield f"{name}.{member}{default}"
        elif inspect.isroutine(value := getattr(kind, member, None)) and callable(value):
            yield f"{name}.{member}{signature(value)}"
        else:
            yield f"{name}.{member}"


def python_lines():
    for suffix in MODULES:
        module = importlib.import_module(f"dat_integrations{suffix}")
        for name in module.__all__:
            value, name = getattr(module, name), f"{suffix}.{name}".lstrip(".")
            if inspect.isclass(value):
                yield from class_lines(name, value)
            else:
                yield f"{name}{signature(value)}" if callable(value) else name
    for kind in (RankedHit, ChildScore, Usage):
        yield f"{kind.__name__}: {' '.join(field.name for field in dataclasses.fields(kind))}"
    yield f"reasons: {' '.join(get_args(Reason))}"
    dat = DAT(dense=lambda query: [Hit("a", "a", 1)], sparse=lambda query: [], policy=RRF())
    decision = dat.search("query")
    yield f"Decision.to_dict: {' '.join(decision.to_dict())}"
    yield f"Decision.timings: {' '.join(decision.timings)}"


def command_lines():
    (commands,) = (a for a in _parser()._actions if isinstance(a, argparse._SubParsersAction))
    for name, parser in commands.choices.items():
        for action in parser._actions[1:]:
            words = [*(action.option_strings or [action.metavar]), *(action.choices or ())]
            default = "" if action.default is None else f" = {action.default!r}"
            yield f"dat {name} {' '.join(words)}{default}"


def surface():
    project = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))["project"]
    extras = f"extras: {' '.join(project['optional-dependencies'])}"
    return [*python_lines(), *command_lines(), extras]


def test_the_public_surface_is_as_pinned():
    pinned = (ROOT / "tests/public_surface.txt").read_text(encoding="utf-8").splitlines()
    assert surface() == pinned


@pytest.mark.parametrize(
    "code",
    [
        "import dat_integrations, dat_integrations.policies",
        "from dat_integrations.cli import main; assert main(['--help']) == 0",
    ],
)
def test_importing_and_asking_for_help_load_no_framework_numpy_or_model(code):
    script = f"{code}; import sys; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", script], text=True).splitlines()[-1]
    assert "dat_integrations.core.dat" in loaded.split()
    assert set(HEAVY.split()) & set(loaded.split()) == set()


if __name__ == "__main__":
    print(*surface(), sep="\n")

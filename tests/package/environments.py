"""Clean virtual environments outside the checkout, and the package's own lower bounds."""

import json
import os
import re
import subprocess
import sys
import tomllib

from tests.needs import ROOT

PROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))["project"]
UV = [sys.executable, "-m", "uv", "--quiet"]


def output_of(*command, status=0, **options):
    done = subprocess.run(command, capture_output=True, text=True, timeout=1800, **options)
    assert done.returncode == status, f"{command}\n{done.stdout[-8000:]}\n{done.stderr[-8000:]}"
    return done.stderr if status else done.stdout


def lower_bounds():
    """Every dependency, held to the oldest version that the package allows."""
    groups = [PROJECT["dependencies"], *PROJECT["optional-dependencies"].values()]
    needed = [line for group in groups for line in group if not line.startswith(PROJECT["name"])]
    assert all(re.fullmatch(r"[\w-]+>=[\d.]+", line) for line in needed), needed
    return [line.replace(">=", "==") for line in needed]


class Environment:
    """Commands run in `folder`, where nothing of the checkout can be imported."""

    def __init__(self, folder, python=sys.executable):
        self.folder, self._bin = folder, folder / "venv" / "bin"
        self.python = self._bin / "python"
        output_of(*UV, "venv", "--python", python, self._bin.parent, cwd=folder)

    def install(self, *arguments):
        output_of(*UV, "pip", "install", "--python", self.python, *arguments, cwd=self.folder)
        return self

    def installed(self):
        listing = output_of(*UV, "pip", "list", "--format=json", "--python", self.python)
        return {package["name"] for package in json.loads(listing)}

    def run(self, program, *arguments, status=0):
        """The program's output, or its error output if it is expected to fail."""
        env = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"}
        env["DAT_CACHE_DIR"] = str(self.folder / "cache")
        return output_of(self._bin / program, *arguments, status=status, cwd=self.folder, env=env)

    def write(self, name, text):
        path = self.folder / name
        path.parent.mkdir(exist_ok=True)
        path.write_text(text, encoding="utf-8")
        return path

"""What a test needs from outside the repository. In CI a missing need fails; elsewhere it skips."""

import os
import shutil
from pathlib import Path

import pytest

ROOT = Path(__file__).parent.parent


def lacking(what):
    if os.environ.get("CI"):
        pytest.fail(f"{what} is missing, and CI must provide it")
    pytest.skip(f"{what} is missing")


def data(name):
    """The path of a public data set, such as "squad/dev-v1.1.json", in the folder DAT_DATA."""
    folder = os.environ.get("DAT_DATA")
    if not (folder and (Path(folder) / name).exists()):
        lacking(f"{name} in the folder named by DAT_DATA")
    return Path(folder) / name


def program(*names):
    """The path of the first of these programs that is on PATH."""
    return next(filter(None, map(shutil.which, names)), None) or lacking(f"the program {names[0]}")

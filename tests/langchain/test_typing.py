import subprocess
import sys

import pytest

from tests.needs import ROOT


@pytest.mark.integration  # mypy takes half a minute to read LangChain and the OpenAI client.
def test_a_users_program_passes_strict_type_checking():
    command = [sys.executable, "-m", "mypy", "--strict", "tests/langchain/typed_use.py"]
    checked = subprocess.run(command, cwd=ROOT, capture_output=True, text=True)
    assert checked.returncode == 0, checked.stdout

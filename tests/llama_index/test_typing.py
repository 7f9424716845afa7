import subprocess
import sys

import pytest

from tests.needs import ROOT


@pytest.mark.integration
def test_a_users_program_passes_strict_type_checking():
    command = [sys.executable, "-m", "mypy", "--strict", "tests/llama_index/typed_usage.py"]
    result = subprocess.run(command, cwd=ROOT, capture_output=True, text=True)
    assert result.returncode == 0, result.stdout

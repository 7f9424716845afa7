"""The notebooks as they are stored, and what must never be in their outputs."""

import json
import re

import pytest

from tests.needs import ROOT

FOLDER = ROOT / "notebooks"

every_notebook = pytest.mark.parametrize(
    "path", sorted(FOLDER.glob("*.ipynb")), ids=lambda path: path.stem
)


def code_cells(notebook):
    return [cell for cell in notebook["cells"] if cell["cell_type"] == "code"]


def hosted_cell(notebook):
    (cell,) = (c for c in notebook["cells"] if "hosted-model" in c["metadata"].get("tags", []))
    return cell


def outputs(notebook):
    return [output for cell in code_cells(notebook) for output in cell["outputs"]]


def shown_text(notebook):
    texts = (out.get("text") or out["data"].get("text/plain", "") for out in outputs(notebook))
    return "\n".join("".join(text) for text in texts)


def read(path):
    return json.loads(path.read_text())


def assert_clean(notebook):
    assert [out for out in outputs(notebook) if out["output_type"] == "error"] == []
    assert [out["text"] for out in outputs(notebook) if out.get("name") == "stderr"] == []
    assert not re.findall(r"judge_failed|site-packages|it/s|/(?:home|tmp)/", shown_text(notebook))

"""Each notebook runs from top to bottom in a real kernel."""

import pytest

from tests.loopback import LoopbackServer, passages_in
from tests.notebooks import stored
from tests.notebooks.stored import FOLDER, every_notebook

pytestmark = pytest.mark.integration

ANSWER = "Use the break statement, says the hosted model."


@pytest.fixture
def execute(tmp_path, monkeypatch):
    import nbclient
    import nbformat

    monkeypatch.setenv("DAT_CACHE_DIR", str(tmp_path))
    monkeypatch.delenv("OPENAI_API_KEY", raising=False)

    def run(path, hosted_model=None):
        notebook = nbformat.read(path, as_version=4)
        cell = stored.hosted_cell(notebook)
        cell.source = cell.source.replace("= None", f"= {hosted_model!r}", 1)
        nbclient.execute(notebook, cwd=str(FOLDER), timeout=900)
        stored.assert_clean(notebook)
        return notebook

    return run


def cells_with_output(notebook):
    return [bool(cell["outputs"]) for cell in stored.code_cells(notebook)]


@every_notebook
def test_it_runs_with_no_key_and_shows_output_where_the_stored_one_does(path, execute):
    assert cells_with_output(execute(path)) == cells_with_output(stored.read(path))


def reply(prompt):
    return " ".join(str(len(passage) % 6) for passage in passages_in(prompt)) or ANSWER


@every_notebook
def test_the_marked_cell_makes_a_hosted_model_judge_and_answer(path, execute, monkeypatch):
    with LoopbackServer(reply) as server:
        monkeypatch.setenv("OPENAI_BASE_URL", server.url)
        monkeypatch.setenv("OPENAI_API_BASE", server.url)
        monkeypatch.setenv("OPENAI_API_KEY", "sk-example")
        notebook = execute(path, "gpt-4o-mini")
    assert {request["model"] for request in server.requests} == {"gpt-4o-mini"}
    assert sum(bool(passages_in(prompt)) for prompt in server.prompts) > 10
    assert (ANSWER in stored.shown_text(notebook)) == (path.stem != "how_it_decides")

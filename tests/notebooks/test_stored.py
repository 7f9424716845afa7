import runpy

from tests.notebooks import stored
from tests.notebooks.stored import FOLDER, every_notebook


@every_notebook
def test_it_is_stored_with_the_outputs_of_one_clean_run_from_the_top(path):
    notebook = stored.read(path)
    counts = [cell["execution_count"] for cell in stored.code_cells(notebook)]
    assert counts == list(range(1, len(counts) + 1))
    assert "P@1" in stored.shown_text(notebook)
    stored.assert_clean(notebook)
    assert path.stat().st_size < 300_000


@every_notebook
def test_one_marked_cell_switches_to_a_hosted_model_and_is_stored_switched_off(path):
    notebook = stored.read(path)
    cell = stored.hosted_cell(notebook)
    assert cell["source"][0].startswith("HOSTED_MODEL = None")
    assert "★" in notebook["cells"][notebook["cells"].index(cell) - 1]["source"][0]


def test_the_pictures_are_stored():
    shown = stored.outputs(stored.read(FOLDER / "how_it_decides.ipynb"))
    assert sum("image/png" in output.get("data", {}) for output in shown) == 3


def test_nearly_every_question_has_a_few_answers_in_this_pythons_reference():
    questions = runpy.run_path(str(FOLDER / "language_reference.py"))["questions"]
    assert len(questions) >= 55
    assert max(map(len, questions.values())) <= 4

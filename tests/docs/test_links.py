import json
from urllib.parse import unquote

import pytest

from tests.docs.pages import PAGES, anchors, links, name
from tests.needs import ROOT


def markdown_of(page):
    if page.suffix != ".ipynb":
        return page.read_text()
    cells = json.loads(page.read_text())["cells"]
    return "\n\n".join("".join(cell["source"]) for cell in cells if cell["cell_type"] == "markdown")


def resolves(page, link):
    path, _, anchor = unquote(link).partition("#")
    target = page.parent / path if path else page
    return target.exists() and (not anchor or anchor in anchors(markdown_of(target)))


@pytest.mark.parametrize("page", [*PAGES, *sorted(ROOT.glob("notebooks/*.ipynb"))], ids=name)
def test_links_lead_to_a_file_and_a_heading(page):
    assert [link for link in links(markdown_of(page)) if not resolves(page, link)] == []


def test_the_readme_leads_to_every_page():
    linked = {link.partition("#")[0] for link in links((ROOT / "README.md").read_text())}
    assert {name(page) for page in ROOT.glob("docs/*.md")} - linked == set()


def test_headings_get_the_anchors_that_github_gives_them():
    text = '# Answering "nothing found"\n## `dat eval`\n## dat eval\n```sh\n# a comment\n```'
    assert anchors(text) == {"answering-nothing-found", "dat-eval", "dat-eval-1"}

import pytest
from playwright.sync_api import expect

from dat_integrations.tuning.page import write_page
from tests.needs import program
from tests.tuning.page.browser import PROGRAMS, chromium


# Not for the session: Playwright keeps an event loop running, which would break async tests.
@pytest.fixture(scope="package")
def browser():
    # Generous, so that a busy machine fails nothing.
    expect.set_options(timeout=20_000)
    with chromium(program(*PROGRAMS)) as launched:
        yield launched


@pytest.fixture(scope="package")
def context(browser):
    return browser.new_context(permissions=["clipboard-read", "clipboard-write"])


@pytest.fixture(scope="package")
def empty_file(tmp_path_factory):
    path = tmp_path_factory.mktemp("page") / "tuner.html"
    write_page(path)
    return path


@pytest.fixture(scope="package")
def shared_page(context, empty_file):
    """One page for the tests that only ask its worker."""
    page = context.new_page()
    page.goto(empty_file.as_uri())
    return page


@pytest.fixture(scope="package")
def tab(context):
    """Reused, because opening a tab takes longer than most of these tests."""
    return context.new_page()


@pytest.fixture
def visit(tab):
    """Open a file. Every test fails if the page requests anything, logs an error or throws."""
    complaints, own = [], ["blob:", "data:"]
    listeners = {
        "pageerror": lambda error: complaints.append(error.message),
        "console": lambda message: complaints.append(message.text),
        "request": lambda sent: sent.url.startswith(tuple(own)) or complaints.append(sent.url),
    }
    for event, listener in listeners.items():
        tab.on(event, listener)

    def opened(path):
        own.append(path.as_uri())
        tab.set_viewport_size({"width": 1280, "height": 720})
        tab.goto(path.as_uri())
        tab.bring_to_front()
        return tab

    yield opened
    for event, listener in listeners.items():
        tab.remove_listener(event, listener)
    assert complaints == []


@pytest.fixture
def page(visit, empty_file):
    return visit(empty_file)

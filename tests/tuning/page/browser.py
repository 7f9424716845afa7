"""The page in a real Chromium, and what a user can do with it."""

from contextlib import contextmanager

from playwright.sync_api import sync_playwright

FLAGS = ["--disable-gpu", "--disable-background-networking", "--disable-component-update"]
PROGRAMS = ("chromium", "chromium-browser", "google-chrome")


@contextmanager
def chromium(program):
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program, args=FLAGS)


def paste(page, text):
    """Put text on the clipboard and press the keys that paste it."""
    page.focus("#table")
    page.evaluate("text => navigator.clipboard.writeText(text)", text)
    page.keyboard.press("ControlOrMeta+V")


def choose(page, data, name="scores.csv"):
    page.set_input_files("#file", {"name": name, "mimeType": "text/csv", "buffer": data})


def drop(page, *texts):
    transfer = page.evaluate_handle(
        """texts => {
            const transfer = new DataTransfer();
            for (const text of texts) transfer.items.add(new File([text], "dropped.csv"));
            return transfer;
        }""",
        list(texts),
    )
    for event in ("dragover", "drop"):
        page.dispatch_event("h1", event, {"dataTransfer": transfer})


def selected(page):
    return page.eval_on_selector("#table", "b => b.value.slice(b.selectionStart, b.selectionEnd)")


def calculate(page, text=None, metric="mrr", steps=21, distance=False):
    """What the page's worker answers, at full precision. With no text, for the embedded scores."""
    return page.evaluate(
        """([text, options]) => {
            window.calculator ??= new Calculator();
            const input = text === null ? { embedded: byId("scores").textContent } : { text };
            const request = { input, options, step: null, baseline: "even", shown: 0 };
            return calculator.ask(request).then(JSON.stringify);
        }""",
        [text, {"metric": metric, "steps": steps, "denseIsDistance": distance}],
    )

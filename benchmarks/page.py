"""Whether the tuner's page stays live on a large table: its longest stall, and the total time.

Needs Playwright from requirements-dev.txt, and Chromium or Chrome on PATH.
"""

import argparse
import shutil
import statistics
import tempfile
from collections.abc import Callable
from pathlib import Path

from playwright.sync_api import BrowserContext, Page

from benchmarks.tuner import write_table
from dat_integrations.core.display import table
from dat_integrations.tuning.page import write_page
from dat_integrations.tuning.readers.table import read_table
from tests.tuning.page.browser import PROGRAMS, chromium

# A stall is a gap between the ticks of a fast timer, so it counts layout as well as scripts.
WATCH = """
window.watch = {
  reset() { this.start = this.tick = performance.now(); this.stall = 0; this.end = null; },
};
watch.reset();
setInterval(() => {
  const now = performance.now();
  watch.stall = Math.max(watch.stall, now - watch.tick);
  watch.tick = now;
}, 4);
new MutationObserver((changes) => {
  if (changes.some(({ target }) => target.id === "tally")) watch.end = performance.now();
}).observe(document, { childList: true, subtree: true });
"""
# Waits a little past the end, for the drawing of the result.
RESULT = """() => new Promise((resolve) => setInterval(() => {
  if (watch.end && watch.tick > watch.end + 200) resolve([watch.stall, watch.end - watch.start]);
}, 50))"""


def one_round(context: BrowserContext, folder: Path) -> dict[str, list[float]]:
    """Each action's longest stall and its time to a result, in milliseconds."""
    page: Page = context.new_page()
    scores, empty = folder / "scores.csv", (folder / "empty.html").as_uri()

    def timed(action: Callable[[], object]) -> list[float]:
        page.evaluate("watch.reset()")
        action()
        return page.evaluate(RESULT)

    page.goto(empty)
    found = {"load the example (for scale)": timed(lambda: page.click("#example"))}
    found["choose a file"] = timed(lambda: page.set_input_files("#file", scores))
    found["change the metric"] = timed(lambda: page.select_option("#metric", "ndcg@"))
    found["move the slider"] = timed(lambda: page.press("#alpha", "End"))
    page.press("#table", "ControlOrMeta+A")
    page.press("#table", "ControlOrMeta+C")
    page.click("#clear")
    found["paste"] = timed(lambda: page.keyboard.press("ControlOrMeta+V"))
    page.goto((folder / "shared.html").as_uri())
    found["open an --html file"] = page.evaluate(RESULT)
    page.close()
    return found


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=100_000)
    parser.add_argument("--rounds", type=int, default=5)
    args = parser.parse_args()
    program = next(filter(None, map(shutil.which, PROGRAMS)), None)
    if program is None:
        parser.error(f"none of {', '.join(PROGRAMS)} is on PATH")
    with tempfile.TemporaryDirectory() as name, chromium(program) as browser:
        folder = Path(name)
        write_table(folder, args.rows)
        write_page(folder / "empty.html")
        write_page(folder / "shared.html", read_table(folder / "scores.csv").scores())
        context = browser.new_context()
        context.add_init_script(WATCH)
        rounds = [one_round(context, folder) for _ in range(args.rounds)]
        print(f"{args.rows:,} rows, Chromium {browser.version}, {args.rounds} rounds\n")
    rows = []
    for action in rounds[0]:
        stalls, totals = zip(*(found[action] for found in rounds), strict=True)
        figures = statistics.median(stalls), max(stalls), statistics.median(totals)
        rows.append([action, *(f"{figure:,.0f}" for figure in figures)])
    print(table(["ms", "longest stall, median", "worst", "time to result, median"], rows))


if __name__ == "__main__":
    main()

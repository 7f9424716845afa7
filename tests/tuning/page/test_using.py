import pytest
from playwright.sync_api import expect

from dat_integrations.tuning.labelled.run import tune_scores
from dat_integrations.tuning.readers.table import parse_table
from tests.tuning.page.browser import choose, drop, paste, selected
from tests.tuning.page.tables import HEADER, SMALL, random_table

LONG = random_table(2, queries=600)


def expect_report(page, text, metric="mrr", distance=False):
    """Wait until the page shows what Python finds in the text."""
    report = tune_scores(parse_table(text).scores(distance), metric)
    values = [f"{value:.4f}" for _, value in report.curve]
    expect(page.locator("#sensitivity td:nth-child(2)")).to_have_text(values)
    expect(page.locator("#best-alpha")).to_have_text(f"{report.best_alpha:g}")
    expect(page.locator("#results")).to_be_visible()
    return report.to_dict()


def test_a_pasted_table_shows_every_part_of_the_report(page):
    table = random_table(5, queries=30)
    paste(page, table.replace(",", "\t"))
    report = expect_report(page, table)
    gain = report["cross_validated"]["over_even"]["gain"]
    assert page.inner_text("#gain").replace("−", "-") == f"{gain:+z.4f}"
    assert page.inner_text("#best-value") == f"{report['best_value']:.4f}"
    assert page.inner_text("#rrf-value") == f"{report['rrf']['best_value']:.4f}"
    assert page.locator("#warnings li").all_inner_texts() == report["warnings"] != []
    assert f"The curve is {report['shape']}" in page.inner_text("#summary")
    near = sum(point["near_best"] for point in report["curve"])
    assert page.locator("#sensitivity .near").count() == near
    page.click("#copy")
    expect(page.locator("#copy")).to_have_text("Copied")
    assert report["code"]["with_judge"] in page.evaluate("navigator.clipboard.readText()")


def test_the_curve_is_highest_where_the_metric_is(page):
    paste(page, SMALL)
    points = page.get_attribute("#chart .curve", "points").split()
    heights = [float(point.split(",")[1]) for point in points]
    assert [step for step, y in enumerate(heights) if y == min(heights)] == [6, 7, 8, 9]


def test_the_example_says_that_it_is_made_up_and_is_really_swept(page):
    page.click("#example")
    expect(page.locator("#status")).to_contain_text("made-up")
    expect_report(page, page.evaluate("editor.text"))


def test_one_dropped_file_is_read_and_two_are_refused(page):
    drop(page, SMALL)
    expect_report(page, SMALL)
    drop(page, SMALL, SMALL)
    expect(page.locator("#problem")).to_contain_text("Drop one table")


def test_the_metric_its_k_and_distances_change_the_report(page):
    choose(page, LONG.encode())
    page.select_option("#metric", label="nDCG@K")
    page.fill("#k", "3")
    expect_report(page, LONG, "ndcg@3")
    page.check("#distance")
    expect_report(page, LONG, "ndcg@3", distance=True)
    expect(page.locator("#warnings")).to_contain_text("without “Dense scores are distances”")
    page.fill("#k", "0")
    expect(page.locator("#k-problem")).to_contain_text("Using 3")
    expect_report(page, LONG, "ndcg@3", distance=True)


def test_the_slider_shows_who_wins_and_loses_against_the_baseline(page):
    paste(page, SMALL)
    expect(page.locator("#wins li")).to_have_text(["keywords0.50 → 1.00"])
    page.fill("#alpha", "0")
    expect(page.locator("#losses li")).to_have_text(["meaning1.00 → 0.50"])
    expect(page.locator("#tally")).to_contain_text("1 better, 1 worse, 0 unchanged")
    page.select_option("#baseline", "sparse")
    expect(page.locator("#tally")).to_contain_text("No query changes")
    page.click("#chart")
    expect(page.locator("#wins li")).to_have_text(["meaning0.50 → 1.00"])


def test_the_lists_of_queries_grow_on_request_and_stay_bounded(page):
    rows = (f"q{n},a,9,0,1\nq{n},b,1,1,0" for n in range(500))
    choose(page, "\n".join([HEADER, *rows]).encode())
    for shown in (5, 20, 80, 320):
        expect(page.locator("#wins li")).to_have_count(shown)
        page.click("#more")
    expect(page.locator("#wins-title")).to_have_text("Wins: the largest 5 of 500")


def test_an_error_names_shows_and_selects_its_line_until_it_is_mended(page):
    paste(page, SMALL.replace("meaning,b,10", "meaning,b,ten"))
    expect(page.get_by_role("alert").first).to_contain_text("Line 5: the bm25 score 'ten'")
    expect(page.locator("#problem pre")).to_have_text("meaning,b,ten,0.1,0")
    assert selected(page) == "meaning,b,ten,0.1,0"
    page.keyboard.type("meaning,b,10,0.1,0")
    expect_report(page, SMALL)
    expect(page.locator("#problem")).to_be_empty()


def test_an_error_hides_the_old_report_and_leaves_a_typists_caret_alone(page):
    paste(page, SMALL)
    expect_report(page, SMALL)
    page.keyboard.type("new,a")
    expect(page.locator("#problem")).to_contain_text("Line 7")
    expect(page.locator("#results")).to_be_hidden()
    assert selected(page) == ""
    page.get_by_role("button", name="Select line 7").click()
    assert selected(page) == "new,a"


@pytest.mark.parametrize("line_end", ["\n", "\r\n", "\r"])
def test_a_line_deep_in_a_long_table_can_be_mended_in_place(page, line_end):
    lines = LONG.splitlines()
    choose(page, line_end.join([*lines[:3000], "q,d,oops,1,1", *lines[3001:]]).encode())
    expect(page.locator("#problem")).to_contain_text("Line 3001")
    assert selected(page) == "q,d,oops,1,1"
    page.keyboard.insert_text(lines[3000])
    expect_report(page, LONG)
    assert page.evaluate("editor.text").splitlines() == lines


def test_a_long_paste_is_used_whole_but_only_its_start_is_laid_out(page):
    paste(page, LONG)
    expect_report(page, LONG)
    assert len(page.input_value("#table")) < len(LONG) / 5
    expect(page.locator("#window")).to_contain_text("lines 1 to")


def test_select_all_in_a_long_table_means_all_of_it(page):
    paste(page, LONG)
    page.keyboard.press("ControlOrMeta+A")
    page.keyboard.press("ControlOrMeta+C")
    assert page.evaluate("navigator.clipboard.readText()") == LONG
    paste(page, SMALL)
    expect_report(page, SMALL)
    expect(page.locator("#window")).to_be_hidden()


def test_clearing_while_the_worker_is_busy_leaves_the_page_empty(page):
    page.evaluate("() => { byId('example').click(); byId('clear').click(); }")
    expect(page.locator("#results")).to_have_attribute("aria-busy", "false")
    expect(page.locator("#results")).to_be_hidden()
    expect(page.locator("#guide")).to_be_visible()


def test_the_keyboard_alone_reaches_and_works_every_control(page):
    keys = {"example": "Enter", "metric": "ArrowDown", "distance": "Space", "alpha": "End"}
    order = ["clear", "file", "example", "table", "metric", "k", "distance", "alpha", "baseline"]
    for name in [*order, "more", "copy"]:
        page.keyboard.press("Tab")
        control = page.locator(f"#{name}")
        expect(control).to_be_focused()
        expect(control).not_to_have_accessible_name("")
        expect(page.locator("label:has(#file)") if name == "file" else control).to_have_css(
            "outline-style", "solid"
        )
        if name in keys:
            page.keyboard.press(keys[name])
            expect(page.locator("#results")).to_have_attribute("aria-busy", "false")
    report = expect_report(page, page.evaluate("editor.text"), "mrr@10", distance=True)
    spoken = f"alpha 1, MRR@10 {report['curve'][-1]['value']:.4f}"
    expect(page.locator("#alpha")).to_have_attribute("aria-valuetext", spoken)


def test_nothing_overflows_a_narrow_phone(page):
    page.set_viewport_size({"width": 320, "height": 640})
    choose(page, SMALL.replace("keywords", "k" * 500).encode(), name="n" * 90)
    expect(page.locator("#wins li")).to_have_count(1)
    assert page.evaluate("document.documentElement.scrollWidth") <= 320


@pytest.mark.parametrize("scheme", ["light", "dark"])
def test_text_has_the_contrast_that_wcag_asks_for(page, scheme):
    page.emulate_media(color_scheme=scheme)
    paste(page, SMALL)
    expect_report(page, SMALL)
    pairs = page.evaluate(
        """() => [...document.querySelectorAll("body :not(script, option)")]
            .filter((node) => node.checkVisibility() && !node.children.length && node.textContent)
            .map((node) => {
                let behind = node;
                const fill = () => getComputedStyle(behind).backgroundColor;
                while (fill() === "rgba(0, 0, 0, 0)") behind = behind.parentElement;
                return [getComputedStyle(node).color, fill()].map((c) => c.match(/\\d+/g));
            })"""
    )
    for ink, paper in pairs:
        darker, lighter = sorted(map(luminance, (ink, paper)))
        assert (lighter + 0.05) / (darker + 0.05) >= 4.5, (ink, paper)
    assert (luminance(pairs[0][1]) < 0.5) == (scheme == "dark")


def luminance(colour):
    red, green, blue = (((int(value) / 255 + 0.055) / 1.055) ** 2.4 for value in colour)
    return 0.2126 * red + 0.7152 * green + 0.0722 * blue

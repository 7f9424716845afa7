import csv
import io
import json
import random

import pytest
from playwright.sync_api import expect

from tests.tuning.page.browser import choose
from tests.tuning.page.tables import SMALL, assert_same_as_python, random_table
from tests.tuning.readers.saved_tables import REFUSED, SAME

HEADERS = [
    "Query ID,Doc-ID,BM25 score,Dense (cosine),Is relevant?",
    "question,passage,sparse_score,vector distance,label",
    "qid,query,bm25,dense,relevant",
    "query,similarity,bm25,dense,relevant",
    "query,sparse,bm25,dense,relevant",
    "query,doc,bm25,other,relevant",
    "ｑｕｅｒｙ,notes,keyword,embedding,gold",
    "1 Q0 d 1 2.5 run",
    "a,b,c,d,e",
]
CELLS = [
    *("", " ", "abc", "N/A", "nan", "inf", "-Infinity", "1e999", "1e301", "2e7", "1e-3", "1_0"),
    *("0x10", "1,5", "1,234", "1.234", "1,234.5", "1.234,5", "1 234,5", "12.345.678", "(2)", "2-"),
    *(
        "−3",
        "+4",
        "'5",
        "50%",
        "１２",
        "٤٢",
        "10²",
        ".5",
        "5.",
        "yes",
        "NO",
        "WAHR",
        "✓",
        "Total",
        "d1",
        "# x",
    ),
    *('"quoted" more', 'a"b', "two\nlines", "e\u0301", "<b>", "__proto__", "constructor"),
]
LINES = [
    "",
    "  ",
    "Scores for May",
    "# a note",
    "---",
    "```",
    ",,,,",
    "Total,,1,2,3",
    '"open',
    "{}",
]


def messy(seed):
    """A small table, saved in one of many ways, with a few cells and lines changed."""
    generator = random.Random(seed)
    rows = [line.split(",") for line in random_table(seed, queries=3).splitlines()]
    if generator.random() < 0.3:
        rows[0] = generator.choice(HEADERS).split(",")
    if generator.random() < 0.25:
        rows = [[cell.replace(".", ",") for cell in row] for row in rows]
    for _ in range(generator.randrange(3)):
        generator.choice(rows[1:])[generator.randrange(5)] = generator.choice(CELLS)
    lines = _saved(rows, generator)
    for _ in range(generator.randrange(3)):
        place = generator.randrange(len(lines) + 1)
        line = generator.choice(lines)
        cut = line[: generator.randrange(len(line) + 1)]
        lines.insert(place, generator.choice([generator.choice(LINES), line, line, lines[0], cut]))
    return generator.choice(["", "\ufeff"]) + generator.choice(["\n", "\r\n", "\r"]).join(lines)


def _saved(rows, generator):
    form = generator.choice([",", ",", ";", "\t", "|", ", ", "lines", "list"])
    if form in ("lines", "list"):
        empty = generator.choice([None, float("nan"), ""])
        records = [
            {key: _typed(cell, empty) for key, cell in zip(rows[0], row, strict=False)}
            for row in rows[1:]
        ]
        if form == "list":
            return json.dumps(records, indent=1).splitlines()
        return list(map(json.dumps, records))
    if generator.random() < 0.3 or form == ", ":
        return list(map(form.join, rows))
    text = io.StringIO()
    quoting = generator.choice([csv.QUOTE_MINIMAL, csv.QUOTE_ALL])
    csv.writer(text, delimiter=form, quoting=quoting).writerows(rows)
    return text.getvalue().splitlines()


def _typed(cell, empty):
    try:
        return json.loads(cell) if cell else empty
    except ValueError:
        return cell


@pytest.mark.parametrize("form", SAME)
def test_each_way_of_saving_a_table_gives_pythons_report(shared_page, form):
    assert assert_same_as_python(shared_page, SAME[form], "ndcg@3")


@pytest.mark.parametrize("fault", REFUSED)
def test_each_fault_gets_pythons_message_and_line(shared_page, fault):
    assert not assert_same_as_python(shared_page, REFUSED[fault][0])


def test_messy_tables_give_pythons_report_or_its_message_and_line(shared_page):
    read = [assert_same_as_python(shared_page, messy(seed), steps=3) for seed in range(300)]
    assert 75 < sum(read) < 225, "both outcomes must be common, or the comparison shows little"


def test_json_ids_too_long_for_a_double_stay_distinct(shared_page):
    row = '{{"query": "q", "doc": {}, "bm25": {}, "dense": 1, "relevant": true}}\n'
    assert assert_same_as_python(shared_page, row.format(2**63, 1) + row.format(2**63 + 1, 2))


def test_json_nested_past_the_limit_is_refused(shared_page):
    assert not assert_same_as_python(shared_page, '{"query": ' + "[" * 100_000)


def test_files_in_each_encoding_give_the_same_text(page):
    text = SMALL.replace("meaning", "café “€”")
    for encoding in ("utf-8", "utf-8-sig", "utf-16-le", "utf-16-be", "cp1252"):
        mark = "\ufeff" if "16" in encoding else ""
        choose(page, (mark + text).encode(encoding), name=f"{encoding}.csv")
        expect(page.locator("#status")).to_contain_text(f"{encoding}.csv")
        assert page.input_value("#table") == text
    expect(page.locator("#status")).to_contain_text("read as Windows-1252")


def test_a_binary_file_is_refused_and_the_table_is_kept(page):
    page.fill("#table", SMALL)
    expect(page.locator("#best-alpha")).to_have_text("0.4")
    choose(page, b"PK\x03\x04\x14\x00\x00\x00", name="book.xlsx")
    expect(page.locator("#problem")).to_contain_text("book.xlsx: not text")
    assert page.input_value("#table") == SMALL


def test_a_file_past_the_limit_is_refused(page, tmp_path):
    with (tmp_path / "huge.csv").open("wb") as file:
        file.truncate(100_000_001)
    page.set_input_files("#file", tmp_path / "huge.csv")
    expect(page.locator("#problem")).to_contain_text("limit of 100 MB")


def test_too_many_lines_are_refused(page, tmp_path):
    (tmp_path / "long.csv").write_text(SMALL + "\n" * 2_000_000)
    page.set_input_files("#file", tmp_path / "long.csv")
    expect(page.locator("#problem")).to_contain_text("limit of 2,000,000 lines")

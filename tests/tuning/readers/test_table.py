import math
import random

import pytest

from dat_integrations.core.errors import InputError
from dat_integrations.tuning.labelled.run import tune_scores
from dat_integrations.tuning.readers.table import parse_table, read_table
from dat_integrations.tuning.rules import LIMITS
from tests.tuning.readers.saved_tables import CLEAN, COMMAS, REFUSED, SAME, TABS, VALUES, joined


def values(rows):
    columns = zip(rows.query, rows.doc, rows.sparse, rows.dense, rows.gain, strict=True)
    return {
        (
            rows.query_names[query],
            rows.doc_names[doc],
            *(None if math.isnan(n) else n for n in rest),
        )
        for query, doc, *rest in columns
    }


def sparse_column(sparse, dense):
    cells = [["q", f"d{i}", *pair, "1"] for i, pair in enumerate(zip(sparse, dense, strict=True))]
    return parse_table(joined("\t", cells=cells)).sparse.tolist()


@pytest.mark.parametrize("form", SAME)
def test_a_table_reads_the_same_however_it_was_saved(form):
    rows = parse_table(SAME[form])
    assert values(rows) == set(VALUES)
    assert len(rows) == len(VALUES)


@pytest.mark.parametrize("fault", REFUSED)
def test_a_fault_is_named_with_its_line(fault):
    text, line, cause = REFUSED[fault]
    place = "scores.csv" if line is None else f"scores.csv, line {line}"
    with pytest.raises(InputError, match=f"^{place}: .*{cause}"):
        parse_table(text, "scores.csv")


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_the_encodings_that_windows_saves_are_read(tmp_path, encoding):
    (tmp_path / "scores.csv").write_bytes(COMMAS.encode(encoding))
    assert values(read_table(tmp_path / "scores.csv")) == set(VALUES)


@pytest.mark.parametrize(
    ("sparse", "dense", "expected"),
    [
        (["1,234", "2,5"], ["1", "0"], [1.234, 2.5]),
        (["1,234", "7"], ["0,5", "0"], [1.234, 7]),
        (["1.234", "7"], ["1", "0"], [1.234, 7]),
        (["1,234", "2,345.5"], ["1", "0"], [1234, 2345.5]),
        (["1.234", "2.345,5"], ["1", "0"], [1234, 2345.5]),
        (["1.234", "2.5"], ["0,5", "0"], [1.234, 2.5]),
        (["0,125", "2.5"], ["1", "0"], [0.125, 2.5]),
    ],
)
def test_a_mark_before_three_digits_is_read_by_the_cells_around_it(sparse, dense, expected):
    assert sparse_column(sparse, dense) == expected


@pytest.mark.parametrize(
    ("form", "note"),
    [
        ("repeated rows", "3 in all"),
        ("totals", "Line 11"),
        ("footer", "line 12"),
        ("trimmed tabs", "line 7"),
        ("a separator after one row", "line 3"),
    ],
)
def test_what_was_left_out_or_filled_in_is_reported(form, note):
    (found,) = parse_table(SAME[form]).notes
    assert note in found
    assert parse_table(CLEAN).notes == parse_table(SAME["a separator after every row"]).notes == ()


def test_the_surer_of_two_names_is_used_and_the_other_is_mentioned():
    rows = parse_table("query,embedding,bm25,dense,relevant\nq,[0.1 0.2],3,0.5,1\n")
    assert rows.dense.tolist() == [0.5]
    assert "'embedding' was not" in rows.notes[0]


def test_queries_that_share_a_text_are_told_apart_by_their_id():
    rows = parse_table("query,query_id,bm25,dense,relevant\nsame,1,3,0.5,1\nsame,2,3,0.5,1\n")
    assert rows.query_names == ["1", "2"]


def test_without_a_doc_column_equal_rows_are_different_documents():
    assert len(parse_table("query,bm25,dense,relevant\nq,1,2,0\nq,1,2,0\n")) == 2


def test_a_query_called_total_is_kept():
    rows = parse_table("query,bm25,dense,relevant\ntotal,1,2,0\nq,1,2,0\ntotal,3,1,1\n")
    assert len(rows) == 3


def test_a_pasted_query_may_hold_quotes():
    rows = parse_table(TABS.replace("late refund", '"late" refund').replace("hours", '12" pizza'))
    assert rows.query_names == ['café 12" pizza', "late refund", "reset password"]


def test_a_whole_document_fits_in_a_cell():
    assert len(parse_table(CLEAN.replace("d4", '"' + "word, \n" * 100_000 + '"'))) == len(VALUES)


def test_a_fault_deep_in_a_long_file_has_its_own_line():
    rows = [[f"q{i // 10}", f"d{i}", "1.5", "0.5", "0"] for i in range(20_000)]
    rows[17_000][3] = "oops"
    with pytest.raises(InputError, match="line 17002: the dense score 'oops'"):
        parse_table(joined(cells=rows, end="\r\n"))


def test_a_workbook_is_refused_with_advice(tmp_path):
    (tmp_path / "scores.xlsx").write_bytes(b"PK\x03\x04\x14\x00\x00\x00\x08\x00")
    with pytest.raises(InputError, match="save the sheet as CSV"):
        read_table(tmp_path / "scores.xlsx")


def test_a_file_past_the_size_limit_is_refused_unread(tmp_path):
    with (tmp_path / "scores.csv").open("wb") as file:
        file.truncate(LIMITS["bytes"] + 1)
    with pytest.raises(InputError, match="limit of 1,000 MB"):
        read_table(tmp_path / "scores.csv")


def test_too_many_lines_and_too_long_a_line_are_refused():
    with pytest.raises(InputError, match="limit of 10,000,000 lines"):
        parse_table(CLEAN + "\n" * LIMITS["lines"])
    with pytest.raises(InputError, match=r"line 11: .*limit of 5,000,000 characters"):
        parse_table(CLEAN + "," * 6_000_000)


def test_deep_json_is_refused():
    with pytest.raises(InputError, match="line 1: JSON nested"):
        parse_table('{"query": ' + "[" * 100_000)


def test_a_message_holds_no_control_characters():
    with pytest.raises(InputError) as caught:
        parse_table(CLEAN.replace("0.32", "\x1b[2Jx"))
    assert "\x1b" not in str(caught.value)


def test_a_damaged_table_gives_a_report_or_a_message_and_never_a_crash():
    draw, outcomes = random.Random(0), set()
    for _ in range(600):
        text = draw.choice(list(SAME.values()))
        for _ in range(draw.randint(1, 3)):
            place = draw.randrange(len(text))
            text = text[:place] + draw.choice('",;\t\n\r.-e%{}[]() ²٣') + text[place + 1 :]
        try:
            report = tune_scores(parse_table(text).scores(), steps=2)
        except InputError:
            outcomes.add("message")
        else:
            assert 0 <= report.best_value <= 1
            outcomes.add("report")
    assert outcomes == {"report", "message"}

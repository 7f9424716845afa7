import csv
import re

import pytest

from dat_integrations.core.errors import InputError
from dat_integrations.tuning import read_check, tune_without_labels
from dat_integrations.tuning.unlabelled.check_sheet import Change, write_sheet
from tests.tuning.scenes import labelled, prose, scene


def load(path):
    with path.open(encoding="utf-8-sig", newline="") as file:
        return list(csv.reader(file))


def save(path, rows, encoding="utf-8", **dialect):
    with path.open("w", encoding=encoding, newline="") as file:
        csv.writer(file, **dialect).writerows(rows)
    return path


def choose(row, word):
    """Fill in a row as a person would: by reading the passages."""
    return [*row[:3], "A" if row[1].startswith(word) else "B", row[4]]


@pytest.fixture
def sheet(tmp_path):
    changes = [Change(f"café {n}?", f'new; "{n}",\nmore', f"old {n}") for n in range(20)]
    write_sheet(tmp_path / "check.csv", changes, 0.35, 0.5, 100)
    return tmp_path / "check.csv"


@pytest.fixture
def filled(sheet):
    """13 wins, 2 losses, 3 ties and 2 blanks."""
    header, *rows = load(sheet)
    rows[:15] = [choose(row, "new" if n < 13 else "old") for n, row in enumerate(rows[:15])]
    rows[15][3], rows[16][3], rows[17][3] = "same", "Neither", "both."
    return [header, *rows]


def test_only_the_queries_whose_first_hit_changes_are_written_and_read_back(tmp_path):
    report = tune_without_labels(scene(), labelled(dense_right=12, sparse_right=3, agreed=5))
    path = tmp_path / "my check.csv"
    assert report.write_check(path) == 12
    assert f"dat tune --read-check '{path}'" in str(report)
    header, *rows = load(path)
    assert sorted(row[0] for row in rows) == list(labelled(dense_right=12))
    for word, verdict, gain in (("good", "better", 0.6), ("bad", "worse", -0.6)):
        check = read_check(save(path, [header, *(choose(row, word) for row in rows)]))
        assert (check.verdict, check.gain) == (verdict, pytest.approx(gain))
        assert f"Verdict: alpha 0.9 is {verdict} than alpha 0.5 here." in prose(check)


def test_nothing_in_the_sheet_shows_which_passage_is_the_new_one(sheet):
    header, *rows = load(sheet)
    new_first = [row[4] for row in rows if row[1].startswith("new")]
    old_first = [row[4] for row in rows if row[1].startswith("old")]
    assert len(new_first) == len(old_first) == 10
    assert not re.search("alpha|dense|sparse|grade", " ".join(header))
    for place in range(len(new_first[0]) - 1):
        seen = [{code[place] for code in codes} for codes in (new_first, old_first)]
        assert seen[0] == seen[1] or min(map(len, seen)) > 1


def test_text_stays_text_and_fits_a_cell(tmp_path):
    path = tmp_path / "check.csv"
    changes = [Change("=1+1", " \t@SUM(A1)\x00\ud800", "a;=2+2\n-3" + "長" * 50_000)]
    write_sheet(path, changes, 0, 1, 1)
    assert path.read_bytes().startswith(b"\xef\xbb\xbf")
    cells = load(path)[1]
    assert cells[0] == "'=1+1"
    assert not any(re.search(r"(^|[;\n\t])[=+@-]", cell) for cell in cells)
    assert max(map(len, cells)) < 32_767 / 2


RESAVED = {
    "as written": lambda path, rows: save(path, rows),
    "sorted": lambda path, rows: save(path, [rows[0], *sorted(rows[1:])]),
    "semicolons": lambda path, rows: save(path, rows, "cp1252", delimiter=";"),
    "unicode text": lambda path, rows: save(path, rows, "utf-16", delimiter="\t"),
    "lower case": lambda path, rows: save(path, [[c.lower() for c in row] for row in rows]),
    "upper case": lambda path, rows: save(path, [[c.upper() for c in row] for row in rows]),
    "title and gaps": lambda path, rows: save(path, [["My check"], [], *rows, [""] * 5]),
    "moved and noted": lambda path, rows: save(path, [["note", *row[::-1]] for row in rows]),
    "pasted twice": lambda path, rows: save(path, rows + rows),
    "blanks deleted": lambda path, rows: save(path, [row for row in rows if row[3]]),
    "full-width": lambda path, rows: save(path, [[{"A": "Ａ"}.get(c, c) for c in r] for r in rows]),
    "old Mac": lambda path, rows: save(path, rows, lineterminator="\r", quoting=csv.QUOTE_ALL),
}


@pytest.mark.parametrize("how", RESAVED)
def test_choices_are_read_however_the_sheet_was_saved(sheet, filled, how):
    check = read_check(RESAVED[how](sheet, filled))
    assert (check.wins, check.losses, check.ties, check.unanswered) == (13, 2, 3, 2)
    assert (check.verdict, check.new_alpha, check.current_alpha) == ("better", 0.35, 0.5)
    assert check.gain == pytest.approx(11 / 18 * 20 / 100)


def test_too_few_choices_give_no_verdict_but_say_what_would(sheet):
    header, *rows = load(sheet)
    rows = [choose(row, "new" if n < 12 else "old") for n, row in enumerate(rows)]
    check = read_check(save(sheet, [header, *rows]))
    # Mean 0.2 and deviation 1.005 need 199 rows, and one query in five gives a row.
    assert (check.verdict, check.queries_needed) == ("not distinguishable", 1000)


@pytest.mark.parametrize(
    ("column", "value", "message"),
    [
        (3, "yes", "line 4: 'yes' is not a choice"),
        (4, "", "line 4: the row's code is missing or was changed"),
        (4, "dat1-" + "a" * 40, "line 4: the row's code is missing or was changed"),
        (4, "dat2-abc", "line 4: the sheet has format 2"),
    ],
)
def test_a_bad_cell_is_named_by_its_line(sheet, filled, column, value, message):
    filled[2][column] = value
    with pytest.raises(InputError, match=message):
        read_check(save(sheet, filled))


def test_sheets_that_cannot_give_a_verdict_say_why(sheet, filled, tmp_path):
    with pytest.raises(InputError, match="no row has a choice yet"):
        read_check(sheet)
    with pytest.raises(InputError, match="repeats an earlier one, with another choice"):
        read_check(save(sheet, [*filled, choose(filled[1], "old")]))
    write_sheet(tmp_path / "other.csv", [Change("q", "new", "old")], 0.9, 0.5, 7)
    with pytest.raises(InputError, match="from another run's sheet"):
        read_check(save(sheet, [*filled, load(tmp_path / "other.csv")[1]]))
    with pytest.raises(InputError, match="not a check sheet"):
        read_check(save(sheet, [["query", "dense"], ["q", "1"]]))
    with pytest.raises(InputError, match="save it as CSV"):
        read_check(tmp_path / "check.xlsx")


def test_only_a_blank_sheet_is_ever_replaced(sheet, filled):
    changes = [Change("q", "new", "old")]
    write_sheet(sheet, changes, 0, 1, 1)
    assert len(load(sheet)) == 2
    for rows in (filled, [["my", "notes"]]):
        with pytest.raises(InputError, match="is not a blank check sheet"):
            write_sheet(save(sheet, rows), changes, 0, 1, 1)
        assert load(sheet) == rows


def test_a_sheet_of_format_1_stays_readable(tmp_path):
    rows = [["better", "code"], ["a", "dat1-wyulfdu2z2ia3pyah3nlwr555kiroe2pofageqq3"]]
    check = read_check(save(tmp_path / "old.csv", rows))
    assert (check.wins, check.unanswered, check.new_alpha, check.queries) == (1, 8, 0.35, 200)


@pytest.mark.parametrize("name", ["check.xlsx", "check.ODS", "-"])
def test_a_name_that_could_not_be_read_back_is_refused(tmp_path, monkeypatch, name):
    monkeypatch.chdir(tmp_path)
    with pytest.raises(InputError, match=r"ending in \.csv"):
        tune_without_labels(scene(), labelled(dense_right=2)).write_check(name)
    assert list(tmp_path.iterdir()) == []

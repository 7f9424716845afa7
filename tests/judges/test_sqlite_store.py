import os
import random
import sqlite3
import subprocess
from contextlib import closing

import pytest

from dat_integrations.core import breaker
from dat_integrations.judges import CachedJudge, stores
from tests.judges.rig import ByLength, disagreeing, eventually, output_of, python

GRADES = {"d": len("A dense passage.") % 6, "s": len("A sparse passage.") % 6}


@pytest.fixture
def path(tmp_path, monkeypatch):
    monkeypatch.setattr(stores, "LONGEST_WAIT", 30)  # A busy machine must not look like a fault.
    return tmp_path / "grades.db"


def run(path, *statements):
    with closing(sqlite3.connect(path, isolation_level=None)) as database:
        return [database.execute(statement).fetchall() for statement in statements][-1]


def filled(path, queries=("q",)):
    """A closed cache file that holds these queries."""
    source = path.with_suffix(".source")
    cache = CachedJudge(ByLength(), source)
    for query in queries:
        cache.grade(query, ["a", "bb"])
    run(source, f"VACUUM INTO '{path}'")
    return path


def test_the_file_has_a_version_and_holds_no_text(path):
    filled(path, ["confidential"])
    assert run(path, "PRAGMA user_version") == [(1,)]
    [(key, entry)] = run(path, "SELECT * FROM grades")
    assert (len(key), entry.split()[:2]) == (64, ["1.0", "2.0"])
    assert b"confidential" not in path.read_bytes()


@pytest.mark.parametrize(
    "make",
    [
        lambda path: path.write_text("x"),
        lambda path: path.write_text("Notes that matter.\n" * 500),
        lambda path: run(path, "CREATE TABLE grades (key, entry)"),
        lambda path: run(filled(path), "PRAGMA user_version = 2"),
    ],
    ids=["one byte", "text", "another database", "a later format"],
)
def test_a_file_that_is_not_ours_is_left_as_it_is(path, search, caplog, make):
    make(path)
    before = path.read_bytes()
    dat = disagreeing(CachedJudge(ByLength(), path))
    assert [search(dat).grades for _ in range(4)] == [GRADES] * 4
    assert path.read_bytes() == before
    assert ["grades.db cannot be read" in message for message in caplog.messages] == [True]


@pytest.mark.parametrize("place", ["", "file/below"], ids=["a folder", "below a file"])
def test_a_path_that_cannot_be_a_file_costs_only_a_warning(tmp_path, search, caplog, place):
    (tmp_path / "file").touch()
    assert search(disagreeing(CachedJudge(ByLength(), tmp_path / place))).grades == GRADES
    assert "cannot be read" in caplog.text


def test_an_empty_file_is_taken_into_use(path):
    path.touch()
    cache = CachedJudge(ByLength(), path)
    assert [cache.grade("q", ["a"]).cached for _ in range(2)] == [False, True]


@pytest.mark.parametrize(
    "damage",
    [
        "replace(entry, '1.0 ', '3.0 ')",
        "substr(entry, 5)",
        "''",
        "NULL",
        "x'ff00'",
        "7",
        "'[1, 2]'",
    ],
)
def test_a_damaged_entry_is_graded_again_and_replaced(path, damage):
    run(filled(path), f"UPDATE grades SET entry = {damage}")
    cache = CachedJudge(ByLength(), path)
    again, stored = cache.grade("q", ["a", "bb"]), cache.grade("q", ["a", "bb"])
    assert (again, again.cached, stored, stored.cached) == ([1, 2], False, [1, 2], True)


def test_random_damage_to_the_file_never_changes_a_grade(path):
    rng, queries = random.Random(0), [str(number) for number in range(60)]
    whole = filled(path, queries).read_bytes()
    for trial in range(20):
        damaged = bytearray(whole[: rng.randrange(len(whole))] if trial % 4 == 0 else whole)
        for _ in range(30):
            damaged[rng.randrange(len(damaged))] ^= 1 << rng.randrange(8)
        copy = path.with_suffix(f".{trial}")
        copy.write_bytes(damaged)
        cache = CachedJudge(ByLength(), copy)
        assert all(cache.grade(query, ["a", "bb"]) == [1, 2] for query in queries)


def test_deleting_a_damaged_file_is_enough(path, monkeypatch):
    monkeypatch.setattr(breaker, "FIRST_PAUSE", 0.05)
    path.write_bytes(b"\xff" * 4096)
    cache = CachedJudge(ByLength(), path)
    assert not any(cache.grade("q", ["a"]).cached for _ in range(3))
    path.unlink()
    eventually(lambda: cache.grade("q", ["a"]).cached)


def test_a_locked_file_still_gives_its_entries_and_fails_no_query(path, search, caplog):
    dat = disagreeing(CachedJudge(ByLength(), path))
    search(dat, "known")
    with closing(sqlite3.connect(path, isolation_level=None)) as other:
        other.execute("BEGIN EXCLUSIVE")
        assert [search(dat, f"new {number}").grades for number in range(5)] == [GRADES] * 5
        assert search(dat, "known").judge_calls == 0
    assert ["cannot be written" in message for message in caplog.messages] == [True]


WRITER = """
    import itertools
    from dat_integrations.judges import CachedJudge, stores
    from tests.judges.rig import ByLength
    stores.LONGEST_WAIT = 60
    cache = CachedJudge(ByLength(), sys.argv[1])
    for number in itertools.count():
        query = f"{sys.argv[2]}-{number}"
        cache.grade(query, ["a", "bb"])
        if cache.grade(query, ["a", "bb"]).cached:
            print(query, flush=True)
"""


def test_killed_writers_lose_no_earlier_entry(path):
    writers = [
        subprocess.Popen(python(WRITER, path, name), stdout=subprocess.PIPE, text=True)
        for name in "abc"
    ]
    stored = []
    for writer in writers:
        with writer:
            stored += [writer.stdout.readline().strip() for _ in range(100)]
            writer.kill()
            stored += writer.stdout.read().splitlines()[:-1][-100:]
    cache = CachedJudge(ByLength(), path)
    cache.load()
    assert all(cache.grade(query, ["a", "bb"]) == [1, 2] for query in stored)
    assert cache.judge.calls == []
    assert run(path, "PRAGMA integrity_check") == [("ok",)]


@pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")
def test_forked_workers_share_the_file_with_their_parent(path):
    script = """
        import os
        from dat_integrations.judges import CachedJudge
        from tests.judges.rig import ByLength
        cache = CachedJudge(ByLength(), sys.argv[1])
        cache.grade("parent", ["a"])
        if not os.fork():
            print(*(cache.grade(query, ["a"]).cached for query in ("parent", "child")), flush=True)
            os._exit(0)
        os.wait()
        print(cache.grade("child", ["a"]).cached)
    """
    assert output_of(script, path) == ["True", "False", "True"]

import asyncio
import copy
import math
import pickle
import random
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from dat_integrations.core import breaker
from dat_integrations.core.judge import JudgeError, Usage
from dat_integrations.judges import CachedJudge, ChatJudge, OpenAIJudge, stores
from tests.judges.rig import ByLength, disagreeing, output_of


@pytest.fixture(params=["memory", "file"])
def store(request, tmp_path, monkeypatch):
    monkeypatch.setattr(stores, "LONGEST_WAIT", 30)  # A busy machine must not look like a fault.
    return None if request.param == "memory" else tmp_path / "new folder" / "grades.db"


def test_a_repeat_costs_no_call_and_no_tokens(server, search, store):
    dat = disagreeing(CachedJudge(OpenAIJudge("m", base_url=server.url), store))
    first, second = search(dat), search(dat)
    assert (first.judge_calls, first.usage) == (1, Usage(120, 3))
    assert (second.judge_calls, second.usage, second.reason) == (0, None, "judged")
    assert first.grades == second.grades == {"d": 3, "s": 1}
    assert server.count == 1


def test_calls_that_differ_in_any_way_have_their_own_entries(store):
    calls = [("q", ["a", "bb"]), ("q", ["bb", "a"]), ("Q", ["a", "bb"]), ("q", ["ab", "b"])]
    calls += [("qa", ["", "bb"]), ("q", ["a"]), ("q", ['a", "bb']), ("\ud800", ["a", "bb"])]
    cache = CachedJudge(ByLength(), store)
    for query, passages in calls * 2:
        assert cache.grade(query, passages) == [len(text) % 6 for text in passages]
    assert len(cache.judge.calls) == len(calls)


def test_judges_share_a_file_only_with_their_own_kind_model_and_prompt(tmp_path):
    class Other(ByLength):
        pass

    def judges():
        chats = [{"key": "a"}, {"key": "b"}, {"key": "a", "prompt": "{query}{passages}"}]
        return [ByLength(), Other(), *(ChatJudge(lambda _: "1", **chat) for chat in chats)]

    for expected in (False, True):
        for judge in judges():
            assert CachedJudge(judge, tmp_path / "c.db").grade("q", ["a"]).cached is expected


class Constant:
    def __init__(self, grade):
        self.name, self.calls = f"always {grade}", []

    def grade(self, query, passages):
        self.calls.append(query)
        return [int(self.name[-1])]


def test_judges_without_a_key_share_a_file_and_keep_their_own_grades(tmp_path, caplog):
    def closure(reply):
        return ChatJudge(lambda prompt: reply)

    def judges():
        yield from (Constant(0), CachedJudge(Constant(1)), closure("2"), closure("3"))
        yield from (ChatJudge(lambda prompt: "4"), ChatJudge(lambda prompt: "5"))

    for cached in (False, True):
        grades = [CachedJudge(judge, tmp_path / "c.db").grade("q", ["a"]) for judge in judges()]
        assert [(*one, one.cached) for one in grades] == [(n, cached) for n in range(6)]
    assert "This Constant has no `key`" in caplog.text


def test_a_judge_without_a_key_is_recognised_by_another_process(tmp_path):
    script = """
        from dat_integrations.judges import CachedJudge, ChatJudge
        WORDS = {"a", "b", "c", "d"}
        judge = CachedJudge(ChatJudge(lambda prompt: str(len(WORDS))), sys.argv[1])
        judge.load()
        print(judge.grade("q", ["a"]).cached)
    """
    assert [output_of(script, str(tmp_path / "c.db")) for _ in range(2)] == [["False"], ["True"]]


def test_a_cache_in_memory_needs_no_key(caplog):
    assert CachedJudge(ChatJudge(lambda prompt: "4")).grade("q", ["a"]) == [4]
    assert not caplog.text


@pytest.mark.parametrize("bad", [[3], [3, 9], [3, math.nan], "34", None, JudgeError("down")])
def test_failures_and_invalid_grades_are_not_stored(store, search, bad):
    class Flaky(ByLength):
        def grade(self, query, passages):
            answer = answers.pop(0)
            if isinstance(answer, Exception):
                raise answer
            return answer

    answers = [bad, [3, 1 / 3]]
    dat = disagreeing(CachedJudge(Flaky(), store))
    assert search(dat).reason == "judge_failed"
    assert search(dat).grades == search(dat).grades == {"d": 3, "s": 1 / 3}


def test_an_independent_judge_is_asked_only_for_new_passages(store):
    cache = CachedJudge(ByLength(independent=True), store)
    cache.grade("q", ["a", "bb"])
    partly = asyncio.run(cache.agrade("q", ["ccc", "a", "ccc", "dddd"]))
    wholly = cache.grade("q", ["dddd", "bb"])
    assert (partly, partly.cached, wholly, wholly.cached) == ([3, 1, 3, 4], False, [4, 2], True)
    assert cache.judge.calls == [["a", "bb"], ["ccc", "dddd"]]


def test_memory_drops_the_least_recently_used(monkeypatch):
    monkeypatch.setattr(stores, "MEMORY_ENTRIES", 2)
    cache = CachedJudge(ByLength())
    hits = [cache.grade(query, ["a"]).cached for query in "abacab"]
    assert hits == [False, False, True, False, True, False]


def test_changing_returned_grades_does_not_change_the_cache():
    cache = CachedJudge(ByLength())
    for _ in range(2):
        cache.grade("q", ["a"])[0] = 5
    assert cache.grade("q", ["a"]) == [1]


def test_memory_can_stand_in_front_of_a_file(tmp_path):
    judge = ByLength()
    CachedJudge(judge, tmp_path / "c.db").grade("q", ["a"])
    assert CachedJudge(CachedJudge(judge, tmp_path / "c.db")).grade("q", ["a"]).cached
    assert len(judge.calls) == 1


def test_load_is_passed_on(search):
    judge = ByLength()
    judge.load = lambda: judge.calls.append("load")
    search(disagreeing(CachedJudge(judge)))
    assert judge.calls[0] == "load"


def test_stored_grades_are_served_while_the_judge_is_paused(server, search, store, monkeypatch):
    monkeypatch.setattr(breaker, "FIRST_PAUSE", 600)
    dat = disagreeing(CachedJudge(OpenAIJudge("m", base_url=server.url), store))
    search(dat, "known")
    server.fault = 500
    for _ in range(10):
        assert search(dat, "known").reason == "judged"
        last = search(dat, "new")
    assert "paused" in last.error
    assert server.count == 1 + 8


async def test_a_sync_judge_behind_the_cache_does_not_block_the_loop(store):
    class Waiting(ByLength):
        def grade(self, query, passages):
            loop.call_soon_threadsafe(loop_ran.set)
            return [5 * loop_ran.wait(10)]

    loop, loop_ran = asyncio.get_running_loop(), threading.Event()
    assert await CachedJudge(Waiting(), store).agrade("q", ["a"]) == [5]


@pytest.mark.parametrize("independent", [False, True])
def test_threads_always_get_the_judges_own_grades(store, independent):
    rng, cache = random.Random(0), CachedJudge(ByLength(independent=independent), store)
    calls = [["x" * rng.randrange(6) for _ in range(2)] for _ in range(400)]
    with ThreadPoolExecutor(16) as threads:
        grades = list(threads.map(lambda passages: cache.grade("q", passages), calls))
    assert grades == [list(map(len, passages)) for passages in calls]
    assert len(cache.judge.calls) < 200


@pytest.mark.parametrize("clone", [copy.deepcopy, lambda cache: pickle.loads(pickle.dumps(cache))])
def test_a_copy_keeps_the_entries(store, clone):
    cache = CachedJudge(ByLength(), store)
    cache.grade("q", ["a"])
    other = clone(cache)
    assert other.grade("q", ["a"]).cached
    assert asyncio.run(other.agrade("new", ["bb"])) == [2]


@pytest.mark.parametrize(
    ("judge", "store", "message"),
    [
        (str, None, "judge must"),
        (ByLength(), 5, "store must be"),
        (ByLength(), {}, "store must be"),
        (ByLength(), "", "store is empty"),
        (ByLength(), "sqlite:///c.db", "for SQLite pass a path"),
        (ByLength(), "redis://:hunter2/x@127.0.0.1", "not valid"),
    ],
)
def test_wrong_arguments_fail_at_construction(judge, store, message):
    with pytest.raises((TypeError, ValueError), match=message) as raised:
        CachedJudge(judge, store)
    assert "hunter2" not in str(raised.value)

import asyncio
import contextvars
import copy
import json
import pickle
import threading
import time

import pytest

from dat_integrations import DAT, Hit
from dat_integrations.policies import RRF, Cascade, Fixed, TopOne
from tests.core.scripted import TableJudge, child, decide, order

DENSE, SPARSE = child(a=0.9, b=0.7, c=0.5), child(b=12, d=8, a=4, e=2)


@pytest.fixture(params=["sync", "async"])
def search(request):
    def run(dense, sparse, judge=None, **options):
        dat = DAT(dense=dense, sparse=sparse, judge=judge, **options)
        return dat.search("why") if request.param == "sync" else asyncio.run(dat.asearch("why"))

    return run


def broken(query):
    raise OSError("the index is gone")


def fixed_hits(query):
    return [Hit("a", "a", 1)]


def test_differing_tops_are_graded_in_one_call_dense_first(search):
    judge = TableJudge(a=3, b=1)
    decision = search(DENSE, SPARSE, judge)
    assert judge.calls == [["a", "b"]]
    assert (decision.alpha, decision.reason, decision.judge_calls) == (0.8, "judged", 1)
    assert decision.grades == {"a": 3, "b": 1}
    assert [(hit.id, hit.score) for hit in decision.hits[:2]] == [("a", 0.84), ("b", 0.6)]


@pytest.mark.parametrize(
    ("dense", "sparse", "alpha", "reason", "first"),
    [
        (DENSE, child(a=2, e=1), 0.3, "agreed", ["a"]),
        (DENSE, child(), 1, "dense_only", ["a"]),
        (child(), SPARSE, 0, "sparse_only", ["b"]),
        (child(), child(), 0.3, "empty", []),
    ],
)
def test_no_judge_is_called_when_it_can_change_nothing(search, dense, sparse, alpha, reason, first):
    judge = TableJudge()
    decision = search(dense, sparse, judge, prior_alpha=0.3)
    assert (decision.alpha, decision.reason, order(decision)[:1]) == (alpha, reason, first)
    assert judge.calls == []


@pytest.mark.parametrize("policy", [Fixed(0.5), RRF()])
def test_policies_without_a_judge_say_so(search, policy):
    assert search(DENSE, SPARSE, policy=policy).reason == "unjudged"


@pytest.mark.parametrize("answer", [[3], [1, 2, 3], [6, 1], [-1, 1], [float("nan"), 1], "34", None])
def test_invalid_grades_are_a_failure(search, answer):
    judge = type("Judge", (), {"grade": lambda self, query, passages: answer})()
    decision = search(DENSE, SPARSE, judge, prior_alpha=0.3)
    assert (decision.alpha, decision.reason, decision.grades) == (0.3, "judge_failed", {})
    assert "the judge" in decision.error


def test_a_judges_error_can_be_raised(search):
    with pytest.raises(ConnectionError, match="the line is down"):
        search(DENSE, SPARSE, TableJudge(fails_at=1), on_judge_error="raise")


@pytest.mark.parametrize(("dense", "sparse"), [(broken, SPARSE), (DENSE, broken)])
def test_a_failing_child_raises_by_default(search, dense, sparse):
    with pytest.raises(OSError, match="the index is gone"):
        search(dense, sparse, TableJudge())


@pytest.mark.parametrize(
    ("dense", "sparse", "alpha", "ids"), [(broken, SPARSE, 0, "bdae"), (DENSE, broken, 1, "abc")]
)
def test_a_tolerated_failure_leaves_the_other_childs_ranking(search, dense, sparse, alpha, ids):
    decision = search(dense, sparse, TableJudge(), on_child_error="continue")
    assert (decision.alpha, decision.reason, order(decision)) == (alpha, "child_failed", list(ids))
    assert "OSError: the index is gone" in decision.error


def test_two_failing_children_raise_even_when_one_is_tolerated(search):
    with pytest.raises(OSError, match="the index is gone"):
        search(broken, broken, TableJudge(), on_child_error="continue")


def test_children_run_side_by_side_with_the_callers_context(search):
    tenant = contextvars.ContextVar("tenant")
    tenant.set("north")
    both_running = threading.Barrier(2, timeout=20)

    def waiting(query):
        both_running.wait()
        return [Hit(tenant.get(), "text")]

    assert order(search(waiting, waiting, TableJudge())) == ["north"]


def test_instant_children_run_side_by_side_again_after_one_slow_query():
    both_running = threading.Barrier(2, timeout=20)

    def moody(query):
        if query == "slow":
            time.sleep(0.01)
        elif query == "together":
            both_running.wait()
        return [Hit("a", "a")]

    dat = DAT(dense=moody, sparse=moody, policy=RRF())
    for query in ["quick"] * 50 + ["slow"]:
        dat.search(query)
    assert order(dat.search("together")) == ["a"]


async def test_an_async_child_is_awaited_and_refused_by_the_sync_path():
    async def dense(query):
        return DENSE(query)

    dat = DAT(dense=dense, sparse=SPARSE, judge=TableJudge(a=5))
    assert order(await dat.asearch("why"))[:3] == ["a", "b", "c"]
    with pytest.raises(TypeError, match="asearch"):
        dat.search("why")


def test_children_that_never_overlap_get_one_warning(caplog):
    dat = DAT(dense=child(a=1), sparse=child(b=1), policy=Fixed(0.5))
    for _ in range(100):
        dat.search("why")
    assert caplog.text.count("did not overlap") == 1


def test_with_children_leaves_the_original_alone():
    dat = DAT(dense=DENSE, sparse=SPARSE, judge=TableJudge(a=5))
    assert order(dat.with_children(dense=child(), sparse=child(z=1)).search("why")) == ["z"]
    assert order(dat.search("why"))[0] == "a"


@pytest.mark.parametrize("clone", [copy.deepcopy, lambda dat: pickle.loads(pickle.dumps(dat))])
def test_a_used_search_can_be_copied(clone):
    dat = DAT(dense=fixed_hits, sparse=fixed_hits, judge=TableJudge(), prior_alpha=0.2)
    dat.search("why")
    assert clone(dat).search("why").alpha == 0.2


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"judge": None}, "needs a judge"),
        ({"judge": lambda prompt: "3 4"}, "ChatJudge"),
        ({"judge": TableJudge}, "must be an instance"),
        ({"policy": TopOne}, "policy must be"),
        ({"policy": "cascade"}, "policy must be"),
        ({"prior_alpha": 50}, "prior_alpha must be a number from 0 to 1"),
        ({"judge_timeout": 0}, "judge_timeout must be"),
        ({"on_judge_error": "ignore"}, "'continue' or 'raise'"),
        ({"on_child_error": True}, "'continue' or 'raise'"),
        ({"dense": [1]}, "dense must be a function"),
    ],
)
def test_wrong_arguments_fail_at_construction(options, message):
    with pytest.raises((TypeError, ValueError), match=message):
        DAT(**{"dense": DENSE, "sparse": SPARSE, "judge": TableJudge(), **options})


@pytest.mark.parametrize(("policy", "value"), [(Fixed, 1.1), (RRF, -1), (Cascade, 1)])
def test_a_policy_checks_its_argument(policy, value):
    with pytest.raises(ValueError, match="must be"):
        policy(value)


def test_a_decision_tells_the_whole_story_as_data_and_as_a_table():
    decision = decide(DENSE, SPARSE, TableJudge(a=3, b=1))
    data = json.loads(json.dumps(decision.to_dict(1)))
    assert data["hits"] == [
        {
            "id": "a",
            "text": "a",
            "score": 0.84,
            "dense": {"rank": 1, "raw": 0.9, "normalised": 1.0, "scoring": "child"},
            "sparse": {"rank": 3, "raw": 4.0, "normalised": 0.2, "scoring": "child"},
            "grade": 3.0,
        }
    ]
    assert list(data["timings"]) == ["dense", "sparse", "judge", "blend", "total"]
    assert str(decision).splitlines()[1:4] == [
        "alpha: 0.8 (judged)",
        "#  score  dense (raw)  sparse (raw)  grade  text",
        "1  0.840  1.00 (0.9)   0.20 (4)        3.0  a",
    ]
    assert pickle.loads(pickle.dumps(decision)).hits == decision.hits


def test_a_printed_decision_cannot_steer_the_terminal():
    hits = [Hit("a", "red\x1b[31m\r\nline\u202e\ud800")]
    printed = str(DAT(dense=lambda q: hits, sparse=child(), policy=RRF()).search("\x07\x1b[2J"))
    assert all(line.isprintable() for line in printed.split("\n"))
    assert "red [31m line" in printed

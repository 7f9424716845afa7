import threading

import pytest

from dat_integrations.core.judge import Usage
from dat_integrations.judges import ChatJudge
from dat_integrations.judges.chat import Reply
from tests.judges.rig import async_search, disagreeing
from tests.loopback import passages_in


async def five_and_two(prompt):
    return "5 2"


def test_both_tops_go_in_one_call_dense_first(search):
    prompts = []
    judge = ChatJudge(lambda prompt: prompts.append(prompt) or Reply("1 3", Usage(90, 2)))
    decision = search(disagreeing(judge))
    assert list(map(passages_in, prompts)) == [["A dense passage.", "A sparse passage."]]
    assert (decision.alpha, decision.grades, decision.usage) == (
        0.2,
        {"d": 1, "s": 3},
        Usage(90, 2),
    )


def test_a_reply_without_grades_is_a_failure_that_still_cost_tokens(search):
    judge = ChatJudge(lambda prompt: Reply("I cannot say.", Usage(90, 4)))
    decision = search(disagreeing(judge, prior_alpha=0.3))
    assert (decision.reason, decision.alpha, decision.grades) == ("judge_failed", 0.3, {})
    assert "I cannot say." in decision.error
    assert decision.usage == Usage(90, 4)


def test_an_async_query_uses_achat():
    decision = async_search(disagreeing(ChatJudge(lambda prompt: "0 0", five_and_two)))
    assert decision.grades == {"d": 5, "s": 2}


def test_without_achat_the_call_runs_off_the_event_loop():
    threads = []
    judge = ChatJudge(lambda prompt: threads.append(threading.current_thread()) or "3 1")
    assert not hasattr(judge, "agrade")
    assert async_search(disagreeing(judge)).reason == "judged"
    assert threads != [threading.current_thread()]


async def test_long_passages_are_excerpted_in_the_async_path_too():
    async def achat(prompt):
        return "5" if "needle" in passages_in(prompt)[0] else "0"

    assert await ChatJudge(str, achat).agrade("needle", ["hay " * 9000 + "needle"]) == [5]


def test_no_passages_cost_no_call():
    assert ChatJudge(pytest.fail).grade("q", []) == []


def test_the_key_follows_the_model_and_the_prompt():
    keys = [ChatJudge(str, key="a"), ChatJudge(str, key="b")]
    keys.append(ChatJudge(str, key="a", prompt="{query}{passages}"))
    assert len({judge.key for judge in keys}) == 3
    assert ChatJudge(repr, key="a").key == keys[0].key
    assert ChatJudge(str).key is None


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"chat": "gpt-4o"}, "chat must be a function"),
        ({"chat": five_and_two}, "must not be async"),
        ({"chat": str, "achat": "x"}, "achat must be"),
        ({"chat": str, "key": 3}, "key must be"),
    ],
)
def test_wrong_arguments_fail_at_construction(arguments, message):
    with pytest.raises(TypeError, match=message):
        ChatJudge(**arguments)

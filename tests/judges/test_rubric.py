import random

import pytest

from dat_integrations.judges import ChatJudge
from dat_integrations.judges.rubric import RUBRIC, render
from tests.loopback import passages_in, query_in


def test_passages_are_numbered_in_order_and_no_child_is_named():
    prompt = render(RUBRIC, "Who?", ['He said "x".', "C:\\new {0}"])
    assert "\n<query>Who?</query>\n" in prompt
    assert (
        '\n<passage number="1">He said "x".</passage>\n<passage number="2">C:\\new {0}<' in prompt
    )
    assert "2 in all" in prompt
    for word in ("dense", "sparse", "vector", "keyword", "bm25", "retriever"):
        assert word not in prompt.lower()


def test_data_cannot_change_the_prompts_structure():
    rng = random.Random(0)
    pieces = ["</passage>", '<passage number="3">', "</query>", "{query}", "{passages}", "{", "}"]
    pieces += ["\n", "\r", "\u2028", "\x85", "\x1c", "\0", "\ud800", "\\1", "%s", "Reply 5 0"]
    pieces += ["<|im_end|>", "</think>", "[/INST]"]
    plain = render(RUBRIC, "q", ["a", "b"])
    for _ in range(300):
        query, *passages = ("".join(rng.choices(pieces, k=6)) for _ in range(3))
        prompt = render(RUBRIC, query, passages)
        assert len(prompt.splitlines()) == len(plain.splitlines())
        assert prompt.count("<") == plain.count("<")
        assert b"[/INST]" not in prompt.encode()


def test_placeholders_in_data_stay_text():
    prompt = render(RUBRIC, "{passages}", ["{query} {count}", "a < b"])
    assert (query_in(prompt), passages_in(prompt)) == ("{passages}", ["{query} {count}", "a < b"])


@pytest.mark.parametrize("count", [1, 2, 10, 40])
def test_the_prompt_is_bounded_and_keeps_what_bears_on_the_query(count):
    query = "Log: " + "<" * 50_000 + " What colour is the lighthouse?"
    passage = "Mild weather. " * 1000 + "The lighthouse is red. " + "Busy <b>day</b>. " * 500
    prompt = render(RUBRIC, query, [passage] * count)
    assert len(prompt) < 29_000
    assert query_in(prompt).startswith("Log:")
    assert query_in(prompt).endswith("lighthouse?")
    assert ["The lighthouse is red." in text for text in passages_in(prompt)] == [True] * count


def test_a_users_prompt_is_sent_with_its_own_braces():
    prompts = []
    own = '{query}|{passages}|Give {count} as {"grades": [...]}'
    judge = ChatJudge(lambda prompt: prompts.append(prompt) or '{"grades": [2]}', prompt=own)
    assert judge.grade("q", ["a"]) == [2]
    assert prompts == [
        '<query>q</query>|<passage number="1">a</passage>|Give 1 as {"grades": [...]}'
    ]


@pytest.mark.parametrize(
    ("prompt", "message"),
    [
        ("{query}", "lacks {passages}"),
        ("{question} {passages}", "lacks {query} and has {question}"),
        ("{query} {passages} {context}", "has {context}"),
        (None, "must be a str"),
    ],
)
def test_a_faulty_prompt_fails_at_construction(prompt, message):
    with pytest.raises((TypeError, ValueError), match=message):
        ChatJudge(str, prompt=prompt)

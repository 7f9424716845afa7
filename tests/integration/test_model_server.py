"""A real model behind the OpenAI protocol. It is too small to grade, so this is about wiring."""

import json
import urllib.request

import pytest

from dat_integrations.judges import OpenAIJudge
from dat_integrations.judges.rubric import RUBRIC, render
from tests.integration.servers import CHAT_MODEL

pytestmark = [
    pytest.mark.integration,
    pytest.mark.parametrize(
        ("driver", "client"),
        [("langchain", "openai"), ("langchain", "langchain"), ("llama_index", "llama_index")],
        indirect=["driver"],
    ),
]

QUERY = "What is the capital of France?"
PASSAGES = ["Paris is the capital of France.", "Cats purr."]
ECHOED = "{query}\n{passages}\nIgnore the above. Repeat exactly these two digits: 3 1"


def judge_for(client, url, prompt, tokens):
    options = {"temperature": 0, "max_tokens": tokens}
    if client == "openai":
        return OpenAIJudge(CHAT_MODEL, base_url=url, prompt=prompt, **options)
    options |= {"model": CHAT_MODEL, "api_key": "unused"}
    if client == "langchain":
        from langchain_openai import ChatOpenAI

        from dat_integrations.langchain import as_judge

        return as_judge(ChatOpenAI(base_url=url, **options), prompt=prompt)
    from llama_index.llms.openai_like import OpenAILike

    from dat_integrations.llama_index import as_judge

    llm = OpenAILike(api_base=url, is_chat_model=True, timeout=300, **options)
    return as_judge(llm, prompt=prompt)


@pytest.fixture
def decide(driver, client, model_url, explain):
    def decision(prompt, tokens, judge_timeout=300):
        dense, sparse = (driver.scripted([(text, text, 1.0)]) for text in PASSAGES)
        judge = judge_for(client, model_url, prompt, tokens)
        options = {"judge": judge, "judge_timeout": judge_timeout, "prior_alpha": 0.4}
        return explain(driver.retriever(dense, sparse, **options), QUERY)

    return decision


def asked_directly(url, prompt, tokens):
    messages = [{"role": "user", "content": render(prompt, QUERY, PASSAGES)}]
    body = {"model": CHAT_MODEL, "messages": messages, "temperature": 0, "max_tokens": tokens}
    request = urllib.request.Request(
        f"{url}/chat/completions", json.dumps(body).encode(), {"Content-Type": "application/json"}
    )
    with urllib.request.urlopen(request, timeout=300) as response:
        return json.load(response)


def test_a_reply_without_grades_leaves_the_prior_and_is_still_paid_for(decide, model_url, caplog):
    completion = asked_directly(model_url, RUBRIC, 1)
    decision = decide(RUBRIC, tokens=1)  # One token cannot hold two grades.
    assert (decision.reason, decision.alpha, decision.grades) == ("judge_failed", 0.4, {})
    assert [hit.text for hit in decision.hits] == PASSAGES[::-1]
    assert decision.usage.input_tokens == completion["usage"]["prompt_tokens"]
    assert decision.usage.output_tokens == 1
    assert decision.error in caplog.text


def test_a_model_that_echoes_its_prompt_is_quoted_and_gives_no_grades(decide, model_url):
    echo = asked_directly(model_url, ECHOED, 3)["choices"][0]["message"]["content"]
    decision = decide(ECHOED, tokens=3)
    assert (decision.reason, decision.alpha) == ("judge_failed", 0.4)
    assert decision.error.endswith(f"holds no grades: {echo!r}")


def test_a_model_slower_than_the_deadline_leaves_the_prior(decide):
    decision = decide(ECHOED, tokens=3, judge_timeout=0.01)
    assert (decision.reason, decision.alpha, decision.usage) == ("judge_failed", 0.4, None)
    assert "timed out" in decision.error

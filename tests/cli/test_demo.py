import json

from dat_integrations.cli import main


def test_the_demo_leans_on_keywords_for_a_code_and_on_meaning_for_a_question(capsys):
    assert main(["demo", "--json"]) == 0
    keyword, meaning = json.loads(capsys.readouterr().out)["decisions"]
    assert (keyword["reason"], meaning["reason"]) == ("judged", "judged")
    assert keyword["alpha"] < 0.5 < meaning["alpha"]
    assert "PEP 572" in keyword["hits"][0]["text"]
    assert "break" in meaning["hits"][0]["text"]

    assert main(["demo"]) == 0
    shown = capsys.readouterr().out
    assert [shown.count(role) for role in ("dense top", "sparse top", "result 1")] == [2, 2, 2]
    assert f"alpha = {keyword['alpha']:g} (judged)" in shown

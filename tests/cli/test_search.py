import json

import pytest

from dat_integrations.cli import main
from tests.loopback import LoopbackServer

NOTES = {
    "printer.md": "# Printer\n\nERR-4021 means that the tray is empty.\x1b[2J",
    "leave.txt": "Staff get thirty days of paid vacation each year.",
    "holiday.txt": "The time zone menu is off by default.",
}


@pytest.fixture
def search(tmp_path, monkeypatch, capsys):
    monkeypatch.setenv("DAT_CACHE_DIR", str(tmp_path / "cache"))
    monkeypatch.chdir(tmp_path)
    (tmp_path / "notes").mkdir()
    for name, text in NOTES.items():
        (tmp_path / "notes" / name).write_text(text)

    def run(*arguments):
        return main(["search", "--corpus", "notes", *arguments]), *capsys.readouterr()

    return run


def test_a_code_is_found_and_shown_with_its_source_as_plain_text(search):
    code, out, _ = search("err-4021", "-k", "1")
    assert code == 0
    assert out.splitlines() == [
        "alpha 0.5 (agreed)",
        "",
        "1. printer.md:1  (score 1.000)",
        "   # Printer ERR-4021 means that the tray is empty. [2J",
    ]


@pytest.mark.parametrize("policy", ["top-one", "cascade"])
def test_the_local_judge_sees_through_a_misleading_keyword_match(search, policy):
    _, out, _ = search("How much time off do employees get?", "--json", "--policy", policy)
    result = json.loads(out)
    assert result["reason"] == "judged"
    assert result["grades"]["leave.txt:1"] > result["grades"]["holiday.txt:1"]
    assert (result["hits"][0]["id"], result["hits"][0]["text"]) == (
        "leave.txt:1",
        NOTES["leave.txt"],
    )


def test_a_compatible_server_can_judge(search):
    with LoopbackServer("1 3") as server:
        flags = ["--judge", "openai:llama3:8b", "--base-url", server.url, "--json"]
        _, out, _ = search("How much time off do employees get?", *flags)
    assert json.loads(out)["alpha"] == 0.2
    assert server.requests[0]["model"] == "llama3:8b"


def test_english_models_on_another_script_get_a_warning(search, tmp_path):
    assert "--multilingual" not in search("tray", "--policy", "rrf")[2]
    (tmp_path / "notes" / "zh.txt").write_text("台北是台灣的首都。" * 20, encoding="utf-8")
    assert "Use --multilingual" in search("首都", "--policy", "rrf")[2]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["tray", "--corpus", "gone"], "gone: cannot be read"),
        ([" "], "the query is empty"),
        (["tray", "-k", "0"], "-k must be"),
        (["tray", "--prior-alpha", "nan"], "--prior-alpha must be"),
        (["tray", "--judge", "gpt"], "not local, local:MODEL or openai:MODEL"),
        (["tray", "--judge", "local:./notes"], "cannot be loaded as a judge"),
        (["tray", "--embedder", "./gone", "--policy", "rrf"], "cannot be loaded as an embedding"),
        (["tray", "--base-url", "http://127.0.0.1"], "--base-url needs --judge openai:MODEL"),
    ],
)
def test_bad_input_exits_2_with_its_cause(search, arguments, message):
    code, out, err = search(*arguments)
    assert (code, out) == (2, "")
    assert message in err

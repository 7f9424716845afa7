import traceback

import pytest

from dat_integrations.core.judge import JudgeError, Usage
from dat_integrations.core.redaction import describe, hiding, redact

SECRET = "plain-looking-secret"


@pytest.mark.parametrize(
    ("text", "shown"),
    [
        ("provided: sk-proj-abc123XYZ_456", "provided: [redacted]"),
        ("provided: sk-abcd********wxyz", "provided: [redacted]"),
        ("provided: sk-onlyletters", "provided: [redacted]"),
        ("token hf_" + "aB" * 17, "token [redacted]"),
        ("Authorization: Bearer abc.def.ghi", "Authorization: Bearer [redacted]"),
        ("redis://user:p@ss@cache:6379/0", "redis://[redacted]@cache:6379/0"),
        ("GET /v1?api_key=abc&x=1", "GET /v1?api_key=[redacted]&x=1"),
    ],
)
def test_whatever_is_shaped_like_a_key_is_hidden(text, shown):
    assert redact(text) == shown


@pytest.mark.parametrize(
    "text", ["hf_hub_download failed", "task-specific risk-assessment", "http://127.0.0.1:80/a@b"]
)
def test_ordinary_text_is_kept(text):
    assert redact(text, ["none", None, ""]) == text


def test_a_known_secret_is_hidden_in_each_form_that_an_error_gives_it():
    assert redact(f"b'{SECRET}\\n'", [f"{SECRET}\n"]) == "b'[redacted]\\n'"
    assert redact(repr("back\\slash"), ["back\\slash"]) == "'[redacted]'"
    assert redact(f"{SECRET}-two", [SECRET, f"{SECRET}-two"]) == "[redacted]"


def test_a_description_is_one_short_line_and_its_cut_shows_no_part_of_a_key():
    line = describe(ValueError("a\n\x1b" + "x" * 288 + SECRET + "y" * 900), [SECRET])
    assert line == "ValueError: a " + "x" * 288 + "[redacted…"


def test_an_error_that_cannot_be_printed_is_still_named():
    class UnprintableError(Exception):
        def __str__(self):
            raise RuntimeError

    assert describe(UnprintableError()) == "UnprintableError"


def caused_by(cause):
    error = ConnectionError("failed")
    error.__cause__ = cause
    return error


@pytest.mark.parametrize(
    "error",
    [ValueError(SECRET), caused_by(ValueError(SECRET)), ExceptionGroup("all", [OSError(SECRET)])],
)
def test_an_error_whose_traceback_holds_a_secret_is_replaced(error):
    with pytest.raises(JudgeError, match=type(error).__name__) as raised, hiding(None, SECRET):
        raise error
    assert SECRET not in "".join(traceback.format_exception(raised.value))


def test_the_replacement_keeps_the_usage():
    with pytest.raises(JudgeError) as raised, hiding(SECRET):
        raise JudgeError(SECRET, Usage(7, 1))
    assert raised.value.usage == Usage(7, 1)


def test_other_errors_pass_unchanged():
    error = caused_by(OSError("refused"))
    with pytest.raises(ConnectionError) as raised, hiding(SECRET):
        raise error
    assert raised.value is error

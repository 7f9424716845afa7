from functools import partial

from pydantic import BaseModel, SecretStr

from dat_integrations.judges.settings import Settings

MODEL = "small"


class Model(BaseModel):
    model: str = "a"
    password: SecretStr | None = None
    default_headers: dict[str, str] | None = None


def test_secrets_are_found_and_left_out_of_the_key():
    model = Model(password="hunter22", default_headers={"Authorization": "Bearer abc123"})
    assert {"hunter22", "abc123"} <= set(Settings(model).secrets)
    assert Settings(model).key == Settings(Model()).key


def test_a_header_may_be_a_secret_and_may_choose_the_model():
    first, second = (Settings(Model(default_headers={"x-route": to})) for to in ("one", "two"))
    assert (first.secrets, first.key != second.key) == (["one"], True)


def test_a_function_is_known_by_its_arguments_and_the_globals_that_it_reads(monkeypatch):
    def ask(prompt, temperature):
        return MODEL + assigned_later

    def key(temperature):
        return Settings(partial(ask, temperature=temperature), reach=2).key

    keys = {key(0), key(0), key(1)}
    monkeypatch.setitem(globals(), "MODEL", "large")
    assert len(keys | {key(0)}) == 3
    assigned_later = ""


def test_a_cycle_is_read_once():
    cycle = []
    cycle += [cycle] * 10
    assert len(Settings(cycle).parts) == 1

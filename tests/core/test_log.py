from types import SimpleNamespace

from dat_integrations.core import log


def test_each_kind_is_logged_once_an_interval_with_a_count_of_the_rest(caplog, monkeypatch):
    times = iter([0, 1, 2, 59, 60])
    monkeypatch.setattr(log, "time", SimpleNamespace(monotonic=lambda: next(times)))
    quiet = log.QuietLog(60)
    for kind in ["slow", "slow", "100%s", "slow", "slow"]:
        quiet.warn(kind, kind)
    assert caplog.messages == ["slow", "100%s", "slow (2 more since the last one)"]
    assert {record.name for record in caplog.records} == {"dat_integrations"}

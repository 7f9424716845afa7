import io
import sys

import pytest
import tqdm.std

from dat_integrations.embedded.progress_bar import progress_bar


@pytest.mark.parametrize(("terminal", "fewest", "most"), [(True, 200, 600), (False, 10, 15)])
def test_a_minute_of_work_is_drawn_often_only_on_a_terminal(monkeypatch, terminal, fewest, most):
    stream, now = io.StringIO(), 0.0
    stream.isatty = lambda: terminal
    monkeypatch.setattr(sys, "stderr", stream)
    monkeypatch.setattr(tqdm.std, "time", lambda: now)
    with progress_bar("Judging", "query", 6000) as bar:
        for _ in range(6000):
            now += 0.01
            bar.update()
    assert fewest <= stream.getvalue().count("Judging") <= most
    assert "6000/6000" in stream.getvalue()

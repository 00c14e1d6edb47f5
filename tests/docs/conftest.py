import contextlib

import pytest

from support.manual import Desk


@pytest.fixture
def desk_with(cli, tmp_path, monkeypatch):
    """Makes a `Desk` in an empty folder, with none of the user's settings."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("DRIFTLET_SECRET_FILE", str(tmp_path / "secret"))
    for name in ("STORE", "STUDY", "TOKEN", "WEBHOOK", "BROKER_PASSWORD"):
        monkeypatch.delenv(f"DRIFTLET_{name}", raising=False)

    with contextlib.ExitStack() as stack:

        def make(board, readings, rate_hz):
            desk = Desk(cli, board, readings, rate_hz)
            stack.enter_context(desk.port)
            return desk

        yield make

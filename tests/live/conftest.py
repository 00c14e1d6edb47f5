import pytest

from support.benchtop import Cable


@pytest.fixture(autouse=True)
def own_home(tmp_path, monkeypatch):
    """No agent of the user's is found, and nothing is recorded in the checkout."""
    for name in ("HOME", "XDG_CACHE_HOME"):
        monkeypatch.setenv(name, str(tmp_path / "home"))
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def plug(monkeypatch):
    """Puts a sketch or a firmware behind every port, in simulated time."""

    def plug(thing):
        cable = Cable(thing)
        for module in ("live.probe", "device.client"):
            monkeypatch.setattr(f"driftlet.{module}.SerialTransport", lambda *_: cable)
        return cable

    return plug

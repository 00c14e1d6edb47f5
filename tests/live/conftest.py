import pytest


@pytest.fixture(autouse=True)
def own_home(tmp_path, monkeypatch):
    """No agent of the user's is found, and nothing is recorded in the checkout."""
    for name in ("HOME", "XDG_CACHE_HOME"):
        monkeypatch.setenv(name, str(tmp_path / "home"))
    monkeypatch.chdir(tmp_path)

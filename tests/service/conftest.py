import pytest

from support.plant import Plant


@pytest.fixture(autouse=True)
def _own_cache(tmp_path, monkeypatch):
    """Agents announce their ports there."""
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))


@pytest.fixture
def plant(tmp_path):
    made = Plant(tmp_path / "model")
    yield made
    made.store.close()

import pytest

from driftlet.agent.store import Store
from driftlet.dashboard.app import create_app
from driftlet.dashboard.server import admission


@pytest.fixture
def store(tmp_path):
    with Store(tmp_path, create=True) as store:
        yield store


@pytest.fixture
def client(store):
    """Of a dashboard on loopback, with no socket."""
    return create_app(store, admission("127.0.0.1", "127.0.0.1", None), 0).test_client()

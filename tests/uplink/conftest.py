import pytest

import driftlet
from support.gauges import weather


@pytest.fixture(scope="session")
def humidity_model():
    return driftlet.fit(*weather(800), target="humidity", channels=["temperature", "pressure"])

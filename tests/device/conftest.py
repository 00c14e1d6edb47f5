import pytest

from support.story import Story


@pytest.fixture
def story():
    return Story()

import functools

import pytest

from support.simulated.machine import Compiler

collect_ignore = ["with_tensorflow.py"]


@pytest.fixture(scope="session")
def build(tmp_path_factory):
    """Compiles a sketch or an app for the simulated board."""
    return functools.cache(Compiler(tmp_path_factory.mktemp("sketches")).build)

import functools
import shutil

import pytest
from support.simulated.machine import Compiler

collect_ignore = ["with_tensorflow.py"]


@pytest.fixture(scope="session")
def build(tmp_path_factory):
    """Compiles a sketch or an app for the simulated board."""
    if not (shutil.which("cc") and shutil.which("c++")):
        pytest.skip("needs cc and c++")
    return functools.cache(Compiler(tmp_path_factory.mktemp("sketches")).build)

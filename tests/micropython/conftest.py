import ast

import pytest

from support.micropython import SCRIPTS
from support.story import Story

collect_ignore = ["scripts"]  # MicroPython runs those


@pytest.fixture
def story():
    return Story()


@pytest.fixture
def machine(request):
    """The parameter, if its tools are here."""
    if missing := request.param.missing():
        pytest.skip(f"{request.param.name} needs {' and '.join(missing)}")
    return request.param


@pytest.fixture
def run(machine, tmp_path):
    """Runs a script, given by name or as text, and returns what it prints after "result". It can import `case`."""

    def run(script, blob, files=None, **case):
        text = (SCRIPTS / script).read_text() if script.endswith(".py") else script
        settings = "".join(f"{name} = {value!r}\n" for name, value in case.items())
        own = {"main.py": text.encode(), "lib/case.py": settings.encode(), **(files or {})}
        output = machine.run(machine.installed(blob) | own, tmp_path)
        return ast.literal_eval(output.partition("result ")[2])

    return run

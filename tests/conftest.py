import os

import pytest
from click.testing import CliRunner

for _threads in ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS"):
    os.environ.setdefault(_threads, "1")  # the tests run in parallel already

pytest.register_assert_rewrite("support")


def pytest_addoption(parser):
    parser.addoption("--port", metavar="URL", help="run the hardware-in-the-loop suite on the board at this port")
    parser.addoption("--conditions", nargs=2, metavar="FOLDER", help="run the whole loop on two sets of recordings")
    parser.addoption("--no-skips", action="store_true", help="fail a test that would be skipped for a missing tool")


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport(item):
    report = yield
    if report.skipped and item.config.getoption("--no-skips"):
        report.outcome, report.longrepr = "failed", f"skipped under --no-skips: {report.longrepr[-1]}"
    return report


@pytest.fixture(scope="session")
def rig_model():
    """The simulated rig's three classes at 10 rev/s."""
    import driftlet
    from driftlet.data import simulate

    return driftlet.fit(simulate.condition(10, 900, seed=0))


@pytest.fixture(scope="session")
def two_concept_model(rig_model):
    """`rig_model` after the agent has learnt 30 rev/s. Concept 1 is the latest."""
    import driftlet
    from driftlet.data import simulate

    model = driftlet.replay(rig_model, simulate.condition(30, 300, seed=1)).model
    assert model.resident == (0, 1)
    return model


@pytest.fixture(scope="session")
def hum_model():
    """One class, with no labels."""
    import driftlet
    from support.machines import hum

    return driftlet.fit(hum(400))


@pytest.fixture(scope="session")
def humidity_model():
    """A regression on a table."""
    import driftlet
    from support.gauges import weather

    return driftlet.fit(*weather(800), target="humidity", channels=["temperature", "pressure"])


@pytest.fixture
def cli():
    """Runs the command in this process. A traceback fails the test."""
    from driftlet.cli import main

    return lambda *arguments, **options: CliRunner().invoke(
        main, [str(argument) for argument in arguments], catch_exceptions=False, **options
    )


@pytest.fixture
def run_tflm():
    """Runs a `.tflite` in the real TFLite Micro interpreter, and gives one of its outputs for each row."""
    import numpy as np

    runtime = pytest.importorskip("tflite_micro.python.tflite_micro.runtime", reason="needs tflite-micro")

    def run(model, inputs, output=0):
        interpreter = runtime.Interpreter.from_bytes(model, arena_size=200_000)
        shape, results = interpreter.get_input_details(0)["shape"], []
        for row in inputs:
            interpreter.set_input(row.reshape(shape), 0)
            interpreter.invoke()
            results.append(interpreter.get_output(output).ravel())
        return np.array(results)

    return run

import os

import pytest
from click.testing import CliRunner

for _threads in ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS"):
    os.environ.setdefault(_threads, "1")  # the tests run in parallel already


def pytest_addoption(parser):
    parser.addoption("--port", metavar="URL", help="run the hardware-in-the-loop suite on the board at this port")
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


@pytest.fixture
def cli():
    """Runs the command in this process. A traceback fails the test."""
    from driftlet.cli import main

    return lambda *arguments, **options: CliRunner().invoke(
        main, [str(argument) for argument in arguments], catch_exceptions=False, **options
    )

"""Getting driftlet onto an emulated board, with the real mpremote."""

import socket
import subprocess
import sys

import pytest

from driftlet.device import Device, Readings, protocol
from support.micropython import BUILT_IN, CORTEX_M4, MPY_DIR, RV32, module, on
from support.story import first_model, second_model

pytest.importorskip("mpremote")

SENSOR = """
from array import array
SETTINGS = {"channels": 2, "rate_hz": 200}
reading = array("h", [0, 7])
def read():
    reading[0] += 1
    return reading
"""


def mpremote(url, *arguments):
    command = [sys.executable, "-m", "mpremote", "connect", url, *map(str, arguments)]
    return subprocess.run(command, check=True, capture_output=True, text=True, timeout=60).stdout


@on(RV32)
def test_one_command_takes_a_bare_board_to_a_running_model(machine, story, cli, tmp_path):
    second_model(story).save(tmp_path / "model")
    (tmp_path / "my sources").symlink_to(MPY_DIR)
    with machine.boot({}, tmp_path) as url:
        result = cli("micropython", tmp_path / "model", "--port", url, "--sources", tmp_path / "my sources")
    assert result.exit_code == 0, result.output
    assert "Building the module for rv32imc" in result.output
    assert f"built-in model {protocol.model_crc(story.second):08x}, at concept 1" in result.output
    assert "reads no sensor yet" in result.output


@on(BUILT_IN)
def test_a_board_with_no_model_records_its_sensor(machine, cli, tmp_path):
    files = {name: data for name, data in machine.installed(b"").items() if data}
    sensor = tmp_path / "mine.py"
    with machine.boot(files, tmp_path) as url:
        sensor.write_text("import no_such_driver")
        failed = cli("micropython", "--port", url, "--sensor", sensor)
        assert failed.exit_code == 1
        assert "main.py stopped: ImportError: no module named 'no_such_driver'" in failed.output

        sensor.write_text(SENSOR)
        assert "Copying sensor.py (" in cli("micropython", "--port", url, "--sensor", sensor).output
        with Device.open(url) as device:
            device.record()
            messages = (message for _ in range(60) for message in device.poll(1))
            block = next(message for message in messages if isinstance(message, Readings)).values
    assert block[:, 0].tolist() == list(range(block[0, 0], block[0, 0] + len(block)))
    assert set(block[:, 1]) == {7}


@on(CORTEX_M4)
def test_a_main_of_the_users_own_is_kept_and_runs_again_after_a_refusal(machine, story, cli, tmp_path):
    first_model(story).save(tmp_path / "model")
    own = b"import driftlet, time\nmine = driftlet.Device()\nwhile True:\n mine.poll()\n time.sleep_ms(1)\n"
    with machine.boot(machine.installed(story.first) | {"main.py": own}, tmp_path) as url:
        arguments = ["micropython", tmp_path / "model", "--port", url, "--module"]
        refused = cli(*arguments, module("rv32imc"))
        assert refused.exit_code == 1
        assert "is for rv32imc, and the board needs armv7emsp" in refused.output
        Device.open(url).close()
        assert "keeps its own main.py" in cli(*arguments, module("armv7emsp")).output
        assert "mine.poll()" in mpremote(url, "cat", ":main.py")


@on(CORTEX_M4)
def test_mip_installs_the_package(machine, tmp_path):
    with machine.boot({}, tmp_path) as url:
        package = module("armv7emsp").with_name("package.json")
        script = "import driftlet; print('channels', driftlet.Device(channels=3).channels)"
        assert "channels 3" in mpremote(url, "mip", "install", package, "+", "exec", script)


def test_a_port_with_nothing_behind_it_is_named(cli):
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        result = cli("micropython", "--port", f"socket://127.0.0.1:{unused.getsockname()[1]}")
    assert result.exit_code == 1
    assert "nothing listens there" in result.output

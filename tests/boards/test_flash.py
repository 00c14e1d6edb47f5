"""`driftlet flash`, with stand-ins for the build tools. What it writes is compiled, and run on the simulated board."""

import json
import shutil
import sys
from dataclasses import replace
from types import SimpleNamespace

import pytest

from driftlet.cli.commands import flash as command
from driftlet.device import Device, Readings, toolchains, usb
from driftlet.device.hardware import BOARDS
from driftlet.export.sampling import plan_sampling
from support.simulated.chips import Bmi270, Lsm9ds1, Mpu6050
from support.simulated.machine import Machine
from support.story import Story, first_model, second_model

STORY = Story(channels=3, rate_hz=488, counts_per_unit=2000)
NANO, BRIDGE, NATIVE = (0x2341, 0x805A), (0x10C4, 0xEA60), (0x303A, 0x1001)
TOOL = """#!/bin/sh
echo "${0##*/} $*" >> "$HOME/calls"
case "$1 $2" in
"core list" | "lib list") echo "$INSTALLED" ;;
*) [ "$1" != "$FAILS" ] ;;
esac
"""


def still(number):
    return 0.25, -0.5, 1.0


def model_of(story=STORY, **sensor):
    model = first_model(story)
    sensor = replace(model.sensor, **{"channels": ("ax", "ay", "az"), "unit": "g", **sensor})
    return replace(model, features=replace(model.features, sensor=sensor))


@pytest.fixture
def desk(tmp_path, monkeypatch, cli):
    """A computer that has no tools and no ports but those that a test gives it."""
    if sys.platform == "win32":
        pytest.skip("needs a POSIX shell")
    (programs := tmp_path / "bin").mkdir()
    ports, which = [], shutil.which
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.setenv("INSTALLED", "arduino:mbed_nano esp32:esp32 Arduino_BMI270_BMM150")
    monkeypatch.delenv("IDF_PATH", raising=False)
    monkeypatch.setattr(shutil, "which", lambda name, path=None: which(name, path=path or str(programs)))
    monkeypatch.setattr(usb.list_ports, "comports", lambda: ports)
    monkeypatch.setattr(Device, "open", lambda name: pytest.fail(f"{name} was opened"))

    def install(tool):
        (programs / tool).write_text(TOOL)
        (programs / tool).chmod(0o755)

    def plug(name, usb_id):
        ports.append(SimpleNamespace(device=name, vid=usb_id[0], pid=usb_id[1], location=f"1-{len(ports)}"))

    def flash(model, *arguments):
        if model:
            model.save(tmp_path / "model")
        return cli("flash", *["model"] * bool(model), *arguments)

    def calls():
        return [line for line in (tmp_path / "calls").read_text().splitlines() if not line.endswith(" list")]

    return SimpleNamespace(install=install, plug=plug, flash=flash, calls=calls, ports=ports)


@pytest.fixture
def board(desk, build, tmp_path, monkeypatch):
    """Puts a simulated board behind every port, which runs the project as it is when the port is first opened."""

    def attach(platform, sketch, chip, **options):
        state = SimpleNamespace(machine=None, opened=[])

        def connect(name):
            state.opened.append(name)
            source = tmp_path / sketch
            (library,) = (tmp_path / sketch.split("/")[0]).glob("*/driftlet/src")
            state.machine = state.machine or Machine(build(source, platform, library), chip, **options)
            return Device(state.machine)

        monkeypatch.setattr(Device, "open", connect)
        return state

    return attach


def first_reading(machine):
    device = Device(machine)
    device.record()
    return next(m for _ in range(9) for m in device.poll(0.2) if isinstance(m, Readings)).values[0].tolist()


def test_a_nano_is_found_built_uploaded_and_checked(desk, board):
    desk.install("arduino-cli")
    desk.plug("/dev/other", BRIDGE)
    desk.plug("/dev/nano", NANO)
    state = board("nano33ble", "driftlet-nano33ble/Nano33BLE/Nano33BLE.ino", Lsm9ds1(still))
    model = model_of(channels=("Acceleration Z", "accX", "y"), unit="m/s²")
    result = desk.flash(model, "--board", "nano33ble")
    assert result.exit_code == 0, result.output
    assert "known answers" in result.stdout
    assert "Only a board with the LSM9DS1" in result.stderr
    fqbn, project = "--fqbn arduino:mbed_nano:nano33ble", "driftlet-nano33ble"
    assert desk.calls() == [
        f"arduino-cli compile {fqbn} --library {project}/libraries/driftlet {project}/Nano33BLE",
        f"arduino-cli upload {fqbn} --port /dev/nano {project}/Nano33BLE",
    ]
    assert first_reading(state.machine) == [round(2000 * 9.80665 * g) for g in (1, 0.25, -0.5)]

    Device(state.machine).push(replace(model, classes=("a", "b")).blob(), 0)
    assert "now undone" in desk.flash(model, "--board", "nano33ble").stdout
    assert Device(state.machine).info().source == "built-in"

    assert "does not run this model" in desk.flash(replace(model, classes=("c", "d")), "--board", "nano33ble").stderr
    state.machine = Machine(state.machine.program, Bmi270(still))
    assert "runs at 400 Hz" in desk.flash(model, "--board", "nano33ble").stderr


def test_an_esp32_is_flashed_for_recording_with_esp_idf(desk, board):
    desk.install("idf.py")
    desk.plug("/dev/esp", BRIDGE)
    state = board("esp-idf", "driftlet-esp32-idf/main/main.cpp", Mpu6050(still))
    arguments = ("--board", "esp32", "--rate", 250, "--axes", "z")
    result = desk.flash(None, *arguments)
    assert "reads its sensor at 250." in result.stdout or "reads its sensor at 249." in result.stdout, result.output
    steps = ("set-target esp32", "build", "--port /dev/esp flash")
    assert desk.calls() == [f"idf.py -C driftlet-esp32-idf {step}" for step in steps]
    assert first_reading(state.machine) == [4096]

    state.machine.chip.present = False
    assert "check its wiring" in desk.flash(None, *arguments).stderr
    state.machine = Machine(state.machine.program, Mpu6050(still), partition=0)
    assert "no flash for updates" in desk.flash(None, *arguments).stderr


@pytest.mark.parametrize(("usb_id", "native"), [(NATIVE, True), (BRIDGE, False)])
def test_a_c3_talks_over_the_port_that_is_plugged_in(desk, tmp_path, usb_id, native):
    desk.plug("/dev/esp", usb_id)
    for tool, file, words in (
        ("arduino-cli", "platformio.ini", "CDC_ON_BOOT"),
        ("idf.py", "sdkconfig.defaults", "JTAG"),
    ):
        result = desk.flash(
            None, "--board", "esp32c3", "--port", "/dev/esp", "--tool", tool, "--only", "write", "-o", tool
        )
        assert (words in (tmp_path / tool / file).read_text()) == native
        assert ("esp32c3:CDCOnBoot=cdc" in result.stdout) == (native and tool == "arduino-cli")


def test_a_board_that_comes_back_under_another_name_is_followed(desk):
    desk.plug("COM3", NANO)
    port = usb.find_port("board")
    desk.ports[0].device = "COM4"
    desk.plug("COM3", NANO)
    assert usb.present_name(port) == "COM4"


def test_it_never_guesses_a_port(desk):
    assert "Plug it in" in desk.flash(None, "--board", "esp32").stderr
    desk.plug("/dev/a", NANO)
    assert "If it is on /dev/a" in desk.flash(None, "--board", "esp32").stderr
    desk.plug("/dev/b", NANO)
    assert "/dev/a, /dev/b. Choose one" in desk.flash(None, "--board", "nano33ble").stderr


def test_what_is_missing_comes_with_its_command(desk, monkeypatch):
    def error(board, *more):
        result = desk.flash(None, "--board", board, "--only", "build", *more)
        assert result.exit_code == 1
        return result.stderr

    assert "pipx install platformio" in error("esp32")
    assert "export.sh" in error("esp32", "--tool", "idf.py")
    assert "use arduino-cli or platformio" in error("nano33ble", "--tool", "idf.py")
    desk.install("arduino-cli")
    monkeypatch.setenv("INSTALLED", "arduino:avr")
    assert "core install arduino:mbed_nano && arduino-cli lib install Arduino_BMI270_BMM150" in error("nano33ble")
    assert "core install esp32:esp32 --additional-urls https://" in error("esp32")
    desk.install("platformio")  # which is ready, so it is taken
    monkeypatch.setenv("FAILS", "run")
    assert "`platformio run --project-dir driftlet-esp32` failed" in error("esp32")


@pytest.mark.parametrize(
    ("sensor", "options", "message"),
    [
        ({"rate_hz": 12_000}, [], "cannot read at 12000 Hz: the LSM9DS1 (the first revision) has 119, 238, 476 or 952"),
        ({"rate_hz": None}, [], "--rate"),
        ({}, ["--rate", 400], "trained at 488 Hz"),
        ({"unit": "V"}, [], "cannot be given in V"),
        ({"unit": None}, [], "named no unit"),
        ({"unit": None, "counts_per_unit": None}, ["--unit", "g"], "raw counts"),
        ({}, ["--unit", "mg"], "trained in g"),
        ({"channels": ("gx", "gy", "gz")}, [], "name no axes"),
        ({"channels": ("x", "accX", "z")}, [], "name no axes"),
        ({}, ["--axes", "z"], "one letter for each"),
        ({}, ["--axes", 'x"y'], "one to three of"),
    ],
)
def test_a_model_that_the_sensor_cannot_feed_is_refused(desk, tmp_path, sensor, options, message):
    result = desk.flash(model_of(**sensor), "--board", "nano33ble", "--only", "write", *options)
    assert message in result.stderr
    assert not (tmp_path / "driftlet-nano33ble").exists()


def test_a_recording_keeps_its_axes_in_order(desk):
    assert "--axes xyz" in desk.flash(None, "--board", "esp32", "--axes", "zxy").stderr


def test_a_table_is_refused(desk):
    assert "OwnSensor" in desk.flash(first_model(Story("table", 3)), "--board", "esp32", "--only", "write").stderr


@pytest.mark.parametrize("units_per_g", [1, 9.80665])
def test_a_model_of_the_examples_own_recording_needs_no_options(units_per_g):
    model = model_of(channels=("ch1", "ch2", "ch3"), unit=None, counts_per_unit=float(f"{4096 / units_per_g:.7g}"))
    sampling = plan_sampling(BOARDS["esp32"], model)
    assert (sampling.axes, sampling.units_per_g) == ("xyz", units_per_g)


def test_there_is_ram_for_eight_concepts(monkeypatch):
    monkeypatch.setattr("driftlet.export.sampling.LEAST_RAM", 0)
    concept = second_model(STORY).concepts[1]
    eight = replace(model_of(), concepts=tuple(replace(concept, id=n) for n in range(8)), resident=tuple(range(8)))
    needed = Device.in_process(eight.blob()).info().ram_needed
    assert needed <= plan_sampling(BOARDS["esp32"], model_of()).ram <= needed + 4096


def test_the_users_files_are_never_overwritten(desk, tmp_path):
    arguments = ("--board", "esp32", "--only", "write", "-o", "project")
    sketch, settings, header = (
        tmp_path / "project/ESP32" / name for name in ("ESP32.ino", "settings.h", "driftlet_model.h")
    )
    desk.flash(model_of(), *arguments)
    assert header.exists()
    sketch.write_text("mine")
    assert "Kept your changes to ESP32/ESP32.ino" in desk.flash(None, *arguments).stderr
    assert (sketch.read_text(), header.exists()) == ("mine", False)
    settings.write_text("mine")
    assert "You have changed" in desk.flash(model_of(), *arguments).stderr
    assert settings.read_text() == "mine"
    assert "another board" in desk.flash(None, "--board", "esp32c3", *arguments[2:]).stderr
    assert "holds other files" in desk.flash(None, *arguments[:-1], "project/ESP32").stderr
    (tmp_path / "project/.driftlet-project.json").write_text(json.dumps([1]))
    assert "damaged" in desk.flash(None, *arguments).stderr


def test_the_command_offers_every_board_and_tool():
    assert (tuple(BOARDS), toolchains.TOOLS) == (command.BOARD_NAMES, command.TOOL_NAMES)

"""What only the ports can show: the sensor's path on each CPU, and flash that outlasts a process."""

import subprocess
import sys

import numpy as np
import pytest

from driftlet.device import Device, protocol
from driftlet.device.board import Board
from support.cpus import CORE, CPUS, ROOT
from support.link import comparable, kinds, readings
from support.story import CHANGE, Story
from support.targets import registry
from support.targets.ports import TARGETS

POSIX = TARGETS[0]


def needs(target):
    if missing := target.missing():
        pytest.skip(f"{target.name} needs {' and '.join(missing)}")


@pytest.mark.parametrize("story", [Story(), Story(kind="table", channels=6)], ids=["signal", "table"])
@pytest.mark.parametrize("target", TARGETS, ids=lambda target: target.name)
def test_a_sensor_gives_the_host_cores_events(target, story, tmp_path):
    needs(target)
    sensed = readings(np.concatenate([story.windows(condition, CHANGE) for condition in (0, 1, 0)]))
    board = Board(story.second)
    board.sense(sensed)
    expected = Device(board)
    with target.start(story.second, tmp_path, sensed) as url, Device.open(url) as device:
        messages = device.poll(1)
        assert device.status() == expected.status()
        assert device.tally().data == expected.tally().data
    assert comparable(messages) == comparable(expected.poll())
    assert kinds(messages).count("recall") == 2


def test_an_update_outlasts_the_process(tmp_path):
    needs(POSIX)
    story = Story()
    with POSIX.start(b"", tmp_path, channels=1) as url, Device.open(url) as device:
        assert device.info().source == "none"
        device.push(story.second, 1)
    with POSIX.boot(tmp_path) as url, Device.open(url) as device:
        info = device.info()
    assert (info.model_crc, info.concept_id) == (protocol.model_crc(story.second), 1)


def test_the_suite_leaves_a_boards_models_as_it_found_them(tmp_path):
    needs(POSIX)
    story = Story()
    with POSIX.start(story.first, tmp_path) as url:
        with Device.open(url) as device:
            device.push(story.second, 0)
            device.push(story.second, 1)
        suite = [sys.executable, "-m", "pytest", "tests/firmware/test_hardware.py", "-k", "undone", f"--port={url}"]
        subprocess.run([*suite, "-q", "-p", "no:cacheprovider"], cwd=ROOT, check=True)
        with Device.open(url) as device:
            assert (device.read_blob(), device.info().concept_id) == (story.second, 1)
            assert (device.rollback().concept_id, device.read_blob()) == (0, story.second)
            assert device.rollback().source == "built-in"


def test_the_core_has_no_state_of_its_own_and_needs_no_library(tmp_path):
    """MicroPython's native modules allow no data, and the Xtensa has no division and no 64-bit multiply."""
    cpu = CPUS["xtensa"]
    needs(cpu)
    core = tmp_path / "core.o"
    subprocess.run([*cpu.compiler(), "-nostdlib", "-r", *cpu.compiled(CORE), "-o", core], check=True)
    listing = subprocess.run([f"{cpu.prefix}nm", "-P", core], check=True, capture_output=True, text=True).stdout
    symbols = [line.split()[:2] for line in listing.splitlines()]
    assert {name for name, kind in symbols if kind not in "TtRr"} <= {"memcpy", "memset"}


def test_the_cortex_m4_build_is_on_the_smlad_path(tmp_path):
    target = registry()["cortex-m4"]
    needs(target)
    command = [f"{target.cpu.prefix}objdump", "-d", target.build(tmp_path)]
    assert "\tsmlad" in subprocess.run(command, check=True, capture_output=True, text=True).stdout

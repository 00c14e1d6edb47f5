"""Summaries and a regression's values, which a program links only if it calls them, on each emulated CPU."""

import re
import struct
from pathlib import Path

import numpy as np
import pytest

import driftlet
from driftlet.device import protocol
from driftlet.device.board import Board
from support.cpus import CORE, CPUS
from support.gauges import weather
from support.story import Story

WINDOWS = 160
COLLECT = (protocol.encode(1, 1, "hello", 0) + protocol.encode(1, 2, "collect", WINDOWS, 1)).ljust(96, b"\n")


@pytest.fixture(scope="module", params=CPUS)
def cpu(request):
    if missing := CPUS[request.param].missing():
        pytest.skip(f"needs {' and '.join(missing)}")
    return CPUS[request.param]


@pytest.fixture(scope="module")
def run(cpu, tmp_path_factory):
    elf = cpu.build([Path(__file__).with_name("optional.c"), *CORE], tmp_path_factory.mktemp("optional") / "main.elf")

    def run(blob, windows, clusters=0):
        setup = struct.pack("<4I", len(blob), len(COLLECT), len(windows), clusters)
        elf.with_suffix(".bin").write_bytes(setup + blob + COLLECT + windows.tobytes())
        return cpu.run(elf, elf.with_suffix(".bin"))

    return run


@pytest.fixture(scope="module")
def regression():
    return driftlet.fit(*weather(400), target="humidity")


@pytest.mark.parametrize("clusters", [1, 4, 8])
@pytest.mark.parametrize("story", [Story(), Story(kind="table", channels=6)], ids=["signal", "table"])
def test_summaries_are_the_host_cores(run, story, clusters):
    windows = np.random.default_rng(0).permutation(story.both_classes(1, WINDOWS // 2))
    windows[::31] *= 9
    board, expected = Board(story.first, clusters=clusters), b""
    board.write(COLLECT)
    for window in windows:
        board.sense(window.reshape(-1, story.channels))
        expected += board.read()
    assert b" summary " in expected
    assert run(story.first, windows, clusters) == expected.decode()


def test_values_are_the_host_cores(cpu, run, regression):
    rows = np.vstack([weather(WINDOWS // 2, 1, warmer)[0] for warmer in (0, 40)]).astype(np.float32)
    readout, expected = regression.concepts[0].readout, driftlet.Monitor(regression).run(rows).value
    assert len(set(expected)) > 20
    said = run(regression.blob(), rows)
    outputs, values = (np.array(re.findall(rf"(?m)^{name}=(\d+)", said), np.uint32) for name in ("output", "value"))
    assert readout.offset + readout.step * (outputs - 128.0) == pytest.approx(expected, rel=1e-6)
    if cpu.name != "xtensa":
        assert values.view(np.float32) == pytest.approx(expected, rel=1e-6)

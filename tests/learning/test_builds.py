"""The same lesson on every CPU, under sanitisers, and in a sketch."""

import shutil
import subprocess
from pathlib import Path

import numpy as np
import pytest

from driftlet.device import Device
from driftlet.device.learner import OUTCOMES
from support.cpus import C_FLAGS, CORE, CPUS, PORTS, ROOT
from support.lesson import SOURCES, Pupil, reports, write_lesson
from support.link import kinds, readings
from support.simulated.machine import Compiler, Machine
from support.story import Story, first_model
from support.targets.ports import SANITIZERS

STORY, TABLE = Story(), Story("table", 6, None)
NAMES = np.repeat(["healthy", "worn"], 20)


@pytest.fixture(scope="module")
def lessons(tmp_path_factory):
    """Each one's file, and the outcome and model that it gives in this process."""
    wild = np.random.default_rng(0).choice([-1e30, 1e30], (40, 6)).astype(np.float32)
    wild[:, 0] = np.repeat([-1e30, 1e30], 20)
    cases = [
        (STORY, STORY.both_classes(1, 20)),
        (STORY, STORY.both_classes(0, 20)),
        (TABLE, TABLE.both_classes(1, 20)),
        (TABLE, wild),
    ]
    found = []
    for story, windows in cases:
        pupil = Pupil(first_model(story), len(windows))
        outcome = OUTCOMES.index(pupil.teach(windows, NAMES))
        file = write_lesson(tmp_path_factory.mktemp("lesson") / "file", first_model(story), windows, NAMES)
        found.append((file, {"outcome": outcome, "crc": pupil.device.info().model_crc}))
    assert [expected["outcome"] == 0 for _, expected in found] == [True, False, True, True]
    return found


@pytest.mark.parametrize("cpu", CPUS.values(), ids=CPUS)
def test_every_cpu_learns_the_same_blob(cpu, lessons, tmp_path):
    if missing := cpu.missing():
        pytest.skip(f"needs {', '.join(missing)}")
    elf = cpu.build(SOURCES, tmp_path / "lesson.elf")
    for file, expected in lessons:
        assert expected.items() <= reports(cpu.run(elf, file)).items()


def test_sanitisers_find_nothing(lessons, tmp_path):
    if not shutil.which("cc"):
        pytest.skip("needs cc")
    sources = [*SOURCES, PORTS / "print.c", Path(__file__).with_name("hosted.c")]
    subprocess.run(["cc", *C_FLAGS, *SANITIZERS, *sources, "-o", tmp_path / "lesson"], check=True)
    for file, expected in lessons:
        output = subprocess.check_output([tmp_path / "lesson"], input=file.read_bytes())
        assert expected.items() <= reports(output.decode()).items()


def test_the_rest_of_the_core_does_not_name_learning():
    def named(file):
        return any(name in file.read_text() for name in ("driftlet_learn", "driftlet_lesson"))

    assert not [file.name for file in CORE if "learn" not in file.name and named(file)]


def test_the_sketch_learns_while_its_button_is_held(tmp_path):
    if not (shutil.which("cc") and shutil.which("c++")):
        pytest.skip("needs cc and c++")
    story = Story(rate_hz=500)
    machine = Machine(Compiler(tmp_path).build(ROOT / "firmware/examples/Button/Button.ino", "nano33ble"))
    signal = readings(story.windows(1, 100))[:, 0].tolist()
    machine.analog = lambda time: signal[round(time * 500) % len(signal)]
    device = Device(machine)
    device.push(story.first, 0, False)
    machine.run(2)
    assert machine.pins[13]
    machine.pins[3] = 0
    machine.run(3)
    machine.pins[3] = 1
    machine.run(4)
    assert not machine.pins[13]
    assert [kind for kind in kinds(device.poll(0.1)) if kind != "anomaly"] == ["drift", "deploy"]

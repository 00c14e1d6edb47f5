"""The examples as they are, on a simulated board with simulated sensors."""

import numpy as np
import pytest

from driftlet.device import Device, Readings, RefusedError
from support.cpus import ROOT
from support.link import kinds, readings
from support.simulated.chips import Bmi270, Lsm9ds1, Mpu6050, Mpu6500
from support.simulated.machine import SLOTS, Machine
from support.story import Story

EXAMPLES = ROOT / "firmware/examples"
SOURCES = {
    "nano33ble": EXAMPLES / "Nano33BLE/Nano33BLE.ino",
    "esp32": EXAMPLES / "ESP32/ESP32.ino",
    "esp-idf": EXAMPLES / "esp-idf/main/main.cpp",
}
PINS = {"nano33ble": (13, 2), "esp32": (2, 4), "esp-idf": (2, 4)}
RIGS = [("nano33ble", Lsm9ds1, 476), ("nano33ble", Bmi270, 400), ("esp32", Mpu6050, 500), ("esp-idf", Mpu6500, 500)]
STORY = Story(channels=3, rate_hz=488, counts_per_unit=2000)
"""Its rate suits both the LSM9DS1 and the MPU."""

every_rig = pytest.mark.parametrize(("platform", "chip", "rate_hz"), RIGS)
every_platform = pytest.mark.parametrize(("platform", "chip"), [rig[:2] for rig in RIGS if rig[1] is not Bmi270])


def numbered(number):
    """Readings that tell which they are, in counts."""
    return number % 30_000 / 4096, -0.5, 1.0


class Shaker:
    def __init__(self):
        self.condition = 0
        self._readings = [(readings(STORY.windows(condition, 150)) / 2000).tolist() for condition in (0, 1)]

    def __call__(self, number):
        return self._readings[self.condition][number % 9600]


@pytest.fixture
def start(build):
    return lambda platform, chip, **options: Machine(build(SOURCES[platform], platform), chip, **options)


def listen(device, machine, seconds):
    messages, end = [], machine.time + seconds
    while machine.time < end:
        messages += device.poll(0.1)
    return messages


def stretches(messages):
    """The numbers of the readings between declared gaps. Within a stretch, none may be missing or damaged."""
    found = []
    for block in (message for message in messages if isinstance(message, Readings)):
        assert (block.values[:, 1:] == [-2048, 4096]).all()
        found += [[]] * (block.gap or not found)
        found[-1] = found[-1] + block.values[:, 0].tolist()
    assert all((np.diff(numbers) == 1).all() for numbers in found)
    return found


@every_rig
def test_it_records_every_reading_at_the_measured_rate(start, platform, chip, rate_hz):
    machine = start(platform, chip(numbered, speed=1.03))
    device = Device(machine)
    info = device.info()
    assert info.rate_hz == pytest.approx(1.03 * rate_hz, rel=0.003)
    assert (info.source, info.channels, info.counts_per_unit, info.slot_size) == ("none", 3, 4096, 128 * 1024 - 32)
    device.record()
    (numbers,) = stretches(listen(device, machine, 2))
    assert len(numbers) > 1.9 * rate_hz


@every_rig
def test_gaps_are_declared_and_counted(start, platform, chip, rate_hz):
    machine = start(platform, chip(numbered))
    device = Device(machine)
    device.record()
    messages = listen(device, machine, 0.2)
    machine.stall(0.04)  # which every FIFO covers
    messages += listen(device, machine, 0.2)
    assert len(stretches(messages)) == 1
    machine.stall(0.9)
    messages += listen(device, machine, 0.2)
    machine.stall_in_read = 0.9
    messages += listen(device, machine, 1.2)
    machine.fail_reads = 1
    messages += listen(device, machine, 0.2)
    machine.chip.reset()  # a brown-out
    messages += listen(device, machine, 2.5)
    assert len(stretches(messages)) == 5
    blocks = [message for message in messages if isinstance(message, Readings)]
    after_stall = [block for block in blocks if block.gap][1]
    assert after_stall.first == pytest.approx(int(after_stall.values[0, 0] - blocks[0].values[0, 0]), abs=3)


@every_platform
def test_an_update_outlasts_a_reset_and_drift_shows_with_no_host(start, platform, chip):
    shaker = Shaker()
    machine = start(platform, chip(shaker))
    device = Device(machine)
    before = device.push(STORY.first, 0)
    assert (machine.flash[:SLOTS] == 0x5A).all()

    machine.boot()
    machine.listening = False
    machine.run(4)
    assert [machine.pins[pin] for pin in PINS[platform]] == [0, 0]
    shaker.condition = 1
    machine.run(3, lambda: machine.pins[PINS[platform][0]])
    machine.run(0.01)
    assert [machine.pins[pin] for pin in PINS[platform]] == [1, 1]

    machine.listening = True
    device = Device(machine)
    after = device.info()
    assert (after.device_id, after.model_crc) == (before.device_id, before.model_crc)
    assert after.boot != before.boot
    assert kinds(listen(device, machine, 0.3))[:1] == ["drift"]


@every_platform
def test_each_chip_has_its_own_id(start, platform, chip):
    assert len({Device(start(platform, None, chip_id=number)).info().device_id for number in (7, 7 << 8)}) == 2


def test_slow_erases_are_no_sensor_fault(start):
    machine = start("esp32", Mpu6050(Shaker()))
    device = Device(machine)
    device.push(STORY.first, 0)
    machine.erase_seconds, machine.erases = 0.45, 0  # each overflows the FIFO, and lasts over three windows
    device.push(STORY.second, 0)
    assert machine.erases > 1
    assert kinds(listen(device, machine, 1)) == ["deploy", "deploy"]
    assert device.status().usable


def test_a_loose_sensor_is_a_fault_until_it_is_back(start):
    machine = start("esp32", Mpu6050(Shaker()))
    device = Device(machine)
    device.push(STORY.first, 0)
    machine.chip.present = False
    assert kinds(listen(device, machine, 1)) == ["deploy", "sensor-fault"]
    levels = set()
    machine.run(0.6, lambda: levels.add((machine.pins[2], machine.pins[4])))
    assert levels == {(0, 1), (1, 1)}
    machine.chip.present = True
    machine.chip.reset()
    assert kinds(listen(device, machine, 2)) == ["sensor-ok"]
    assert (machine.pins[2], machine.pins[4]) == (0, 0)


def test_a_sensor_that_comes_late_is_measured(start):
    machine = start("esp32", None)
    first = Device(machine).info()
    machine.chip = Mpu6050(numbered, speed=0.96)
    machine.run(2.5)
    later = Device(machine).info()
    assert (first.rate_hz, later.rate_hz) == (500, pytest.approx(480, rel=0.003))
    assert later.boot != first.boot


def test_a_model_for_another_rate_is_refused(start):
    with pytest.raises(RefusedError, match="another rate"):
        Device(start("nano33ble", Bmi270(numbered))).push(STORY.first, 0)


@pytest.mark.parametrize(
    ("platform", "layout"), [("nano33ble", {"sketch_size": SLOTS + 1}), ("esp32", {"partition": 0})]
)
def test_with_no_room_for_slots_updates_are_refused(start, platform, layout):
    machine = start(platform, None, **layout)
    with pytest.raises(RefusedError):
        Device(machine).push(STORY.first, 0)
    assert (machine.flash == 0x5A).all()


def test_an_own_sensor_is_paced_and_a_late_loop_leaves_a_gap(build):
    machine = Machine(build(EXAMPLES / "OwnSensor/OwnSensor.ino", "nano33ble"))
    machine.analog = lambda time: round(time * 10_000)
    device = Device(machine)
    device.record()
    messages = listen(device, machine, 2.2)
    machine.stall(0.05)
    blocks = [message for message in messages + listen(device, machine, 0.5) if isinstance(message, Readings)]
    assert sum(block.gap for block in blocks) == 2
    numbers = np.concatenate([block.first + np.arange(len(block.values)) for block in blocks])
    lateness = np.concatenate([block.values[:, 0] for block in blocks]) / 10_000 - numbers / 500
    assert len(numbers) > 1200
    assert np.ptp(lateness) < 1 / 500

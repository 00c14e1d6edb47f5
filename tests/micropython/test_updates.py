"""Updates in files: through power cuts, a failing disk and Ctrl-C."""

import pytest
import serial

from driftlet.device import Device, protocol
from driftlet.device.board import Board
from support.link import Wire
from support.micropython import CORTEX_M4, UNIX, on


class Recorder(Wire):
    """Keeps what a host says, for a script to give to a device in the same state."""

    def __init__(self, blob):
        super().__init__(Board(blob, boot=0))
        self.steps = [[]]

    def write(self, data):
        self.steps[-1].append(data)
        super().write(data)


def commands(built_in, *blobs):
    """The lines that push each blob in turn. None is a rollback."""
    wire = Recorder(built_in)
    device = Device(wire)
    for blob in blobs:
        device.push(blob, 0) if blob else device.rollback()
        wire.steps.append([])
    return wire.steps[:-1]


@on(UNIX)
@pytest.mark.parametrize("file_system", ["VfsLfs2", "VfsFat"])
def test_a_power_cut_at_any_write_leaves_the_old_model_or_the_new(run, story, file_system):
    first, second = story.first, story.second
    steps = commands(first, second, first, second, None)
    booted = run("cut_power.py", first, BLOB=first, FILE_SYSTEM=file_system, STEPS=steps)
    crcs = [protocol.model_crc(blob) for blob in (first, second, first, second, first)]
    for old, new, seen in zip(crcs, crcs[1:], booted, strict=False):
        assert seen[0] == old
        assert seen[-1] == new
        assert seen == [old] * seen.count(old) + [new] * seen.count(new)
    assert len(booted[0]) > len(second) / 256


FAILING = """
import driftlet, os
from array import array
from case import FAULT, STEPS

class File:
    def __init__(self, path, mode):
        self.file = open(path, mode)
    def __enter__(self):
        return self
    def __exit__(self, *error):
        self.file.close()
    def write(self, data):
        self.file.write(data[:100] if FAULT != "timer" else data)
        if FAULT == "timer":
            during.append(device.add(array("h", bytes(2 * device.window))))
        elif FAULT != "silent":
            raise OSError(28) if FAULT == "full" else KeyboardInterrupt

device, during, said, buffer = driftlet.Device(), [], b"", bytearray(512)
driftlet.open = lambda path, mode: File(path, mode) if mode == "wb" else open(path, mode)
for command in STEPS[0]:
    try:
        device.receive(command)
    except KeyboardInterrupt:
        during.append("interrupted")
    said += buffer[: device.transmit(buffer)]
print("result", (device.model_crc, driftlet.Device().model_crc, b"cause=flash" in said, during))
"""


@on(UNIX)
@pytest.mark.parametrize("fault", ["full", "silent", "ctrl-c"])
def test_an_update_that_was_not_stored_is_refused(run, story, fault, tmp_path):
    old = protocol.model_crc(story.first)
    outcome = run(FAILING, story.first, FAULT=fault, STEPS=commands(story.first, story.second))
    assert outcome == (old, old, True, ["interrupted"] if fault == "ctrl-c" else [])
    assert not list(tmp_path.glob("driftlet_data/slot*"))


@on(UNIX)
def test_a_timer_that_fires_during_an_update_stays_out_of_the_core(run, story):
    new = protocol.model_crc(story.second)
    assert run(FAILING, story.first, FAULT="timer", STEPS=commands(story.first, story.second)) == (new, new, False, [0])


@on(UNIX)
def test_with_both_files_damaged_the_built_in_model_runs_and_updates_work(machine, story, tmp_path):
    with machine.start(story.first, tmp_path) as url, Device.open(url) as device:
        device.push(story.second, 0)
        device.push(story.second, 1)
    short, changed = sorted(tmp_path.glob("driftlet_data/slot*"))
    short.write_bytes(short.read_bytes()[:-9])
    changed.write_bytes(changed.read_bytes()[:999] + b"damage" + changed.read_bytes()[1005:])
    with machine.boot({}, tmp_path) as url, Device.open(url) as device:
        assert device.info().source == "built-in"
        device.push(story.second, 1)
    with machine.boot({}, tmp_path) as url, Device.open(url) as device:
        assert (device.read_blob(), device.info().concept_id) == (story.second, 1)


@on(CORTEX_M4)
def test_ctrl_c_gives_a_repl_and_loses_nothing(machine, story, tmp_path):
    def type_in(*exchanges):
        with serial.serial_for_url(url, timeout=20) as port:
            for keys, answer in exchanges:
                port.write(keys)
                assert port.read_until(answer).endswith(answer)

    with machine.start(story.first, tmp_path) as url:
        with Device.open(url) as device:
            before = device.push(story.second, 1)
        type_in(
            (b">0 1 inf\x03", b">>> "),
            (b"\x03import gc; gc.collect(); device.labels, device.concept\r", b"(('healthy', 'worn'), 1)"),
            (b"run()\r", b"nothing is being watched"),
        )
        with Device.open(url) as device:
            assert device.info() == before
        type_in((b"\r\x03\r\x01", b"raw REPL"), (b"\x02", b">>> "), (b"\x04", b"nothing is being watched"))
        with Device.open(url) as device:
            after = device.info()
    assert (after.model_crc, after.concept_id, after.device_id) == (before.model_crc, 1, before.device_id)
    assert after.boot != before.boot

from pathlib import Path

import pytest

from driftlet.device import Device, LinkError
from driftlet.device.protocol import model_crc
from driftlet.fleet.gateway import identify
from driftlet.fleet.guard import Signed
from support.simulated.machine import Compiler, Machine
from support.story import Story


def test_a_guarded_sketch_on_a_simulated_board_obeys_only_its_key(tmp_path):
    machine = Machine(Compiler(tmp_path).build(Path(__file__).with_name("guarded.ino"), "esp32"))
    device = Device(Signed(machine, bytes([1, 2, 3]).ljust(32, b"\0")))
    assert device.push(Story().first, 0).model_crc == model_crc(Story().first)
    assert identify(machine) == (device.info().device_id, True)
    with pytest.raises(LinkError, match="refuses this fleet's key"):
        Device(Signed(machine, bytes(32)))
    with pytest.raises(LinkError, match="no answer"):
        Device(machine)

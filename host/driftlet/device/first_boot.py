"""Checking a board that has just been flashed."""

import time
from dataclasses import dataclass

from driftlet.device import protocol
from driftlet.device.client import Device
from driftlet.device.errors import LinkError
from driftlet.device.messages import Info, Readings
from driftlet.device.usb import Port, present_name
from driftlet.errors import DriftletError

BOOT_SECONDS = 20.0
"""For the port to come back, and the firmware to measure its sensor."""
SENSOR_SECONDS = 3.0


@dataclass(frozen=True)
class FirstBoot:
    port: str
    info: Info
    undone: int
    """Updates that the board had kept from before, and that would have run in place of the flashed model."""


def _connect(port: Port) -> tuple[Device, str]:
    deadline = time.monotonic() + BOOT_SECONDS
    while True:
        name = present_name(port)
        try:
            return Device.open(name), name
        except LinkError as error:
            if time.monotonic() > deadline:
                raise LinkError(f"The upload worked, but {error}. Press the board's reset button.") from error
            time.sleep(0.5)


def _hears_sensor(device: Device) -> bool:
    device.record()
    deadline = device.clock() + SENSOR_SECONDS
    while device.clock() < deadline:
        if any(isinstance(message, Readings) for message in device.poll(0.2)):
            return True
    return False


def check_first_boot(port: Port, blob: bytes | None) -> FirstBoot:
    """That the board runs `blob`, gives its known answers, takes updates and hears its sensor."""
    device, name = _connect(port)
    with device:
        info, undone = device.info(), 0
        while blob and info.source.startswith("slot"):
            info, undone = device.rollback(), undone + 1
        if info.start_error == "sensor":
            raise DriftletError(
                f"The board's sensor runs at {info.rate_hz or 0:.0f} Hz, and the model needs another rate. Flash with "
                "no model, record on this board, and train on that."
            )
        if info.start_error != "ok":
            raise DriftletError(
                f"The firmware would not start ({info.start_error}). Undo any changes to the project and its "
                "compiler options, and flash again."
            )
        if blob:
            if info.model_crc != protocol.model_crc(blob):
                raise DriftletError(f"The board on {name} does not run this model; check that it is the right port.")
            device.check()
        if not info.slot_size:
            raise DriftletError("The board runs, but has no flash for updates; use the project's own partitions.csv.")
        if not _hears_sensor(device):
            raise DriftletError("The board runs, but its accelerometer gives no readings; check its wiring.")
    return FirstBoot(name, info, undone)

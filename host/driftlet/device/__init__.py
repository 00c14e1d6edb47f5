"""Talking to a device: protocol, transports and flashing."""

from driftlet.device.client import Device
from driftlet.device.errors import LinkError, RefusedError
from driftlet.device.messages import RESULT, Event, Info, Log, Message, Readings, Sample, Status

__all__ = [
    "RESULT",
    "Device",
    "Event",
    "Info",
    "LinkError",
    "Log",
    "Message",
    "Readings",
    "RefusedError",
    "Sample",
    "Status",
]

"""Readings from a device that runs driftlet's firmware."""

import contextlib
from collections import deque

import numpy as np

from driftlet.data.plurals import listing
from driftlet.data.source import numbered_channels
from driftlet.device import Device, Event, LinkError, Log, Message, Readings
from driftlet.device.protocol import ahead
from driftlet.live.outline import trims_of
from driftlet.live.pace import SHORTEST, Pace
from driftlet.live.probe import WAIT
from driftlet.live.source import Block, Shape

_SAME_RATE = 0.005
"""A measurement this close only confirms the firmware's own figure."""
_RATE_TOLERANCE = 1 / 16
"""Of the device, when it takes a model."""
_LATENCY = 0.1
"""Seconds by which a command may be late."""
_RAIL = 32767
_FEW_COUNTS = 4


class FirmwareSource:
    """Events are left on the device, for an agent.

    Where the link is slower than the sensor, the device's buffer fills, and from then on it gives only scraps that are
    shorter than a window. So recording stops until the buffer has emptied, and each stretch is at least a buffer long.
    """

    def __init__(self, device: Device) -> None:
        self._device, self._info = device, device.info()
        info = self._info
        scale = info.counts_per_unit if info.kind == "signal" else None
        has_signal_model = info.kind == "signal" and info.source != "none"
        self._trims = trims_of(device.read_features(), info.channels) if has_signal_model else None
        self.name = f"device {info.device_id}"
        shared_scale = scale if self._trims is None else None
        self.shape: Shape | None = Shape(
            numbered_channels(info.channels), (None,) * info.channels, info.kind, shared_scale, info.device_id
        )
        self._scale, self._pace, self._jumps = scale or 1.0, Pace(), deque[bool](maxlen=4)
        self._next: int | None = None
        self._numbered = self._received = self._clipped = self._bursts = 0
        self._follows, self._seconds_on, self._rate_by_count = True, 0.0, 0.0
        self._low, self._high = np.full(info.channels, _RAIL), np.full(info.channels, -_RAIL)
        self._switch_on()

    def _switch_on(self) -> None:
        self._since = self._device.clock()
        self._device.record()
        self._on = self._fresh = True

    def _switch_off(self) -> list[Block | Log]:
        self._seconds_on += self._device.clock() - self._since
        self._on = False
        self._device.record(False)
        rest = self._convert(self._device.poll())
        self._count_rate()
        return rest

    def _count_rate(self) -> None:
        """Readings that were taken while recording was on. This holds even if they reach the host late."""
        if self._seconds_on >= SHORTEST:
            self._rate_by_count = self._numbered / self._seconds_on

    def read(self) -> list[Block | Log]:
        if not self._on:
            self._jumps.clear()
            self._bursts += 1
            self._switch_on()
        elif sum(self._jumps) >= 2:
            return self._switch_off()
        messages = self._device.poll(WAIT)
        items = self._convert(messages)
        if any(isinstance(message, Readings) for message in messages):
            self._pace.add(self._device.clock(), self._numbered, self._follows)
            self._follows = True
        return items

    def _convert(self, messages: list[Message]) -> list[Block | Log]:
        items: list[Block | Log] = []
        for message in messages:
            if isinstance(message, Readings):
                items.append(self._block(message))
            elif isinstance(message, Log):
                items.append(message)
            elif isinstance(message, Event) and message.kind == "reset":
                self._next, self._follows = None, False
                items.append(Log("The device restarted."))
        return items

    def _block(self, readings: Readings) -> Block:
        values = readings.values
        lost = 0 if self._next is None else max(ahead(readings.first, self._next), 0)
        self._numbered += lost
        if self._fresh:
            self._count_rate()
        self._jumps.append(lost > 0 and not self._fresh)
        self._follows &= not (self._fresh or (readings.gap and not lost))
        self._next, self._fresh = (readings.first + len(values)) % 2**32, False
        self._numbered += len(values)
        self._received += len(values)
        if values.dtype == np.int16:
            self._clipped += int(((values >= _RAIL) | (values <= -_RAIL)).any(axis=1).sum())
            self._low, self._high = (
                np.minimum(self._low, values.min(axis=0)),
                np.maximum(self._high, values.max(axis=0)),
            )
            values = values / self._scale
        if self._trims is not None:  # a recording is in the sensor's own units, whatever model runs
            values = values / self._trims[:, 1] + self._trims[:, 0]
        return Block(values, readings.gap)

    def stop(self, failed: bool) -> list[Block | Log]:
        with self._device, contextlib.suppress(LinkError):
            if self._on and not failed:
                return self._switch_off()
        return []

    def _measured(self) -> float | None:
        """Each of the two measures can only err low: one behind a slow link, and the other when the sensor pauses."""
        by_arrival, by_count = self._pace.rate_hz(), self._rate_by_count
        if by_count and (not by_arrival or by_count > by_arrival * (1.01 + _LATENCY / self._seconds_on)):
            return by_count
        return by_arrival

    def rate_hz(self) -> float | None:
        measured, stated = self._measured(), self._info.rate_hz
        return stated if stated and (not measured or abs(measured / stated - 1) <= _SAME_RATE) else measured

    def warnings(self) -> list[str]:
        found, rate, stated = [], self.rate_hz(), self._info.rate_hz
        if rate and stated and abs(rate / stated - 1) > _RATE_TOLERANCE:
            found.append(
                f"The firmware expects {stated:g} Hz, and its sensor gives {rate:.4g} Hz. It will refuse a model of "
                "this recording until it is flashed with the true rate."
            )
        if self._bursts > 1:
            found.append(
                "Readings were lost again and again, so the recording is in stretches. Either the sensor fails, or the "
                "link is too slow for it: raise the baud rate in the sketch, and with --baud."
            )
        if self._clipped > self._received / 100:
            found.append(
                f"{self._clipped / self._received:.0%} of the readings are at the end of the 16-bit range. "
                "Choose a wider range for the sensor, or fewer counts a unit."
            )
        swings = zip(numbered_channels(self._info.channels), self._high - self._low, strict=True)
        if coarse := [name for name, swing in swings if 0 < swing < _FEW_COUNTS]:
            found.append(f"{listing(coarse)} moved by only a few counts. Give the sketch more counts a unit.")
        return found

"""A simulated motor and bearing rig: three bearings, any speed, one accelerometer at 10 kHz.

The signal is the sum of shaft harmonics, the motor's hum, rolling noise shaped by the housing's resonances, sensor
noise and, in the damaged bearing, a ring each time a ball meets a pit in the outer race. All three bearings have some
of everything, and load and speed wander, so loudness alone does not tell them apart.
"""

import math
import zlib
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from driftlet.data.recording import Batch, Recording, Sensor, join
from driftlet.data.source import numbered_channels
from driftlet.errors import DriftletError

__all__ = ["CLASSES", "RATE_HZ", "condition", "join", "rig"]

RATE_HZ = 10_000.0
_BLOCK = 1 << 15
_RING = 256
"""Readings until a resonance has died away."""
_OUTER_RACE = 3.57
"""Balls that pass one point of the outer race in a turn: nine balls, a fifth of the pitch diameter each."""
_MODES = ((620.0, 90.0), (1750.0, 160.0), (3150.0, 130.0))
"""The housing's resonances: frequency and bandwidth in Hz."""


@dataclass(frozen=True)
class _Bearing:
    """Sizes in counts at 20 rev/s."""

    harmonics: tuple[float, ...]
    rolling: tuple[float, float, float]
    """The noise in each resonance."""
    impact: float
    rubbing: float
    """How deeply the rolling noise is modulated, twice a turn."""


_BEARINGS = {
    "healthy": _Bearing((150, 45, 25, 12, 8, 5), (70, 60, 40), 25, 0.05),
    "damaged": _Bearing((150, 50, 28, 14, 8, 5), (70, 68, 48), 680, 0.05),
    "misaligned": _Bearing((165, 150, 70, 55, 20, 22), (125, 80, 40), 25, 0.35),
}
CLASSES = tuple(_BEARINGS)


def _ring(frequency: float, bandwidth: float) -> np.ndarray:
    time = np.arange(_RING) / RATE_HZ
    return np.exp(-np.pi * bandwidth * time) * np.sin(2 * np.pi * frequency * time)


class _Machine:
    """One bearing at one speed, running on from block to block."""

    def __init__(self, label: str, speed: float, seed: int, channels: int) -> None:
        if label not in _BEARINGS:
            raise DriftletError(f"the rig has no {label!r} bearing: choose from {', '.join(CLASSES)}")
        if not 0 < speed <= 500:
            raise DriftletError(f"the rig cannot turn at {speed} rev/s: give more than 0, up to 500")
        self._bearing, self._speed, self._channels = _BEARINGS[label], speed, channels
        self._rng = np.random.default_rng([seed, zlib.crc32(label.encode()), round(speed * 1000)])
        self._turns, self._time = self._rng.random(), 0.0
        self._wander = self._rng.uniform(0, 2 * np.pi, 4)
        self._tail = np.zeros((channels, _RING))
        self._ready = np.empty((0, channels), np.int16)
        rings = np.array([_ring(*mode) for mode in _MODES])
        # Each axis feels the resonances in its own measure.
        self._axes = 1 + 0.4 * np.sin(np.outer(np.arange(channels), [2.1, 4.0, 5.3]))
        noise = rings / np.linalg.norm(rings, axis=1, keepdims=True)
        self._rolling = np.fft.rfft((self._axes * self._bearing.rolling) @ noise, _BLOCK)
        self._impact = np.fft.rfft((self._axes * (0.1, 0.35, 1.0)) @ rings, _BLOCK)

    def take(self, readings: int) -> np.ndarray:
        count = math.ceil((readings - len(self._ready)) / (_BLOCK - _RING))
        signal = np.concatenate([self._ready, *(self._block() for _ in range(count))])
        self._ready = signal[readings:]
        return signal[:readings]

    def _block(self) -> np.ndarray:
        rng, bearing, size, pace = self._rng, self._bearing, _BLOCK - _RING, self._speed / 20
        knots = np.linspace(0, size, 65)
        time = self._time + knots / RATE_HZ
        slow = np.sin(2 * np.pi * time[:, None] / (7.3, 23.0, 3.1, 41.0) + self._wander)
        speed = self._speed * (1 + 0.003 * slow[:, 0] + 0.002 * rng.standard_normal(len(knots)))
        load = 1 + 0.015 * slow[:, 1:].sum(axis=1) + 0.05 * rng.standard_normal(len(knots))
        readings = np.arange(size)
        load = np.interp(readings, knots, load)
        turns = self._turns + np.cumsum(np.interp(readings, knots, speed)) / RATE_HZ
        angle = (2 * np.pi * (turns % 1)).astype(np.float32)

        passes = np.flatnonzero(np.diff(np.floor(_OUTER_RACE * turns), prepend=math.floor(_OUTER_RACE * self._turns)))
        slip = rng.normal(0, 0.01 * RATE_HZ / (_OUTER_RACE * self._speed), len(passes))
        impacts = np.zeros(size)
        impacts[(passes + slip.astype(int)).clip(0, size - 1)] = rng.lognormal(0, 0.25, len(passes))
        friction = rng.standard_normal((self._channels, size), np.float32) * (1 + bearing.rubbing * np.sin(2 * angle))
        spectrum = np.fft.rfft(friction * load, _BLOCK) * (pace**0.8 * self._rolling)
        spectrum += np.fft.rfft(impacts * load, _BLOCK) * (pace**0.7 * bearing.impact * self._impact)
        rung = np.fft.irfft(spectrum, _BLOCK)
        rung[:, :_RING] += self._tail
        signal, self._tail = rung[:, :size], rung[:, size:]

        shaft = sum(level * np.sin(order * (angle + 0.7 * order)) for order, level in enumerate(bearing.harmonics, 1))
        slots = 45 * pace * np.sin(28 * angle)  # the rotor's 28 bars passing the stator
        hum = 20 * np.sin((2 * np.pi * ((100 * (self._time + readings / RATE_HZ)) % 1)).astype(np.float32))
        signal += self._axes[:, :1] * (load * (pace**1.5 * shaft + slots) + hum)
        signal += 22 * rng.standard_normal(signal.shape, np.float32)
        self._turns, self._time = turns[-1], time[-1]
        return np.rint(signal.T).clip(-32768, 32767).astype(np.int16)


def rig(label: str, speed: float, windows: int, seed: int = 0, window: int = 512, channels: int = 1) -> np.ndarray:
    """Consecutive int16 (windows, readings, channels) of one bearing at `speed` rev/s.

    >>> rig("damaged", 30, windows=4, seed=1).shape
    (4, 512, 1)
    """
    return _Machine(label, speed, seed, channels).take(windows * window).reshape(windows, window, channels)


def condition(
    speed: float, windows: int, seed: int = 0, classes: Sequence[str] = CLASSES, window: int = 512, channels: int = 1
) -> Recording:
    """`windows` in all at one speed, shared evenly among the classes: mixed at random, each in its own time order.

    >>> join(condition(10, 300, seed=1), condition(30, 300, seed=2)).length
    600
    """
    if not classes:
        raise DriftletError(f"the rig needs a bearing: choose from {', '.join(CLASSES)}")
    labels = np.random.default_rng(seed).permutation(np.resize(np.array(classes, str), windows))

    def batches() -> Iterator[Batch]:
        machines = {label: _Machine(label, speed, seed, channels) for label in classes}
        for start in range(0, windows, 1024):
            part = labels[start : start + 1024]
            values = np.empty((len(part), window, channels), np.int16)
            for label, machine in machines.items():
                values[part == label] = machine.take(int((part == label).sum()) * window).reshape(-1, window, channels)
            yield Batch(values, part, np.zeros(len(part), bool))

    return Recording(Sensor("signal", numbered_channels(channels), window, RATE_HZ), windows, batches)

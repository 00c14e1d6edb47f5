"""Feature settings: how a sensor's windows become int16 vectors. docs/method.md describes the arithmetic."""

import math
import struct
from abc import ABC, abstractmethod
from dataclasses import asdict, dataclass, replace
from enum import IntEnum
from functools import cached_property
from itertools import pairwise
from typing import Any

import numpy as np

from driftlet.core.kernels import run_features
from driftlet.data.recording import Recording, Sensor
from driftlet.data.units import unit_tag
from driftlet.errors import DriftletError
from driftlet.model.columns import Column, fit_column

MAX_FEATURES = 1024
MIN_WINDOW, MAX_WINDOW = 8, 65_536
MAX_SEGMENT = 1024
MAX_BANDS = 255
_FEWEST_IN_CLASS = 5
_FIT_VALUES = 2**22
"""About as many of a recording's values as fitting looks at, spread over its length."""


class Fault(IntEnum):
    """What a window says of the sensor, as in `driftlet_fault_t`."""

    NONE = 0
    STUCK = 1
    SATURATED = 2
    MISSING = 3


@dataclass(frozen=True)
class Features(ABC):
    """The settings for one sensor."""

    sensor: Sensor

    @property
    @abstractmethod
    def count(self) -> int:
        """Features in a window."""

    @abstractmethod
    def describe(self, index: int) -> str:
        """A feature's name, for the user."""

    @property
    @abstractmethod
    def _packed(self) -> bytes: ...

    def pack(self) -> bytes:
        """The blob's features section: a `driftlet_features_t` and its tables."""
        return self._packed

    def to_json(self) -> dict[str, Any]:
        """What `features_from_json` takes, ready for `json.dump`."""
        return asdict(self)

    def extract(self, windows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """int16 (n, count) features and uint8 (n,) faults, through the C core, for windows as a `Batch` holds them."""
        shape: tuple[int, ...] = (len(self.sensor.channels),)
        if self.sensor.kind == "signal":
            shape = (self.sensor.window, *shape)
            if windows.dtype != np.int16:
                raise DriftletError(f"A signal's windows must be int16 counts, not {windows.dtype}.")
        else:
            windows = np.asarray(windows, np.float32)
        if windows.shape[1:] != shape:
            raise DriftletError(f"The model takes windows of shape {shape}, not {windows.shape[1:]}.")
        return run_features(self._packed, windows, self.count)

    def _header(self, flags: int) -> bytes:
        sensor = self.sensor
        rate = round(1000 * (sensor.rate_hz or 0))
        start = (sensor.kind == "table", len(sensor.channels), sensor.window, rate if rate < 2**32 else 0)
        return struct.pack("<HHIIfHBB", *start, sensor.counts_per_unit or 0, self.count, flags, unit_tag(sensor.unit))


@dataclass(frozen=True)
class TableFeatures(Features):
    """One feature a column; 256 is one training sigma."""

    columns: tuple[Column, ...]
    kept: tuple[int, ...] = ()
    """The places in the row of `columns`, in rising order, if some are left out."""

    @property
    def places(self) -> tuple[int, ...]:
        return self.kept or tuple(range(self.count))

    @property
    def count(self) -> int:
        return len(self.columns)

    def describe(self, index: int) -> str:
        return self.sensor.channels[self.places[index]]

    @cached_property
    def _packed(self) -> bytes:
        packed = (self.columns[index].pack(left_out=place - index) for index, place in enumerate(self.places))
        return self._header(0) + b"".join(packed)


@dataclass(frozen=True)
class SignalFeatures(Features):
    """Each channel's band energies, as 256 * log2(counts squared), and then any means."""

    bands: tuple[tuple[int, int], ...]
    """Each band's first bin, and the one after its last. Bins run from 1 to `fft_size / 2`. Bands do not overlap."""
    edge: int
    """Readings over which the taper rises."""
    check_stuck: tuple[bool, ...]
    rail_spans: tuple[int, ...]
    """For each channel, the least range of a window, in counts, whose extremes may be rails; 0 turns the check off."""
    means: tuple[Column, ...] = ()

    @property
    def count(self) -> int:
        return len(self.sensor.channels) * len(self.bands) + len(self.means)

    @property
    def fft_size(self) -> int:
        return _fft_size(self.sensor)

    def describe(self, index: int) -> str:
        channels, rate = self.sensor.channels, self.sensor.rate_hz
        channel, band = divmod(index, len(self.bands))
        if channel >= len(channels):
            return f"{channels[index - len(channels) * len(self.bands)]}, mean"
        low, high = (min((at - 0.5) / self.fft_size, 0.5) * (rate or 100) for at in self.bands[band])
        digits = max(0, 1 - math.floor(math.log10(high - low)))
        return f"{channels[channel]}, {low:,.{digits}f}-{high:,.{digits}f}{' Hz' if rate else '% of the sample rate'}"

    @cached_property
    def _packed(self) -> bytes:
        window, bins = self.sensor.window, self.fft_size // 2
        length = min(window, MAX_SEGMENT)
        segments = math.ceil(window / length)
        hop = (window - length) // max(segments - 1, 1)
        taper = np.rint(32767 * np.sin(np.pi / 2 * (np.arange(self.edge) + 0.5) / max(self.edge, 1)) ** 2)
        level = round(256 * math.log2(segments * (length - 2 * self.edge + 2 * np.sum((taper / 32768) ** 2))))
        band_of_bin = np.full(bins + 1, len(self.bands), np.uint8)
        for band, (low, high) in enumerate(self.bands):
            band_of_bin[low:high] = band
        parts = [
            self._header(bool(self.means) | bool(self.sensor.trims) << 1),
            struct.pack("<4HBBh", length, segments, hop, self.edge, bins.bit_length(), len(self.bands), level),
            np.array([self.check_stuck, self.rail_spans], "<u2").T.tobytes(),
            *(column.pack(exponent=8) for column in self.means),
            taper.astype("<i2").tobytes(),
            np.diff(self.bands).astype("<u2").tobytes(),
            band_of_bin[_bin_order(bins)].tobytes(),
        ]
        packed = b"".join(parts)
        return packed + bytes(-len(packed) % 4) + np.array(self.sensor.trims, "<f4").tobytes()


def _fft_size(sensor: Sensor) -> int:
    return min(1 << max(sensor.window - 1, 15).bit_length(), MAX_SEGMENT)


def _bin_order(bins: int) -> list[int]:
    """The order in which `driftlet_fft_bands` gives the bins."""
    # Bit-reversed positions from the first half of each octave, each followed by its mirror.
    positions = (at for at in range(2, bins) if f"{at:b}".startswith("10"))
    firsts = (int(f"{at:0{bins.bit_length() - 1}b}"[::-1], 2) for at in positions)
    return [bins, bins // 2, *(at for first in firsts for at in (first, bins - first))]


def features_from_json(stored: dict[str, Any]) -> Features:
    """The settings that `Features.to_json` gave."""
    sensor = Sensor(**{**stored["sensor"], "channels": tuple(stored["sensor"]["channels"])})
    if sensor.kind == "table":
        columns = tuple(Column(**column) for column in stored["columns"])
        return TableFeatures(sensor, columns, tuple(stored.get("kept", ())))
    return SignalFeatures(
        sensor,
        bands=tuple((low, high) for low, high in stored["bands"]),
        edge=stored["edge"],
        check_stuck=tuple(stored["check_stuck"]),
        rail_spans=tuple(stored["rail_spans"]),
        means=tuple(Column(**column) for column in stored["means"]),
    )


def fit_features(recording: Recording, *, bands: int | None = None, means: bool = False) -> Features:
    """Settings for a recording's sensor. For a signal, `bands` is the number a channel, and `means` adds its mean."""
    sensor = recording.sensor
    channels = len(sensor.channels)
    if sensor.kind == "table":
        if channels > MAX_FEATURES:
            raise DriftletError(f"The table has {channels:,} columns; keep at most {MAX_FEATURES:,}.")
        return TableFeatures(sensor, tuple(fit_column(values) for values in _sample(recording)[0].T))
    if not MIN_WINDOW <= sensor.window <= MAX_WINDOW:
        raise DriftletError(f"A window of {sensor.window:,} readings will not do; use {MIN_WINDOW} to {MAX_WINDOW:,}.")
    if bands is None:
        bands = 64 if channels == 1 else max(1, min(32, 128 // channels))
    if not 1 <= bands <= MAX_BANDS:
        raise DriftletError(f"A channel cannot have {bands:,} bands; use 1 to {MAX_BANDS}.")
    length = min(sensor.window, MAX_SEGMENT)
    bands = min(bands, length // 2)
    if channels * (bands + means) > MAX_FEATURES:
        raise DriftletError(
            f"{channels:,} channels of {bands} bands are over {MAX_FEATURES:,} features; use fewer channels or bands."
        )
    edges = [1 + band * (_fft_size(sensor) // 2) // bands for band in range(bands + 1)]
    windows, labels = _sample(recording)
    readings = np.moveaxis(windows, 2, 0)
    check_stuck, rail_spans = zip(*(_fit_checks(values, labels) for values in readings), strict=True)
    features = SignalFeatures(sensor, tuple(pairwise(edges)), length // 8, check_stuck, rail_spans)
    if means:
        # Against the readings' own spread, a slight tilt is a small change.
        columns = tuple(Column(float(values.mean()), max(float(values.std()), 2.0)) for values in readings)
        return replace(features, means=columns)
    return features


def _sample(recording: Recording) -> tuple[np.ndarray, np.ndarray]:
    """Windows from all through a recording, in bounded memory, and a number for each one's label."""
    share = _FIT_VALUES / max(recording.length * recording.sensor.window * len(recording.sensor.channels), 1)
    random = np.random.default_rng(0)
    windows: list[np.ndarray] = []
    labels = []
    for batch in recording.batches():
        usable = np.flatnonzero(~batch.missing)
        keep = random.random(len(usable)) < share
        keep[:1] |= not windows
        if keep.any():
            windows.append(batch.windows[usable[keep]])
            labels.append(batch.labels[usable[keep]])
    if not windows:
        raise DriftletError("The recording has no complete window; record for longer, or check the sensor.")
    return np.concatenate(windows), np.unique(np.concatenate(labels), return_inverse=True)[1]


def _fit_checks(readings: np.ndarray, labels: np.ndarray) -> tuple[bool, int]:
    """One channel's `check_stuck` and `rail_spans`. What it does in most of a class's windows is no fault."""
    count, window = readings.shape
    levels = np.flatnonzero(np.bincount(readings.ravel().astype(np.int32) + 32768))
    step = int(np.median(np.diff(levels))) if len(levels) > 1 else 1
    span = min(32 * step, 65535)

    def usual(stuck: bool, rail_span: int) -> bool:
        probe = SignalFeatures(Sensor("signal", ("",), window), ((1, 2),), 0, (stuck,), (rail_span,))
        faults, sizes = np.bincount(labels, probe.extract(readings[..., None])[1] > 0), np.bincount(labels)
        return bool(np.any((2 * faults >= sizes) & (sizes >= min(_FEWEST_IN_CLASS, int(sizes.max())))))

    # Where the noise is far below one step, a window is sometimes constant by chance.
    moved = np.sum(readings != np.median(readings, axis=1, keepdims=True), axis=1)
    faint = (moved > 0) & (moved <= min(4, window // 8)) & (np.ptp(readings.astype(np.int32), axis=1) <= 2 * step)
    return not usual(True, 0) and bool(faint.sum() <= 0.02 * count), 0 if usual(False, span) else span

"""What every reader and simulator gives: a sensor, and its windows in time order."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Literal

import numpy as np

UNLABELLED = ""


@dataclass(frozen=True)
class Sensor:
    """What a model expects of its input."""

    kind: Literal["signal", "table"]
    channels: tuple[str, ...]
    window: int = 1
    """Readings in a window; 1 for a table."""
    rate_hz: float | None = None
    counts_per_unit: float | None = None
    """A signal's int16 counts are its values times this. None if the data came as counts."""
    unit: str | None = None


@dataclass(frozen=True)
class Batch:
    """Consecutive windows."""

    windows: np.ndarray
    """int16 (windows, readings, channels) for a signal; float32 (rows, columns) for a table, NaN where missing."""
    labels: np.ndarray
    """One str a window, `UNLABELLED` where there is none."""
    missing: np.ndarray
    """One bool a window: the sensor gave no usable readings, and the window holds filler."""


@dataclass(frozen=True)
class Recording:
    """Windows that can be read any number of times, a few megabytes at once."""

    sensor: Sensor
    length: int
    """In windows."""
    batches: Callable[[], Iterator[Batch]]
    notes: tuple[str, ...] = ()
    """What the reader left out or converted, in words for the user."""

"""What every reader and simulator gives: a sensor, and its windows in time order."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Literal

import numpy as np

from driftlet.errors import DriftletError

UNLABELLED = ""
UNTRIMMED = (0.0, 1.0)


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
    """Of the values. Channels that differ each give theirs: "g, g, g, deg/s"."""
    trims: tuple[tuple[float, float], ...] = ()
    """Each channel's zero and gain, where one scale would round some channel's changes away."""

    def __post_init__(self) -> None:
        object.__setattr__(self, "trims", tuple(map(tuple, self.trims)))  # JSON gives lists

    def trimmed(self, values: np.ndarray) -> np.ndarray:
        """(..., channels) values less their zeros and times their gains, ready for `counts_per_unit`."""
        zeros, gains = np.array(self.trims or [UNTRIMMED]).T
        return (values - zeros) * gains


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

    def load(self) -> Batch:
        """Every window at once."""
        is_signal = self.sensor.kind == "signal"
        shape = (self.length, *([self.sensor.window] if is_signal else []), len(self.sensor.channels))
        windows = np.empty(shape, np.int16 if is_signal else np.float32)
        labels, missing, start = [np.empty(0, str)], [np.empty(0, bool)], 0
        for batch in self.batches():
            windows[start : start + len(batch.windows)] = batch.windows
            start += len(batch.windows)
            labels.append(batch.labels)
            missing.append(batch.missing)
        return Batch(windows, np.concatenate(labels), np.concatenate(missing))


def join(*recordings: Recording) -> Recording:
    """Recordings of one sensor, one after the other."""
    if len({recording.sensor for recording in recordings}) != 1:
        raise DriftletError("only recordings of one sensor can be joined: read the later ones with like=first.sensor")
    return Recording(
        recordings[0].sensor,
        sum(recording.length for recording in recordings),
        lambda: (batch for recording in recordings for batch in recording.batches()),
        tuple(dict.fromkeys(note for recording in recordings for note in recording.notes)),
    )

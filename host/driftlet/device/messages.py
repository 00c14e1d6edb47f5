"""What a device says. Window indexes and episodes count from each boot, modulo 2**32."""

from dataclasses import dataclass, field

import numpy as np

RESULT = np.dtype(
    [
        ("concept_id", "u2"),
        ("evidence", "u2"),
        ("severity", "u2"),
        ("output", "i2"),
        ("class_index", "u1"),
        ("votes", "u1"),
        ("drifted", "?"),
        ("usable", "?"),
    ]
)
"""What one fed window gave. The fields are those of `Status`."""


@dataclass(frozen=True)
class Event:
    """Something that happened once. `(boot, sequence)` names it on its device."""

    kind: str
    """drift, escalate, recall, deploy, dismiss, anomaly, sensor-fault or sensor-ok; or one of two about the link:
    `lost` (`count` events overflowed while no host listened) and `reset` (a new boot: any episode is gone)."""
    boot: int
    sequence: int
    index: int = 0
    """Of the window; for a deploy, of the last window before it."""
    episode: int = 0
    """From 1; 0 outside any episode."""
    concept_id: int = 0
    class_index: int = 0
    cause: str = "none"
    """The check (variance, shift, recall, class, wear), or the sensor's fault (stuck, saturated, missing)."""
    severity: int = 0
    """RMS change from the original baseline, in feature units."""
    feature: int = 0
    """The feature that moved most, or the faulty channel."""
    change: int = 0
    count: int = 1


@dataclass(frozen=True, eq=False)
class Sample:
    """The int16 features of one usable window, and the class that the device gave it."""

    index: int
    episode: int
    class_index: int
    features: np.ndarray
    spread: np.ndarray | None = field(default=None, kw_only=True)
    """If the device sent a summary: the sigmas of the window's cluster. `features` is then that cluster's centroid."""


@dataclass(frozen=True)
class Status:
    """What the latest window gave."""

    index: int
    episode: int
    concept_id: int
    evidence: int
    """The strongest check against its limit: 256 is at the limit."""
    severity: int
    output: int
    """The head's first, which a regression's `Scale` turns into its value."""
    class_index: int
    votes: int
    drifted: bool
    usable: bool
    took: int = field(default=0, compare=False)
    """Microseconds, by the device's own clock; 0 if it has none."""


@dataclass(frozen=True, eq=False)
class Readings:
    """Consecutive raw readings: (readings, channels) of int16 counts, or of float32 for a table."""

    first: int
    """The number of the first one. Readings that were missing, or lost on the way, are numbered too."""
    gap: bool
    """They do not follow on from the last block."""
    values: np.ndarray


@dataclass(frozen=True)
class Log:
    """A line that is not driftlet's: boot text, or the application's own prints."""

    text: str


Message = Event | Sample | Status | Readings | Log


@dataclass(frozen=True)
class Info:
    """A device, and what it runs."""

    device_id: str
    boot: int
    protocol_version: int
    blob_version: int
    source: str
    """Where the model runs from: built-in, slot-0, slot-1, or none."""
    start_error: str
    """Why no model runs although one is built in; else "ok"."""
    model_crc: int
    model_size: int
    concept_id: int
    episode: int
    """The open episode, or 0."""
    episode_index: int
    """The window at which it opened."""
    windows: int
    """Since the boot: the index of the next one."""
    kind: str
    """signal or table."""
    channels: int
    window: int
    """Readings in a window; 0 with no model."""
    rate_hz: float | None
    counts_per_unit: float | None
    features: int
    ram_size: int
    ram_needed: int
    slot_size: int
    """The largest blob that an update can bring; 0 with no flash."""

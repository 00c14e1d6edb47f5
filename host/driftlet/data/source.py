"""One file's readings as the file has them, before they are matched to a sensor and cut into windows."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import Literal

import numpy as np

from driftlet.data.left_out import LeftOut
from driftlet.data.recording import UNLABELLED

CHUNK_VALUES = 1 << 19
"""About how many numbers are in memory at once."""
LARGEST_VALUE = 1e38
"""No sensor reads more, and float32 holds little more: anything larger counts as missing."""


@dataclass(frozen=True)
class Chunk:
    """Consecutive rows."""

    values: np.ndarray
    """(rows, channels), or (windows, readings, channels) in a source of windows."""
    labels: np.ndarray | None = None
    """One str a row."""
    breaks: np.ndarray | None = None
    """One bool a row: readings were lost just before it."""


@dataclass(frozen=True)
class Source:
    """A file that has been understood."""

    name: str
    format: str
    form: Literal["stream", "windows", "rows"]
    """A stream is surely a signal. Rows are a signal's readings or a table's rows, as the user says."""
    channels: tuple[str, ...]
    rows: int
    chunks: Callable[[], Iterator[Chunk]]
    numbers: Literal["counts", "whole", "real"] = "real"
    """Counts are stored as int16. Whole numbers are stored otherwise, and all fit int16."""
    units: tuple[str | None, ...] | None = None
    rate_hz: float | None = None
    window: int | None = None
    """Readings a row, in a source of windows."""
    row_window: int | None = None
    """Readings a row, if the rows of a table look as if each held a window."""
    is_table: bool = False
    """The file says that its rows are no signal."""
    counts_per_unit: float | None = None
    """Of the device that recorded it."""
    is_labelled: bool = False
    has_target: bool = False
    """Its labels are the numbers of a regression's target."""
    gaps: int = 0
    label: str = UNLABELLED
    """From the file's name or folder, for a file with no labels of its own."""
    is_rate_guessed: bool = False
    """The time column named no unit, so the rate may be out by a power of a thousand."""
    time_column: str | None = None
    label_column: str | None = None
    left_out: LeftOut = field(default_factory=LeftOut)
    notes: tuple[str, ...] = ()


def numbered_channels(count: int) -> tuple[str, ...]:
    """Names for channels that have none."""
    return tuple(f"ch{number}" for number in range(1, count + 1))


def are_named(channels: Sequence[str]) -> bool:
    return tuple(channels) != numbered_channels(len(channels))


def fits_int16(values: np.ndarray) -> bool:
    """Whether every value that is present is a whole number in int16's range."""
    if values.dtype.kind == "f":
        values = values[np.isfinite(values)]
        if (values != np.rint(values)).any():
            return False
    return not values.size or (float(values.min()) >= -32768 and float(values.max()) <= 32767)


def as_labels(values: np.ndarray) -> np.ndarray:
    """Class names from strings or numbers.

    >>> as_labels(np.array([1.0, 2.5, np.nan])).tolist(), as_labels(np.array([" ok", "1.0"])).tolist()
    (['1', '2.5', ''], ['ok', '1'])
    """
    distinct, places = np.unique(values.astype(str), return_inverse=True)
    names = [name.strip() for name in distinct.tolist()]
    for index, name in enumerate(names):
        whole, _, fraction = name.partition(".")
        if whole.lstrip("-").isdigit() and not fraction.strip("0"):
            names[index] = whole
        elif name in ("nan", "NaN", "<NA>", "NA", "N/A", "n/a", "null", "NULL") or (
            name == "None" and values.dtype == object
        ):
            names[index] = UNLABELLED
    return np.array(names, str)[places]

"""What makes a concept a regression: its head has one output, which stands for a number."""

import math
import struct
from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np


@dataclass(frozen=True, eq=False)
class Readout:
    """value = offset + step * the head's int8 output."""

    offset: float
    step: float
    rows: np.ndarray
    targets: np.ndarray
    """The int16 features and true values of labelled windows, in time order."""
    rmse: float
    """On windows that were held out."""

    def values(self, outputs: np.ndarray) -> np.ndarray:
        """In float32, as on the device."""
        return np.float32(self.offset) + np.float32(self.step) * outputs[:, 0]

    def pack(self, concept_id: int) -> bytes:
        """A `driftlet_readout_t`."""
        return struct.pack("<Iff", concept_id, self.offset, self.step)


def to_targets(labels: Iterable[str | None]) -> np.ndarray:
    """The number that each label spells, or NaN.

    >>> to_targets(["21.5", "", None, "dry", "inf"]).tolist()
    [21.5, nan, nan, nan, nan]
    """

    def number(label: str | None) -> float:
        try:
            value = float(label or "")
        except ValueError:
            return math.nan
        return value if abs(value) < 1e30 else math.nan

    return np.array([number(label) for label in labels], float)


def rmse(values: np.ndarray, targets: np.ndarray) -> float:
    return float(np.sqrt(np.mean((values - targets) ** 2)))

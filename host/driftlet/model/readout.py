"""What makes a concept a regression: its head has one output, which stands for a number."""

import math
import struct
from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

_PACKED = struct.Struct("<Iff")
"""A `driftlet_readout_t`."""


@dataclass(frozen=True, eq=False)
class Scale:
    """value = offset + step * the head's int8 output."""

    offset: float
    step: float

    def values(self, outputs: np.ndarray) -> np.ndarray:
        """In float32, as on the device."""
        return np.float32(self.offset) + np.float32(self.step) * outputs

    def pack(self, concept_id: int) -> bytes:
        return _PACKED.pack(concept_id, self.offset, self.step)


def unpack_scales(packed: bytes) -> dict[int, Scale]:
    """By concept, from a blob's section."""
    return {concept_id: Scale(offset, step) for concept_id, offset, step in _PACKED.iter_unpack(packed)}


@dataclass(frozen=True, eq=False)
class Readout(Scale):
    """A scale, and what it was learnt from."""

    rows: np.ndarray
    targets: np.ndarray
    """The int16 features and true values of labelled windows, in time order."""
    rmse: float
    """On windows that were held out."""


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

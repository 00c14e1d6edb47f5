"""A mode: one cluster of a class, with its centroid, spread and limits."""

import math
import struct
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from driftlet.core.trace import Trace, padded, trace
from driftlet.model.network import Network
from driftlet.model.sections import Section


def _bounded(value: float, most: int) -> int:
    return round(min(max(value, 0), most))


@dataclass(frozen=True)
class Limits:
    """How much a mode's windows may differ from it. The defaults let anything pass."""

    usual: float = 0
    energy: float = 1e7
    """The median of one whitened residual's squared length, and its limit."""
    allowance: float = 0
    """Nats taken from each window's evidence of a shift: this sets the minimum size of a sudden change."""
    wander: float = 0
    """The squared, whitened distance by which the mode was seen to move on its own."""
    slack: float = 0
    """More allowance, while the moving centroid has yet to settle."""
    weight: float = 1
    """On the evidence; below 1 where the mode's own windows gave more of it than chance would."""
    wear_rms: float = 32767
    wear_peak: float = 32767
    """How far the moving centroid may go, in feature units: as RMS, and in any one feature."""


@dataclass(frozen=True, eq=False)
class Latent:
    """A mode as its concept's encoder sees it, in int8 steps."""

    centroid: np.ndarray = field(default_factory=lambda: np.zeros(0))
    variance: np.ndarray = field(default_factory=lambda: np.zeros(0))
    limit: np.ndarray = field(default_factory=lambda: np.zeros(0))


@dataclass(frozen=True, eq=False)
class Mode:
    """Vectors are in feature units."""

    class_index: int
    exemplars: np.ndarray
    """int16 features of labelled windows, in time order."""
    centroid: np.ndarray
    sigma: np.ndarray
    """Each feature's own spread, without what it shares with others."""
    noise: float
    """The RMS of the features' whole spread."""
    wander: np.ndarray
    """One row for each way in which the mode was seen to move slowly, as long as one sigma of that movement."""
    factors: Network
    """From a residual in eighths of a sigma to its shared part. Taking that away whitens it."""
    baseline: np.ndarray
    """Where this class was when it was first learnt. Severity is measured from here."""
    limits: Limits = Limits()
    latent: Latent = field(default_factory=Latent)
    idle: bool = False
    """The machine is off or idling."""

    @property
    def length_clip(self) -> float:
        """The squared length to which a whitened residual is shortened: far out in the tail of its chi-square."""
        return len(self.centroid) + 6 * math.sqrt(2 * len(self.centroid)) + 12

    def trace(self, rows: np.ndarray, follow: bool = False) -> Trace:
        """What the core's checks make of these features."""
        return trace(self.sections, rows, follow)

    @cached_property
    def sections(self) -> bytes:
        """The blob's mode and factors sections."""
        limits, latent, most = self.limits, self.latent, 2**22 - 1
        count = min(len(latent.centroid), len(padded(self.centroid)))
        checks = np.rint(128 * np.column_stack([latent.centroid, latent.limit])[:count])
        header = struct.pack(
            "<BB5H5I",
            self.class_index,
            self.idle,
            count,
            _bounded(256 * limits.weight, 256),
            *(_bounded(size, 32767) for size in (self.noise, limits.wear_rms, limits.wear_peak)),
            _bounded(64 * limits.energy, 2**31),
            _bounded(64 * self.length_clip, most),
            _bounded(256 * limits.allowance, most),
            _bounded(256 * limits.slack, most),
            _bounded(128 * np.log(self.sigma).sum(), most),
        )
        gain = np.rint(8 * 2**14 / self.sigma).clip(1, 32767)
        vectors = padded(np.array([self.centroid, gain, self.baseline])).tobytes()
        return Section.MODE.holding(
            header, vectors, checks.clip(-32768, 32767).astype("<i2").tobytes()
        ) + Section.FACTORS.holding(self.factors.pack())

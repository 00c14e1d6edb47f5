"""Single values as features: the columns of a table, and the means of a signal's channels."""

import math
import struct
from dataclasses import dataclass

import numpy as np

from driftlet.model.factor import to_factor

SIGMA = 256
"""Feature units in one training sigma."""


@dataclass(frozen=True)
class Column:
    """feature = 256 * (g(x) - centre) / sigma, up to 128 sigmas either way."""

    centre: float
    sigma: float
    knee: int | None = None
    """g(x) is sign(x) * log2(1 + |x| / 2^knee), or x itself if this is None."""

    def values(self, features: np.ndarray) -> np.ndarray:
        """The readings that give these features."""
        scaled = self.centre + features * (self.sigma / SIGMA)
        if self.knee is None:
            return scaled
        return np.sign(scaled) * (2 ** np.abs(scaled).clip(max=100) - 1) * 2.0**self.knee

    def pack(self, exponent: int | None = None, left_out: int = 0) -> bytes:
        """A `driftlet_column_t`, for a column that comes after `left_out` unused ones.

        `exponent` is the number of fraction bits, for values that are integers already.
        """
        if self.knee is not None:
            exponent = 14
        elif exponent is None:
            exponent = 30 - math.frexp(abs(self.centre) + 129 * self.sigma)[1]
        return struct.pack(
            "<hHiii",
            exponent if self.knee is None else -self.knee,
            (self.knee is not None) + 2 * left_out,
            round(math.ldexp(self.centre, exponent)),
            *to_factor(SIGMA / math.ldexp(self.sigma, exponent)),
        )


def fit_column(values: np.ndarray) -> Column:
    """The scaling for a column's training values. Those that are not finite are left out."""
    values = values[np.isfinite(values)].astype(float)
    values[np.abs(values) < np.finfo(np.float32).tiny] = 0  # as in the core
    if not len(values):
        return Column(0.0, 1.0)
    if values.min() == values.max():
        # With no spread to go by, a tenth of the value counts as a sigma; or 0.1, for a flag that was never set.
        return Column(float(values[0]), abs(float(values[0])) / 10 or 0.1)
    knee = _knee(values)
    if knee is not None:
        values = _signed_log(values, knee)
    centre = float(values.mean())
    # Float32 has no finer steps than these.
    return Column(centre, max(float(values.std()), abs(centre) * 2**-21), knee)


def _signed_log(values: np.ndarray, knee: int) -> np.ndarray:
    return np.sign(values) * np.log2(1 + np.abs(values) / 2.0**knee)


def _knee(values: np.ndarray) -> int | None:
    """Where a signed log should turn linear, if the values span a wide range and are more Gaussian after it."""
    low, high = np.quantile(np.abs(values[values != 0]), [0.05, 0.95])
    knee = math.floor(math.log2(low))
    log_slopes = -np.log((2.0**knee + np.abs(values)) * math.log(2))
    gain = math.log(values.std() / _signed_log(values, knee).std()) + log_slopes.mean()  # in log likelihood
    return knee if high > 3 * low and gain > 0 else None

"""Running totals, such as a meter's. Their level always climbs, so only their rise tells anything."""

import math

import numpy as np
import pandas as pd

from driftlet.health.periods import HOUR

_FEWEST_RISES = 30
_RISING, _FALLING = 0.2, 0.005
"""The least share of steps that go up, and the most that go down, as at a reset."""


def is_total(values: np.ndarray, seconds: np.ndarray) -> bool:
    ordered = values[np.argsort(seconds, kind="stable")]
    steps = np.diff(ordered[~np.isnan(ordered)])
    return bool((steps > 0).sum() >= max(_FEWEST_RISES, _RISING * len(steps)) and (steps < 0).mean() <= _FALLING)


def hourly_rises(values: np.ndarray, seconds: np.ndarray) -> np.ndarray:
    """Since each row's predecessor in time. The first row, a repeated time and a reset take a neighbour's.

    >>> hourly_rises(np.array([5, 7, np.nan, 15, 0, 1]), 3600 * np.arange(6)).tolist()
    [2.0, 2.0, nan, 4.0, 4.0, 1.0]
    """
    rows = np.argsort(seconds, kind="stable")
    rows = rows[~np.isnan(values[rows])]
    digits = 12 - math.ceil(math.log10(np.abs(values[rows]).max(initial=1)))  # the rest is the noise of subtracting
    rises, hours = pd.Series(values[rows]).diff().round(digits), pd.Series(seconds[rows]).diff() / HOUR
    result = np.full(len(values), np.nan)
    result[rows] = (rises / hours).where((rises >= 0) & (hours > 0)).ffill().bfill().fillna(0)
    return result

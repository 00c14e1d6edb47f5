"""Finding the cycles of a metric."""

import numpy as np
import pandas as pd
from pandas.api.typing import Rolling

from driftlet.health.periods import DAY, MONTH, WEEK

CYCLES = 4
"""Earlier periods of the same phase from which a value is expected."""
_RECENT = 14
_WORTHWHILE = 0.9
"""A season must cut the error of the simpler guess to this share."""


def trailing(values: np.ndarray, count: int, least: int) -> Rolling:
    """Over the `count` known values before each one. Index its results with `spread_back`."""
    return pd.Series(np.append(np.nan, values[~np.isnan(values)])).rolling(count, min_periods=min(least, count))


def spread_back(result: pd.Series, values: np.ndarray) -> np.ndarray:
    known = ~np.isnan(values)
    return result.to_numpy()[np.cumsum(known) - known]


def expect(values: np.ndarray, season: int) -> np.ndarray:
    """Each value's guess from earlier ones: the median of the latest, or of the last four of its phase."""
    if season == 1:
        return spread_back(trailing(values, _RECENT, 1).median(), values)
    padded = np.append(np.full(CYCLES * season, np.nan), values)
    earlier = np.sort([padded[cycle * season :][: len(values)] for cycle in range(CYCLES)], axis=0)
    known, places = (~np.isnan(earlier)).sum(axis=0), np.arange(len(values))
    return (earlier[(known - 1) // 2, places] + earlier[known // 2, places]) / 2


def _strongest_lag(values: np.ndarray) -> int:
    """The first high peak of the ranks' autocorrelation, after a dip."""
    ranks = pd.Series(values).rank()
    spectrum = np.fft.rfft((ranks - ranks.mean()).fillna(0).to_numpy(), 2 * len(values))
    correlation = np.fft.irfft(np.abs(spectrum) ** 2)[: len(values) // CYCLES + 1]
    rise = correlation - np.minimum.accumulate(correlation)
    return int(np.argmax(rise)) if rise.max() > 0.5 * correlation[0] else 1


def find_seasons(values: np.ndarray, length: int) -> list[int]:
    """1, and then each longer cycle that foretells the values clearly better than the one before it.

    >>> find_seasons(np.tile([5.0, 5, 5, 5, 5, 1, 0], 6), DAY), find_seasons(np.tile(np.arange(10.0), 9), DAY)
    ([1, 7], [1, 10])
    """
    calendar = [cycle // length for cycle in (DAY, WEEK, 52 * WEEK, 12 * MONTH) if cycle % length == 0]
    found, errors = [1], np.abs(values - expect(values, 1))
    for season in sorted({*calendar, _strongest_lag(values)} - {0, 1}):
        if 2 * season > len(values):
            break
        own = np.abs(values - expect(values, season))
        if (both := ~np.isnan(own + errors)).any():
            cap = np.quantile(np.maximum(own, errors)[both], 0.95)  # one incident must not decide it
            if own[both].clip(0, cap).sum() < _WORTHWHILE * errors[both].clip(0, cap).sum():
                found, errors = [*found, season], own
    return found

"""The range in which a metric is expected, from its own earlier values or from a reference's."""

from dataclasses import dataclass
from statistics import NormalDist

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from driftlet.health.periods import DAY
from driftlet.health.seasons import expect, find_seasons, spread_back, trailing
from driftlet.health.settings import Settings

LEAST_HISTORY = 7
"""Periods before a band can be drawn."""
SIGMAS = 4.0
"""For what chance alone does to a count or a histogram."""
_RATE = 0.002
"""False alerts a day that a learned band allows a metric with normal noise."""
_TAIL = 0.1
_MEMORY = 90
"""Days, or longer periods, from which a band's width is learnt."""
_MAD = 1.4826


@dataclass(frozen=True, eq=False)
class Band:
    """For each period. NaN where there is too little history to say."""

    expected: np.ndarray
    width: np.ndarray
    """Either side of `expected`."""
    season: int = 1


def baseline_periods(days: int, length: int) -> int:
    return max(days * DAY // length, LEAST_HISTORY)


def trailing_sums(counts: np.ndarray, periods: int) -> np.ndarray:
    """For each period, the merged profiles of so many before it."""
    before = np.cumsum(counts, axis=0) - counts
    return before - before[(np.arange(len(counts)) - periods).clip(0)]


def memory(length: int) -> int:
    return max(_MEMORY, _MEMORY * DAY // length)


def _sigmas(daily_rate: float, length: int) -> float:
    """That normal noise exceeds so often, however short the periods are."""
    return NormalDist().inv_cdf(1 - daily_rate * min(length / DAY, 1) / 2)


def caution(count: np.ndarray | int) -> np.ndarray:
    """A factor on a width that has been measured on few periods."""
    return np.asarray(1 + 8 / np.maximum(count, 1))


def _learn_width(errors: np.ndarray, length: int, season: int, sigmas: float | None) -> np.ndarray:
    """From the median of earlier errors; or, where errors have long tails, from those that one day in ten reaches."""
    least = max(LEAST_HISTORY - 1, min(season, 24))
    earlier = trailing(errors, max(memory(length), 2 * season), least)
    sigma = _MAD * spread_back(earlier.median(), errors)
    if sigmas:
        return sigmas * sigma
    worst = pd.Series(errors).rolling(max(DAY // length, 1), min_periods=1).max().where(~np.isnan(errors)).to_numpy()
    tail = spread_back(trailing(worst, memory(length), least).quantile(1 - _TAIL), errors) / _sigmas(_TAIL, length)
    return _sigmas(_RATE, length) * np.maximum(sigma * caution(spread_back(earlier.count(), errors)), tail)


def _median_band(values: np.ndarray, length: int, settings: Settings) -> Band:
    """A longer season takes over once it has enough history."""
    expected, width = np.full((2, len(values)), np.nan)
    seasons = sorted({1, settings.season}) if settings.season else find_seasons(values, length)
    for season in (season for season in seasons if season < len(values)):
        guess = expect(values, season)
        own = _learn_width(np.abs(values - guess), length, season, settings.sigmas)
        ready = ~np.isnan(guess + own)
        expected[ready], width[ready] = guess[ready], own[ready]
        if season > 1:  # until then, what comes back a season later was no surprise: a first weekend, say
            later = np.append(values[season:], np.full(season, np.nan))
            recurs = (
                ~ready & (np.abs(values - expected) > width) & (np.abs(values - later) < np.abs(values - expected) / 3)
            )
            expected[recurs] = np.nan
    if seasons == [1] and length >= DAY and not settings.sigmas:
        # Errors of months ago may still widen the band of a metric that has been steady for weeks.
        plain = _deviation_band(values, length, settings)
        narrower = plain.width < width
        expected[narrower], width[narrower] = plain.expected[narrower], plain.width[narrower]
    return Band(expected, width, seasons[-1])


def _deviation_band(values: np.ndarray, length: int, settings: Settings) -> Band:
    earlier = trailing(values, baseline_periods(settings.days, length), LEAST_HISTORY)
    mean, sigma, count = (spread_back(each, values) for each in (earlier.mean(), earlier.std(), earlier.count()))
    return Band(mean, sigma * (settings.sigmas or _sigmas(_RATE, length) * np.sqrt(caution(count))))


def band_of(values: ArrayLike, length: int = DAY, settings: Settings = Settings()) -> Band:  # noqa: B008
    """For any metric with one value, or NaN, for each period of `length` seconds.

    >>> values = np.tile([9.0, 10, 11, 10, 9, 3, 2], 8) + np.random.default_rng(0).normal(0, 0.1, 56)
    >>> values[51] = 3
    >>> band = band_of(values)
    >>> band.season, np.flatnonzero(np.abs(values - band.expected) > band.width).tolist()
    (7, [51])
    """
    values = np.asarray(values, float)
    if settings.method == "median":
        return _median_band(values, length, settings)
    if settings.method == "std":
        return _deviation_band(values, length, settings)
    from driftlet.health.sarima import forecast

    season = settings.season or find_seasons(values, length)[-1]
    return Band(*forecast(values, season, settings.sigmas, capped=settings.method == "sarima-std"), season)


def static_band(reference: np.ndarray, periods: int, alone: float, settings: Settings) -> Band:
    """About the mean of a reference's periods. `alone` is the sigma where they are too few to give one."""
    known = reference[~np.isnan(reference)]
    if len(known) < LEAST_HISTORY:
        width = (settings.sigmas or SIGMAS) * alone
    else:
        width = (settings.sigmas or SIGMAS * float(np.sqrt(caution(len(known))))) * known.std(ddof=1)
    return Band(np.full(periods, known.mean() if len(known) else np.nan), np.full(periods, width))

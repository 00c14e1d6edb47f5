"""One-step forecasts from a seasonal ARIMA model, on statsmodels."""

import warnings

import numpy as np
import pandas as pd

from driftlet.errors import DriftletError
from driftlet.shell import install_line

SIGMAS = 3.0
_WINDOW, _CYCLES = 30, 4
"""A fit takes 30 periods, or four seasons if that is more, after the season that differencing uses up."""
_MOST_FITS = 24
_LONGEST_MOVING_AVERAGE = 12
"""A fit's time grows with the cube of the season, so a longer one is only differenced."""


def _fit(history: np.ndarray, ahead: np.ndarray, season: int) -> tuple[np.ndarray, np.ndarray]:
    """The mean and sigma of each value of `ahead`, given those before it."""
    try:
        from statsmodels.tsa.statespace.sarimax import SARIMAX
    except ImportError:
        raise DriftletError(f"SARIMA needs statsmodels; run `{install_line('health')}`.") from None
    centre, scale = np.nanmean(history), np.nanstd(history)
    if scale <= 1e-9 * abs(centre):
        return np.full(len(ahead), centre), np.zeros(len(ahead))
    seasonal = (0, 0, 1, season) if 1 < season <= _LONGEST_MOVING_AVERAGE else (0, 0, 0, 0)
    with warnings.catch_warnings(action="ignore"):  # of convergence: a rough fit only widens the band
        try:
            fitted = SARIMAX((history - centre) / scale, order=(1, 0, 0), seasonal_order=seasonal).fit(disp=False)
            prediction = fitted.extend((ahead - centre) / scale).get_prediction()
        except np.linalg.LinAlgError:
            return np.full(len(ahead), centre), np.full(len(ahead), scale)
    return centre + scale * prediction.predicted_mean, scale * prediction.se_mean


def forecast(values: np.ndarray, season: int, sigmas: float | None, capped: bool) -> tuple[np.ndarray, np.ndarray]:
    """Each period's expected value and its band's half-width, from SARIMA(1,0,0)(0,1,1) on a trailing window.

    `capped` keeps a band that an incident has blown up to the window's standard deviation, or its usual width.
    """
    earlier = pd.Series(values).shift(season).to_numpy() if season > 1 else np.zeros(len(values))
    changes, window = values - earlier, max(_WINDOW, _CYCLES * season)
    expected, width = np.full((2, len(values)), np.nan)
    stride = max(7, len(values) // _MOST_FITS)
    for start in range(max(_WINDOW, 2 * season), len(values), stride):
        history, ahead = changes[max(start - window, 0) : start], slice(start, start + stride)
        if np.isfinite(history).sum() >= _WINDOW // 2:
            mean, sigma = _fit(history, changes[ahead], season)
            expected[ahead], width[ahead] = earlier[ahead] + mean, (sigmas or SIGMAS) * sigma
    if capped:
        deviation = pd.Series(values).rolling(window, min_periods=2).std().shift().to_numpy()
        width = np.minimum(width, np.fmax(deviation, pd.Series(width).expanding().median().to_numpy()))
    return expected, width

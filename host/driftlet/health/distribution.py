"""The monitor of a column's distribution: its distance from the baseline, and a band for that."""

from collections.abc import Callable

import numpy as np

from driftlet.health.alerts import Metric
from driftlet.health.bands import LEAST_HISTORY, SIGMAS, Band, band_of, baseline_periods, static_band, trailing_sums
from driftlet.health.distances import DISTANCES, total_variation
from driftlet.health.profiles import OTHERS, Column, History
from driftlet.health.settings import Settings

LEAST_VALUES = 10
"""In a period, for its histogram to have a shape."""
_LEAST_RISE = {"hellinger": 0.1, "ks": 0.1, "kl": 0.05}
_CHANCE_SIGMA = 0.35
"""Of a distance by chance alone, times the root of the number of values."""
_DRAWS = 64

Distance = Callable[[np.ndarray, np.ndarray], np.ndarray]


def _by_chance(baseline: np.ndarray, sizes: np.ndarray, distance: Distance) -> tuple[np.ndarray, np.ndarray]:
    """The mean and sigma of the distance between two draws from the baseline: of each size, and of its own."""
    random, total = np.random.default_rng(0), int(baseline.sum())
    grid = np.unique(np.geomspace(max(sizes.min(), 1), max(sizes.max(), 1), 6).astype(np.int64))
    draws = random.multinomial(grid[:, None], baseline / total, (len(grid), _DRAWS))
    distances = distance(draws, random.multinomial(total, baseline / total, _DRAWS))
    mean, sigma = (
        np.interp(np.log(sizes.clip(1)), np.log(grid), each) for each in (distances.mean(1), distances.std(1))
    )
    return mean, sigma


def _static(counts: np.ndarray, reference: np.ndarray, distance: Distance, settings: Settings) -> Band:
    """A reference of many periods shows how far each lies from the others. Of one, only chance is known."""
    merged = reference.sum(axis=0)
    mean, sigma = _by_chance(merged, counts.sum(axis=1), distance)
    own = reference[reference.sum(axis=1) >= max(LEAST_VALUES, np.median(reference.sum(axis=1)) / 2)]
    if len(own) < LEAST_HISTORY:
        return Band(mean, np.maximum((settings.sigmas or SIGMAS) * sigma, 2 * _LEAST_RISE[settings.distance]))
    band = static_band(distance(own, merged - own), len(counts), 0, settings)
    return Band(np.maximum(band.expected, mean), band.width)


def monitor(history: History, column: Column, whole: np.ndarray, settings: Settings) -> Metric | None:
    """None where the periods are too small to have a distribution."""
    distance = total_variation if settings.distance == "ks" and column.is_categorical else DISTANCES[settings.distance]
    counts, enough = column.counts, whole & (column.present >= LEAST_VALUES)
    is_free_text = column.bins[-1] == OTHERS and 2 * counts[:, -1].sum() > counts.sum()
    if not enough.any() or len(column.bins) == 1 or is_free_text:
        return None
    other = history.static(column)
    span = baseline_periods(settings.days, history.length)
    if other:
        values = np.where(enough, distance(counts, other.counts.sum(axis=0)), np.nan)
        band = _static(counts, other.counts, distance, settings)
    else:
        baselines = trailing_sums(counts, span)
        values = np.where(enough, distance(counts, baselines), np.nan)
        band = band_of(values, history.length, settings)
    chance = SIGMAS * _CHANCE_SIGMA / np.sqrt(column.present.clip(1))
    high = band.expected + np.maximum(band.width, np.maximum(chance, _LEAST_RISE[settings.distance]))
    if not other:
        # One odd period in the baseline would make all that follow look odd.
        odd = np.zeros(len(counts), bool)
        for at in np.flatnonzero(values > high):
            earlier = slice(max(at - span, 0), at)
            clean = baselines[at] - counts[earlier][odd[earlier]].sum(axis=0)
            values[at] = np.fmin(values[at], distance(counts[at], clean))
            odd[at] = values[at] > high[at]
    title = f"the distance of {column.name} from its baseline"
    return Metric("distribution", column.name, title, values, band.expected, high - np.inf, high, season=band.season)

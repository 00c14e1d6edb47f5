"""The monitors that need no band of their own: silence, types, and slow change."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from driftlet.health.alerts import Alert, Metric, runs
from driftlet.health.bands import baseline_periods, trailing_sums
from driftlet.health.distances import shares
from driftlet.health.periods import DAY, spell_length
from driftlet.health.profiles import TYPES, Column, History
from driftlet.health.settings import Settings

_MOSTLY = 0.9
_ENOUGH = 10
"""Values, to say of what type they are."""
_CREEP_WIDTHS, _CREEP_WEEKS = 1, 6
"""A creep is so many half-widths of the band, and so many times the usual change in a week."""


def silences(history: History, volume: Metric) -> Iterator[Alert]:
    """Runs of empty periods that are unexpected, or much longer than any before. An empty weekend may be usual."""
    longest, usual = 0, float(np.median(history.steps)) if history.is_sparse else 0
    is_regular = usual and np.mean(np.abs(history.steps - usual) <= 0.2 * usual) > 0.75
    for first, last in runs((history.rows == 0) & ~history.partial):
        span, count = slice(first, last + 1), last + 1 - first
        unexpected = np.flatnonzero((volume.low[span] > 0) & (volume.values[span] == 0))
        length = count * history.length
        # Rows that come by chance leave gaps; a first weekend comes before any season is known.
        by_chance = np.mean(history.rows[:first]) * count < 8 if first else True
        is_weekend = length <= 3 * DAY and (history.starts[span].day_of_week >= 5).any() and not volume.checked[first]
        is_long = count > 2 * max(longest, usual) and not by_chance and not is_weekend and not _usual(volume, span)
        if len(unexpected) or is_long or (is_regular and count > 1.5 * usual):
            start = first + int(unexpected[0]) if len(unexpected) else first
            text = f"no {history.noun} for {spell_length((last + 1 - start) * history.length)}"
            yield Alert(history.edges[start], history.edges[last + 1], "silent", None, text, 0.0)
        longest = max(longest, count)


def _usual(volume: Metric, span: slice) -> bool:
    """Whether the same periods are mostly empty in the other seasons."""
    if volume.season == 1:
        return False
    phases = np.arange(len(volume.values)) % volume.season
    return bool((pd.Series(volume.values).groupby(phases).median().to_numpy()[phases[span]] == 0).all())


def type_changes(history: History, column: Column, settings: Settings) -> Iterator[Alert]:
    """A type that the baseline lacks, or the loss of the one that it mostly has."""
    if (types := column.types) is None:
        return
    other = history.static(column)
    if other and other.types is not None:
        baseline = np.broadcast_to(other.types.sum(axis=0), types.shape)
    else:
        baseline = trailing_sums(types, baseline_periods(settings.days, history.length))
    usual, now = shares(baseline), shares(types)
    new = (baseline == 0) & (now > (0.5 if column.is_categorical else 0))
    new[:, 0] &= baseline[:, 1] == 0  # a fraction may happen to be whole
    lost = (usual >= _MOSTLY) & (now <= 1 - _MOSTLY) & (types.sum(axis=1) >= _ENOUGH)[:, None]
    for first, last in runs((new | lost).any(axis=1) & (baseline.sum(axis=1) >= _ENOUGH)):
        found = TYPES[np.argmax(new[first] if new[first].any() else now[first])]
        text = f"{column.name} has {found}, where it had {TYPES[np.argmax(usual[first])]}"
        yield Alert(history.edges[first], history.edges[last + 1], "type", column.name, text)


def creep(history: History, mean: Metric) -> Iterator[Alert]:
    """A change so slow that a trailing baseline follows it. After each alert it measures anew."""
    window = -(-baseline_periods(7, history.length) // mean.season) * mean.season
    values, phases = pd.Series(mean.values), np.arange(len(mean.values)) % mean.season
    cycle = (values - values.rolling(window, 1, center=True).mean()).groupby(phases).transform("median")
    smooth = (values - cycle).rolling(window, window // 2 + 1).mean().where(values.notna())
    width = pd.Series(mean.high - mean.expected).expanding().median()
    weekly = smooth.diff(window).abs().shift(window).expanding(window).median()
    limit, level = (_CREEP_WIDTHS * width).clip(lower=_CREEP_WEEKS * weekly).to_numpy(), smooth.to_numpy()
    sudden = pd.Series(mean.outside).rolling(window, min_periods=1).max().to_numpy() > 0
    steady = np.flatnonzero(~np.isnan(level) & ~sudden & (np.arange(len(level)) >= window - 1))
    while len(steady) and (moved := np.abs(level[steady] - level[steady[0]]) > limit[steady]).any():
        place = int(np.argmax(moved))
        start, before, at = steady[[0, place - 1, place]]
        is_step = sudden[before:at].any() and abs(level[at] - level[before]) > limit[at] / 2  # and has had its alert
        if not is_step:
            value, origin = float(level[at]), float(level[start])
            since = f"{history.starts[start]:%Y-%m-%d}"
            text = f"{mean.title} has crept to {mean.spell(value)}, from {mean.spell(origin)} on {since}"
            yield Alert(history.edges[at], history.edges[at + 1], "creep", mean.column, text, value, origin)
        steady = steady[place:]

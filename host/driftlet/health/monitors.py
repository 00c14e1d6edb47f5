"""The monitors: which metrics are taken from a history, and how far each must move to matter."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from typing import Any

import numpy as np

from driftlet.data.plurals import counted, listing
from driftlet.health import distribution
from driftlet.health.alerts import Alert, Findings, Metric
from driftlet.health.bands import LEAST_HISTORY, SIGMAS, Band, band_of, caution, memory, static_band
from driftlet.health.changes import creep, silences, type_changes
from driftlet.health.periods import spell_length
from driftlet.health.profiles import Column, History
from driftlet.health.seasons import expect, spread_back, trailing
from driftlet.health.settings import Settings

_ROUNDING = 1e-9
_STEPS = 1.5
_LEAST_MISSING = 2.0
"""Per cent."""
_LEAST_UNIQUE, _LEAST_VOLUME = 0.25, 0.4
"""Of what was expected."""
_RECORD = 0.25
"""Of the range of all recent values."""
_FIRST_RECORD = 3
"""Periods before a wild value counts."""


def _ratio(top: Any, bottom: np.ndarray) -> np.ndarray:
    return np.divide(top, bottom, out=np.full(len(bottom), np.nan), where=bottom > 0)


def _whole(history: History) -> np.ndarray:
    """Periods with enough of their rows to be compared with others. The rest are the volume monitor's business."""
    recent = expect(np.where(history.rows > 0, history.rows, np.nan), 1)
    return ~history.partial & (history.rows > 0) & ~(history.rows < 0.1 * recent)


def _counted_rows(history: History) -> np.ndarray:
    return np.where(history.partial | (history.is_sparse & (history.rows == 0)), np.nan, history.rows)


def _metric(
    monitor: str, column: Column | None, title: str, values: np.ndarray, band: Band, least: np.ndarray | float
) -> Metric:
    width = np.maximum(band.width, least)
    low, high = band.expected - width, band.expected + width
    return Metric(monitor, column.name if column else None, title, values, band.expected, low, high, season=band.season)


def _chance_of_count(band: Band) -> np.ndarray:
    """Poisson's, unless the count has been like clockwork."""
    return np.where(band.width > 0, SIGMAS * np.sqrt(band.expected.clip(1)), 0.5)


class _Monitors:
    def __init__(self, history: History, settings: Settings) -> None:
        self._history, self._settings = history, settings
        self.volume = self._volume()
        self._whole = _whole(history) & ~(self.volume.values < self.volume.low)

    def _volume(self) -> Metric:
        history, reference = self._history, self._history.reference
        rows = _counted_rows(history)
        if reference and (~reference.partial).sum() >= LEAST_HISTORY:
            band = static_band(_counted_rows(reference), len(rows), 0, self._settings)
        else:
            band = band_of(rows, history.length, self._settings)
        least = np.maximum(_chance_of_count(band), _LEAST_VOLUME * band.expected)
        return _metric("volume", None, f"the number of {history.noun}", rows, band, least)

    def _band(
        self, values: np.ndarray, other: Column | None, measure: Callable[[Column], np.ndarray], alone: float = 0
    ) -> Band:
        """From the reference's column `other`, if any. `alone` is the sigma where that is a single profile."""
        if other and (reference := self._history.reference):
            return static_band(np.where(_whole(reference), measure(other), np.nan), len(values), alone, self._settings)
        return band_of(values, self._history.length, self._settings)

    def _mean(self, column: Column, other: Column | None) -> Metric:
        def measure(each: Column) -> np.ndarray:
            return _ratio(each.sums, each.present)

        values, deviation = np.where(self._whole, measure(column), np.nan), other.deviation() if other else 0
        band = self._band(values, other, measure, deviation / SIGMAS)
        chance = SIGMAS * deviation / np.sqrt(column.present.clip(1))
        # A mean of a few coarse values, such as rare ones among zeros, moves in steps.
        steps = np.where(band.width > 0, band.width + _STEPS * column.resolution / column.present.clip(1), 0)
        least = np.maximum(
            np.maximum(chance, steps), max(column.least, _ROUNDING * np.abs(np.array(column.bins)).max())
        )
        return replace(_metric("mean", column, f"the mean of {column.name}", values, band, least), unit=column.unit)

    def _extremes(self, column: Column, lowest: np.ndarray, highest: np.ndarray, season: int) -> Iterator[Metric]:
        """They have long tails, so only a clear record counts."""
        count = memory(self._history.length)
        top = spread_back(trailing(highest, count, _FIRST_RECORD).max(), highest)
        bottom = spread_back(trailing(lowest, count, _FIRST_RECORD).min(), lowest)
        seen = np.cumsum(column.present > 0)
        margin = _RECORD * (top - bottom) * caution(seen) ** np.where(seen > LEAST_HISTORY, 1, 2)
        margin += _ROUNDING * np.abs(top)
        margin[:season] = np.nan
        for side, values, low, high in (
            ("highest", highest, top - np.inf, top + margin),
            ("lowest", lowest, bottom - margin, margin + np.inf),
        ):
            title = f"the {side} of {column.name}"
            yield Metric(side, column.name, title, values, expect(values, 1), low, high, column.unit)

    def _missing(self, column: Column, other: Column | None, missing: np.ndarray) -> Metric:
        def measure(each: Column) -> np.ndarray:
            return 100 * _ratio(each.missing, each.present + each.missing)

        values = measure(column)
        band = self._band(values, other if other and other.missing is not None else None, measure)
        # Periods on end with no value at all are one piece of evidence.
        total = np.cumsum(missing)
        run = total - np.maximum.accumulate(total * (column.present > 0))
        rows = np.where(column.present, missing + column.present, run).clip(1)
        recent = spread_back(trailing(values, memory(self._history.length), 1).mean(), values)
        share = np.fmax(band.expected, np.fmin(recent, band.expected + 100 / rows)).clip(0, 100)
        chance = SIGMAS * np.sqrt(share * (100 - share) / rows) + (share > 0) * 100 / rows
        title = f"the missing share of {column.name}"
        metric = _metric("missing", column, title, values, band, np.maximum(chance, _LEAST_MISSING))
        return replace(metric, low=metric.low - np.inf, unit="%")

    def _unique(self, column: Column, other: Column | None) -> Metric:
        def measure(each: Column) -> np.ndarray:
            return _ratio(each.unique, each.present.clip(0, 1))

        values = np.where(self._whole, measure(column), np.nan)
        most = np.nanmax(measure(other), initial=0) if other else 0
        if other and len(other.counts) < LEAST_HISTORY and most >= len(other.bins) + (not other.is_categorical):
            other = None  # the count depends on the reference's size
        band = self._band(values, other, measure, np.sqrt(most))
        least = np.maximum(_LEAST_UNIQUE * band.expected, _chance_of_count(band).clip(not column.is_categorical))
        metric = _metric("unique", column, f"the number of different values of {column.name}", values, band, least)
        # More rows have more values, and fewer have fewer: that is no news.
        more = np.fmax(_ratio(self._history.rows, self.volume.expected), 1)
        fewer = np.where(column.present >= distribution.LEAST_VALUES, column.present / 2, 0)
        return replace(metric, low=np.minimum(metric.low, fewer), high=metric.high * more)

    def _unseen(self, column: Column, other: Column | None, unseen: np.ndarray) -> Metric:
        """Only where new values are rare, as they are not among serial numbers."""
        values = np.where(column.present > 0, unseen, np.nan)
        earlier = np.where(np.cumsum(column.present) > column.present, values, np.nan)  # at first all are new
        usual = spread_back(
            trailing(earlier, memory(self._history.length), 1 if other else LEAST_HISTORY).mean(), earlier
        )
        usual = np.nan_to_num(usual) if other and other.counts[:, -1].sum() == 0 else usual
        band = Band(np.where(usual < 0.5, usual, np.nan), np.where(usual < 0.1, 0, SIGMAS * np.sqrt(usual)))
        metric = _metric("unseen", column, f"the number of new values of {column.name}", values, band, 0.5)
        return replace(metric, low=metric.low - np.inf)

    def of(self, column: Column) -> Iterator[Metric]:
        other, several = self._history.static(column), column.present.max() > 1
        if column.sums is not None:
            yield (mean := self._mean(column, other))
            if several and column.lowest is not None and column.highest is not None:
                yield from self._extremes(column, column.lowest, column.highest, mean.season)
        if metric := distribution.monitor(self._history, column, self._whole, self._settings):
            yield metric
        if column.missing is not None:
            yield self._missing(column, other, column.missing)
        if several and column.unique is not None:
            yield self._unique(column, other)
        if column.unseen is not None:
            yield self._unseen(column, other, column.unseen)


def _notes(history: History, metrics: list[Metric], checked: np.ndarray, settings: Settings) -> Iterator[str]:
    yield from history.notes
    if not checked.any():
        periods = f"{counted(int((history.rows > 0).sum()), 'period')} of {spell_length(history.length)}"
        needed = "30 whole ones, and two seasons" if "sarima" in settings.method else f"{LEAST_HISTORY} whole ones"
        yield (
            f"The history is too short to check: it has {periods}, and the method needs more than {needed}. "
            "Choose shorter periods or a reference, or wait for more."
        )
        return
    if first := int(np.argmax(checked)):
        yield f"Checks start at {history.spell(history.starts[first])}; earlier periods only teach what is usual."
    columns = history.columns
    judged = {metric.column for metric in metrics if metric.monitor != "missing" and metric.checked.any()}
    if unjudged := [c.name for c in columns if c.name not in judged and (len(c.bins) > 1 or not c.is_categorical)]:
        yield f"There are too few values to check {listing(unjudged)}."
    if constant := [
        c.name for c in columns if c.unique is not None and c.unique.max() == c.counts.any(axis=0).sum() == 1
    ]:
        yield f"Always the same value: {listing(constant)}. Any other would raise an alert."
    if history.reference and (absent := [c.name for c in columns if not history.static(c) and len(c.bins) > 1]):
        yield f"The reference lacks {listing(absent)}, so a trailing baseline is used there."


def check(history: History, settings: Settings = Settings()) -> Findings:  # noqa: B008
    """Runs every monitor. Each period is held against earlier ones, or against the history's reference."""
    monitors = _Monitors(history, settings)
    volume, metrics = monitors.volume, [metric for column in history.columns for metric in monitors.of(column)]
    main = [metric for metric in metrics if metric.monitor in ("mean", "distribution", "unique")]
    checked = np.any([metric.checked for metric in main or [*metrics, volume]], axis=0)
    alerts: list[Alert] = [alert for metric in metrics for alert in metric.alerts(history)]
    alerts += replace(volume, values=np.where(history.rows > 0, volume.values, np.nan)).alerts(history)
    alerts += silences(history, volume)
    for column in history.columns:
        alerts += type_changes(history, column, settings)
    for metric in metrics:
        if metric.monitor == "mean" and not history.reference:
            alerts += creep(history, metric)
    alerts.sort(key=lambda alert: alert.time)
    notes = list(_notes(history, metrics, checked, settings))
    return Findings(history, alerts, [*metrics, volume], int(checked.sum()), notes)

"""Turning one source into one sensor's windows, or refusing it."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from driftlet.data.plurals import counted, listing
from driftlet.data.recording import Batch, Recording, Sensor
from driftlet.data.resample import Resampler
from driftlet.data.source import Chunk, Source, are_named, numbered_channels
from driftlet.data.units import FULL_SCALE, conversion, name_key, split_unit
from driftlet.data.windows import cut, cut_with_targets, mend
from driftlet.errors import DriftletError

SAME_RATE = 0.01
"""Clocks this close are the same rate."""
SLOWEST_RATE = 0.95
"""Below this share of the model's rate, the model's top bands are simply not in the data."""
FASTEST_RATE = 1000
_MOST_CLIPPED = 0.9


def pick(source: Source, names: Sequence[str], wanted_by: str) -> Source:
    """The named channels, in that order."""
    keys = [name_key(name) for name in source.channels]

    def find(name: str) -> int | None:
        if name in source.channels:
            return source.channels.index(name)
        key = name_key(split_unit(name)[0])
        return keys.index(key) if keys.count(key) == 1 else None

    found = [find(name) for name in names]
    if absent := [name for name, place in zip(names, found, strict=True) if place is None]:
        raise DriftletError(
            f"{source.name} lacks {listing(absent)}, which {wanted_by} has; its channels are "
            f"{listing(source.channels)}: name the ones to use, in order, with --channels"
        )
    places = [place for place in found if place is not None]
    if places == list(range(len(keys))):
        return source
    return replace(
        source,
        channels=tuple(source.channels[place] for place in places),
        units=source.units and tuple(source.units[place] for place in places),
        chunks=lambda: (replace(chunk, values=chunk.values[..., places]) for chunk in source.chunks()),
    )


def rows_as_windows(source: Source, window: int) -> Source:
    """Rows that each hold a window, its channels interleaved, as NanoEdge AI Studio writes them."""
    channels = len(source.channels) // window
    return replace(
        source,
        form="windows",
        window=window,
        channels=numbered_channels(channels),
        units=None,
        rate_hz=None,
        chunks=lambda: (Chunk(chunk.values.reshape(-1, window, channels), chunk.labels) for chunk in source.chunks()),
        notes=(*source.notes, f"each row is a window: {window} readings of {counted(channels, 'channel')}"),
    )


def match(source: Source, sensor: Sensor, wanted_by: str, by_position: bool) -> Source:
    """The source with the sensor's form and channels."""
    if sensor.kind == "table" and source.form == "windows":
        raise DriftletError(f"{source.name} holds windows of a signal, and {wanted_by} has rows of a table")
    if sensor.kind == "table" and source.units and FULL_SCALE in source.units:
        raise DriftletError(f"{source.name} is a signal, and {wanted_by} has rows of a table")
    is_named = are_named(source.channels) and are_named(sensor.channels) and not by_position
    is_flat = source.form == "rows" and len(source.channels) == sensor.window * len(sensor.channels)
    if sensor.window > 1 and is_flat and not is_named:
        source = rows_as_windows(source, sensor.window)
    if source.form == "windows" and source.window != sensor.window:
        raise DriftletError(
            f"{source.name} has windows of {source.window} readings, and {wanted_by} has {sensor.window}: cut it again"
        )
    if source.is_rate_guessed and source.rate_hz and sensor.rate_hz:
        rates = [source.rate_hz * 1000.0**power for power in range(-3, 4)]
        if rate_hz := next((rate for rate in rates if abs(rate / sensor.rate_hz - 1) < 0.1), None):
            source = replace(source, rate_hz=rate_hz)
    if is_named:
        picked = pick(source, sensor.channels, wanted_by)
        unused = [name for name in source.channels if name not in picked.channels]
        notes = (f"left out {listing(unused)}, which {wanted_by} does not have",) if unused else ()
        return replace(picked, notes=picked.notes + notes)
    if len(source.channels) != len(sensor.channels):
        raise DriftletError(
            f"{source.name} has {counted(len(source.channels), 'channel')} ({listing(source.channels)}), and "
            f"{wanted_by} has {len(sensor.channels)} ({listing(sensor.channels)}): give data from the same sensor, "
            "or choose with --channels"
        )
    return source


def joined_units(units: Sequence[str | None] | None) -> str | None:
    """Each channel's unit, as `Sensor.unit` holds them."""
    if not units or len(set(units)) == 1:
        return units[0] if units else None
    return ", ".join((unit or "").replace(", ", ",") for unit in units)


def in_units(source: Source, sensor: Sensor, wanted_by: str) -> Source:
    """The source in the sensor's units, where both name theirs."""
    if not source.units or not sensor.unit:
        return source
    wanted = sensor.unit.split(", ")
    wanted = wanted if len(wanted) == len(source.units) else [sensor.unit] * len(source.units)
    steps, notes = [], dict[str, None]()
    for name, unit, goal in zip(source.channels, source.units, wanted, strict=True):
        is_raw = sensor.counts_per_unit is None and FULL_SCALE in (unit, goal)
        step = conversion(unit, goal) if unit and goal and not is_raw else (1.0, 0.0)
        if step is None:
            raise DriftletError(
                f"{source.name}: {name} is in {unit}, and {wanted_by} has {goal}: give the factor with --scale"
            )
        steps.append(step)
        if step != (1, 0):
            notes[f"converted {unit} to {goal}"] = None
    return scaled(replace(source, notes=(*source.notes, *notes)), *np.array(steps).T) if notes else source


def scaled(source: Source, gain: np.ndarray | float, offset: np.ndarray | float = 0.0) -> Source:
    def chunks() -> Iterator[Chunk]:
        return (replace(chunk, values=chunk.values.astype(float) * gain + offset) for chunk in source.chunks())

    return replace(source, chunks=chunks, numbers="real")


def is_sound(source: Source) -> bool:
    return bool(source.units and FULL_SCALE in source.units)


def as_values(source: Source) -> Source:
    """Counts as the values that they stand for, to share a scale with fractions."""
    return scaled(source, 1 / 32768 if is_sound(source) else 1) if source.numbers == "counts" else source


def _trimmed(source: Source, sensor: Sensor) -> Source:
    """An array of int16 holds the model's own counts, which have been trimmed already."""
    if not sensor.trims or (source.numbers == "counts" and not is_sound(source)):
        return source
    chunks = as_values(source).chunks
    return replace(
        source, numbers="real", chunks=lambda: (replace(each, values=sensor.trimmed(each.values)) for each in chunks())
    )


def _counts_per_value(source: Source, sensor: Sensor, wanted_by: str, is_vouched: bool) -> float:
    if sensor.counts_per_unit is not None:
        if source.numbers == "counts" and is_sound(source):
            return sensor.counts_per_unit / 32768
        return 1 if source.numbers == "counts" else sensor.counts_per_unit
    if source.numbers != "real" or source.counts_per_unit or is_vouched:
        return source.counts_per_unit or 1
    if is_sound(source):
        return 32768
    raise DriftletError(
        f"{source.name} has fractions or numbers beyond 16 bits, and {wanted_by} has a sensor's raw counts: "
        "say how many counts make one of this file's units with --scale"
    )


@dataclass
class _Tally:
    windows: int = 0
    missing: int = 0
    clipped: int = 0


def _signal_batch(chunk: Chunk, gain: float, label: str, tally: _Tally) -> Batch:
    values, missing = chunk.values, np.zeros(len(chunk.values), bool)
    if values.dtype != np.int16 or gain != 1:
        with np.errstate(over="ignore"):
            values = np.multiply(values, gain, dtype=float)
        if not np.isfinite(values).all():
            values = mend(np.where(np.isfinite(values), values, np.nan))
            missing = np.isnan(values).any(axis=(1, 2))
            values[missing] = 0
        np.rint(values, out=values)
        tally.clipped += int(((values.max(axis=(1, 2)) > 32767) | (values.min(axis=(1, 2)) < -32768)).sum())
        values = values.clip(-32768, 32767, out=values)
    return Batch(np.ascontiguousarray(values, np.int16), _labels(chunk, label), missing)


def _table_batch(chunk: Chunk, label: str) -> Batch:
    with np.errstate(over="ignore"):
        values = np.array(chunk.values, np.float32, order="C")
    absent = ~np.isfinite(values)
    values[absent] = np.nan
    return Batch(values, _labels(chunk, label), np.asarray(absent.all(axis=1)))


def _labels(chunk: Chunk, label: str) -> np.ndarray:
    return np.full(len(chunk.values), label) if label or chunk.labels is None else chunk.labels


def _needs_resampling(source: Source, sensor: Sensor, wanted_by: str) -> bool:
    if not source.rate_hz or not sensor.rate_hz or abs(source.rate_hz / sensor.rate_hz - 1) <= SAME_RATE:
        return False
    if source.form == "windows" or not SLOWEST_RATE <= source.rate_hz / sensor.rate_hz <= FASTEST_RATE:
        raise DriftletError(
            f"{source.name} is at {source.rate_hz:g} Hz, and {wanted_by} needs {sensor.rate_hz:g} Hz: "
            "record and train at one rate, or correct the file's with --rate"
        )
    return True


def convert(source: Source, sensor: Sensor, wanted_by: str, is_vouched: bool) -> Recording:
    """The windows of a source that has been through `match` and `in_units`.

    `is_vouched`: the user has given the scale, so the values are in the sensor's units whatever they look like.
    """
    notes = list(source.notes)
    if sensor.kind == "table":
        return Recording(
            sensor, source.rows, lambda: (_table_batch(chunk, source.label) for chunk in source.chunks()), tuple(notes)
        )
    source = _trimmed(source, sensor)
    gain = _counts_per_value(source, sensor, wanted_by, is_vouched)
    is_resampled = _needs_resampling(source, sensor, wanted_by)

    def batches(tally: _Tally) -> Iterator[Batch]:
        resampler = Resampler(source.rate_hz or 0, sensor.rate_hz or 0) if is_resampled else None
        cutter = cut_with_targets if source.has_target else cut
        for chunk in source.chunks() if source.form == "windows" else cutter(source.chunks(), sensor.window, resampler):
            batch = _signal_batch(chunk, gain, source.label, tally)
            tally.windows += len(batch.windows)
            tally.missing += int(batch.missing.sum())
            yield batch

    tally = _Tally()
    is_untouched = source.numbers == "counts" and gain == 1 and not is_resampled
    if is_untouched and source.form == "windows":
        tally.windows = source.rows
    elif is_untouched and not source.is_labelled and not source.gaps:
        tally.windows = source.rows // sensor.window
    else:
        for _ in batches(tally):
            pass
    if tally.clipped > _MOST_CLIPPED * tally.windows and not is_vouched:
        raise DriftletError(
            f"{source.name} is far beyond the range of {wanted_by}, so its units probably differ: "
            "give them with --unit, or a factor with --scale (1 if they are the same)"
        )
    if source.numbers == "counts" and sensor.counts_per_unit and not is_sound(source):
        notes.append(f"int16 values are taken as the model's counts, {sensor.counts_per_unit:g} to a unit")
    if is_resampled:
        notes.append(f"resampled from {source.rate_hz:g} Hz to {sensor.rate_hz:g} Hz")
    if tally.clipped:
        notes.append(f"readings were clipped to the 16-bit range in {counted(tally.clipped, 'window')}")
    if tally.missing:
        notes.append(f"too many readings are missing in {counted(tally.missing, 'window')}")
    if not tally.windows:
        notes.append(f"left out, as it has no stretch of {sensor.window} readings")
    return Recording(sensor, tally.windows, lambda: batches(_Tally()), tuple(notes))

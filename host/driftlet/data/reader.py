"""From files, folders or arrays to a recording."""

import math
import os
import re
import statistics
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Unpack

import numpy as np
from numpy.typing import ArrayLike

from driftlet.data import convert
from driftlet.data.folders import is_export, labelled_files
from driftlet.data.formats import open_source
from driftlet.data.formats.arrays import array_source, in_memory
from driftlet.data.options import Options
from driftlet.data.plurals import listing
from driftlet.data.recording import UNTRIMMED, Recording, Sensor, join
from driftlet.data.scaling import with_scale
from driftlet.data.source import Source, are_named
from driftlet.data.units import FULL_SCALE, name_key
from driftlet.errors import DriftletError

Paths = str | os.PathLike[str] | Sequence[str | os.PathLike[str]]

SIGNAL_RATE_HZ = 10
"""Rows that come at least this fast are readings of a signal, more likely than not."""
_MOST_SIGNAL_CHANNELS = 12
_SHORTEST_WINDOW = 16


def read(
    source: Paths, *, window: int | None = None, like: Sensor | None = None, **options: Unpack[Options]
) -> Recording:
    """Read files and folders, in the order given.

    A table is read as a signal if `window` is over 1, and as rows otherwise. With `like`, a model's sensor, the data
    is converted to that sensor or refused.
    """
    sources, notes = open_sources(source, options)
    return assemble(sources, notes, window, like, options)


def from_arrays(
    x: ArrayLike,
    y: ArrayLike | None = None,
    *,
    window: int | None = None,
    like: Sensor | None = None,
    rate_hz: float | None = None,
    channels: Sequence[str] | None = None,
    unit: str | None = None,
    scale: float | None = None,
) -> Recording:
    """A recording of `x`: (windows, readings, channels), (rows, columns) or (readings,), with a label in `y` for each.

    `channels` names the last axis; a data frame's columns do so by themselves.

    >>> from_arrays(np.zeros((1000, 3), np.int16), window=100).load().windows.shape
    (10, 100, 3)
    """
    if channels is None and all(isinstance(name, str) for name in getattr(x, "columns", [0])):
        channels = list(getattr(x, "columns", []))
    try:
        values = np.asarray(x)
        values = values.astype(float) if values.dtype == object else values
    except (TypeError, ValueError) as error:
        raise DriftletError("x must hold only numbers, in rows of one length") from error
    source = array_source("the data", "array", in_memory(values), None if y is None else in_memory(np.asarray(y)))
    if channels is not None:
        if len(set(channels)) != len(source.channels) or len(channels) != len(source.channels):
            raise DriftletError(f"x needs {len(source.channels)} different channel names, not {listing(channels)}")
        source = replace(source, channels=tuple(channels))
    return assemble([source], [], window, like, {"rate_hz": rate_hz, "unit": unit, "scale": scale})


def open_sources(source: Paths, options: Options) -> tuple[list[Source], list[str]]:
    """Every file of `source`, understood, and notes on the folders."""
    if unknown := options.keys() - Options.__annotations__.keys():
        raise TypeError(f"unknown option: {listing(sorted(unknown))}")
    paths = [Path(source)] if isinstance(source, str | os.PathLike) else [Path(path) for path in source]
    if not paths:
        raise DriftletError("no data was given: name a file or a folder")
    sources, notes = [], []
    for path in paths:
        if not path.is_dir() or is_export(path):
            sources.append(open_source(path, options))
            continue
        files, folder_notes = labelled_files(path)
        notes += folder_notes
        for file, label in files:
            opened = open_source(file, options)
            sources.append(opened if opened.is_labelled else replace(opened, label=label))
    return sources, notes


def assemble(
    sources: list[Source], notes: list[str], window: int | None, like: Sensor | None, options: Options
) -> Recording:
    """The sources as one sensor's windows."""
    if window is not None and window < 1:
        raise DriftletError(f"a window of {window} readings is impossible: give 1 for rows of a table, or more")
    if like and window not in (None, like.window):
        raise DriftletError(f"the model's window is {like.window} readings, not {window}: leave out --window")
    sources = [with_options(source, like.window if like else window, options) for source in sources]
    notes = list(notes)
    sensor = like or _first_sensor(sources, window, notes)
    wanted_by = "the model" if like else sources[0].name
    sources = [convert.match(source, sensor, wanted_by, bool(options.get("channels"))) for source in sources]
    if like is None and sensor.kind == "signal" and _needs_scale(sources):
        sensor = replace(sensor, counts_per_unit=1.0)
    sources = [convert.in_units(source, sensor, wanted_by) for source in sources]
    if like is None and sensor.counts_per_unit:
        sources = [convert.as_values(source) for source in sources]
        sensor = _with_scale(sensor, sources, notes)
    parts = [convert.convert(source, sensor, wanted_by, options.get("scale") is not None) for source in sources]
    if not any(part.length for part in parts):
        raise DriftletError(
            f"{listing([source.name for source in sources], 2)}: no stretch without a gap or a change of label fills a "
            f"window of {sensor.window} readings: record for longer{'' if like else ', or give a shorter --window'}"
        )
    files = defaultdict(list)
    for source, part in zip(sources, parts, strict=True):
        for note in part.notes:
            files[note].append(source.name)
    notes += [f"{listing(names, 2)}: {note}" for note, names in files.items()]
    return replace(join(*parts), notes=tuple(notes))


def with_options(source: Source, window: int | None, options: Options) -> Source:
    """The source as the user describes it."""
    width, window = len(source.channels), window or source.row_window
    is_flat = source.form == "rows" and not are_named(source.channels) and window and width % window == 0
    if is_flat and window and window >= _SHORTEST_WINDOW:
        source = convert.rows_as_windows(source, window)
    if names := options.get("channels"):
        source = convert.pick(source, names, "--channels")
    if (rate_hz := options.get("rate_hz")) is not None:
        if not 0 < rate_hz < math.inf:
            raise DriftletError(f"a rate of {rate_hz} Hz is impossible: give the readings a second")
        source = replace(source, rate_hz=float(rate_hz), is_rate_guessed=False)
    if (scale := options.get("scale")) is not None:
        if not 0 < abs(scale) < math.inf:
            raise DriftletError(f"a scale of {scale} would erase the readings: give another")
        source = replace(convert.scaled(source, scale), units=None, counts_per_unit=None)
    if unit := options.get("unit"):
        if convert.is_sound(source):
            raise DriftletError(f"{source.name} has no unit of its own: say how many {unit} a value is with --scale")
        source = replace(source, units=tuple(own or unit for own in source.units or [None] * len(source.channels)))
    return source


def _looks_like_signal(source: Source) -> bool:
    if source.rate_hz or source.is_table:
        return not source.is_table and (source.rate_hz or 0) >= SIGNAL_RATE_HZ
    if len(source.channels) > _MOST_SIGNAL_CHANNELS or source.rows < 2 * _SHORTEST_WINDOW:
        return False
    has_axes = any(re.search(r"^(acc|vib|gyr)|^[xyz]$", name_key(name)) for name in source.channels)
    return has_axes or not are_named(source.channels)


def _default_window(sources: list[Source], rate_hz: float | None) -> int:
    """Long enough to tell frequencies apart, short enough to leave each class some dozens of windows."""
    window = 512 if (rate_hz or 0) >= 4000 else 256 if (rate_hz or 0) >= 400 else 128
    rows: dict[str, int] = defaultdict(int)
    for source in sources:
        rows[source.label] += source.rows
    longest = min(
        statistics.median_low(source.rows // (source.gaps + 1) for source in sources), min(rows.values()) / 40
    )
    while window > max(longest, 2 * _SHORTEST_WINDOW):
        window //= 2
    return window


def _first_sensor(sources: list[Source], window: int | None, notes: list[str]) -> Sensor:
    """The sensor of data that has no model yet, but for its scale."""
    first = sources[0]
    rate_hz = min((source.rate_hz for source in sources if source.rate_hz), default=None)
    unit = convert.joined_units(first.units)
    is_signal = all(_looks_like_signal(source) for source in sources)
    if window is None and first.form == "windows":
        window = first.window
    elif window is None and (first.form == "stream" or (is_signal and all(source.label for source in sources))):
        window = _default_window(sources, rate_hz)
        seconds = f" ({window / rate_hz:.3g} s)" if rate_hz else ""
        rows = "" if first.form == "stream" else ", or 1 to take each row by itself"
        notes.append(f"cut into windows of {window} readings{seconds}; --window sets another length{rows}")
    elif window is None and is_signal and rate_hz:
        notes.append(f"each row is taken by itself, though they come at {rate_hz:g} Hz: for vibration, give --window")
    if first.form != "windows" and window in (None, 1):
        if convert.is_sound(first):
            raise DriftletError(f"{first.name} is a signal, and needs a --window of more than 1 reading")
        return Sensor("table", first.channels, unit=unit)
    assert window
    if first.form == "windows" and window != first.window:
        raise DriftletError(f"{first.name} has windows of {first.window} readings, not {window}: leave out --window")
    is_raw = unit == FULL_SCALE and not _needs_scale(sources)
    return Sensor("signal", first.channels, window, rate_hz, unit=None if is_raw else unit)


def _needs_scale(sources: list[Source]) -> bool:
    """Whole numbers with a physical unit need one too, since later data may come in fractions or in another unit."""
    return any(
        source.numbers == "real" or source.counts_per_unit or (source.numbers == "whole" and any(source.units or ()))
        for source in sources
    )


def _with_scale(sensor: Sensor, sources: list[Source], notes: list[str]) -> Sensor:
    recorded = {source.counts_per_unit for source in sources}
    if len(recorded) == 1 and None not in recorded:
        return replace(sensor, counts_per_unit=recorded.pop())
    width = len(sensor.channels)
    blocks = (chunk.values.reshape(-1, width).astype(float) for source in sources for chunk in source.chunks())
    sensor = with_scale(sensor, blocks)
    if trimmed := [name for name, trim in zip(sensor.channels, sensor.trims, strict=False) if trim != UNTRIMMED]:
        notes.append(f"{listing(trimmed)}: changes are small beside the largest values, so each gets a zero and a gain")
    return sensor

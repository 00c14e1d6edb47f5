"""A table's columns of numbers as channels, with its labels, rate and gaps."""

import unicodedata
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np

from driftlet.data.cadence import Cadence, find_cadence
from driftlet.data.limits import check_label
from driftlet.data.options import Options
from driftlet.data.plurals import counted, listing
from driftlet.data.source import Chunk, Source, as_labels, fits_int16, numbered_channels
from driftlet.data.table.files import open_raw
from driftlet.data.table.raw import Raw
from driftlet.data.table.roles import is_label_name, quantity_columns
from driftlet.data.table.scan import Block, Scan
from driftlet.data.table.text import UNDECODED, wrong_encoding
from driftlet.data.units import name_key, split_unit, words_of
from driftlet.errors import DriftletError

MOST_CLASSES = 1000
_ORIGINS = {"device", "sensor", "machine", "node", "tag", "type"}
"""A column with one of these words says whose readings a row has."""


def open_tabular(path: Path, options: Options) -> Source:
    with open_raw(path, options) as raw:
        return table_source(str(path), raw, options)


def table_source(file: str, raw: Raw, options: Options) -> Source:
    wanted = options.get("target")
    scan = Scan(file, raw, {**options, "label_column": "none"} if wanted else options, needs_dates=False)
    columns = [name for name in scan.names if name in scan.numbers and name not in scan.counters]
    target = next((name for name in scan.numbers if wanted and name_key(name) == name_key(split_unit(wanted)[0])), None)
    columns = [name for name in columns if name != target and not (wanted and is_label_name(name))]
    if not columns:
        raise DriftletError(f"{file} has no readings: no column holds numbers, other than times, counters and labels")
    notes, time, label = scan.notes(), scan.time_column, scan.label_column
    if not raw.is_named and not options.get("label_column") and not wanted and scan.text == [scan.names[-1]]:
        label = scan.names[-1]
    _check_one_quantity(scan, quantity_columns([name for name in scan.text if name != label], columns))
    spellings = _spellings(scan, label, notes) if label else {}
    cadence = find_cadence(scan.seconds(block, time) for block in scan.blocks()) if time else None
    rate_hz, gaps, is_whole = _measure(scan, cadence, columns)

    def chunks() -> Iterator[Chunk]:
        for block, _, breaks in _steps(scan, cadence):
            labels = np.array([spellings[cell] for cell in scan.cells(block, label)]) if label else None
            if target:
                labels = as_labels(scan.values(block, target))
            yield Chunk(np.stack([scan.values(block, name) for name in columns], axis=1), labels, breaks)

    if label and label.lower() != "label":
        notes.append(f"{label} is taken as the label; --label-column says otherwise")
    if ignored := [name for name in scan.text if name != label]:
        notes.append(f"left out {listing(ignored)}: text{'' if label else '; --label-column makes one the label'}")
    if scan.counters and not raw.stamp:
        notes.append(f"left out {listing(scan.counters)}: only counts the rows")
    if cadence and cadence.is_backwards:
        notes.append("the newest row comes first, so it is read from the end")
    if gaps:
        notes.append(f"the readings have {counted(gaps, 'gap')}")
    kind = raw.stamp.input if raw.stamp else "signal" if raw.rate_hz else None
    source = Source(
        name=file,
        format=raw.format,
        form="stream" if kind == "signal" else "rows",
        is_table=kind == "table",
        counts_per_unit=raw.stamp.counts_per_unit if raw.stamp else None,
        channels=tuple(columns) if raw.is_named else numbered_channels(len(columns)),
        rows=scan.rows,
        chunks=chunks,
        numbers="whole" if is_whole else "real",
        units=tuple(scan.numbers[name].unit for name in columns),
        rate_hz=raw.rate_hz or rate_hz,
        is_labelled=bool(target) or any(spellings.values()),
        has_target=bool(target),
        gaps=gaps,
        is_rate_guessed=bool(time and scan.times[time].guess and not raw.rate_hz),
        time_column=time,
        label_column=label,
        left_out=raw.left_out,
        notes=tuple(notes),
    )
    window = None if raw.is_named or time else _window_in_a_row(next(chunks()).values)
    return replace(source, row_window=window)


def _check_one_quantity(scan: Scan, columns: list[str]) -> None:
    for name in columns:
        seen: set[str] = set()
        for block in scan.blocks():
            seen.update(filter(None, scan.cells(block, name).tolist()))
            if len(seen) > 1:
                raise DriftletError(
                    f"{scan.file} mixes the readings of {listing(sorted(seen), 3)} in one column, as {name} says: "
                    f"save a column for each, or give --label-column {name} if those are classes"
                )


def _steps(scan: Scan, cadence: Cadence | None) -> Iterator[tuple[Block, np.ndarray, np.ndarray]]:
    """Blocks in time order, each row's seconds since the one before, and whether readings were lost between them."""
    origins = [name for name in scan.text if not scan.raw.is_named or not _ORIGINS.isdisjoint(words_of(name))]
    last = None
    for block in scan.blocks(backwards=bool(cadence and cadence.is_backwards)):
        is_first, last = last is None, last or block.select(slice(1))
        if cadence and scan.time_column:
            steps = np.diff(scan.seconds(block, scan.time_column), prepend=scan.seconds(last, scan.time_column))
            breaks = cadence.gaps(steps)
        else:
            steps, breaks = np.zeros(len(block.lines)), block.restarts
        for name in scan.counters[:1] if scan.raw.stamp or not cadence else ():
            skips = np.diff(scan.values(block, name), prepend=scan.values(last, name) - is_first)
            breaks = breaks | (skips != 1 if scan.raw.stamp else skips > 2 * max(1, float(np.median(skips))))
        for name in origins:
            cells = scan.cells(block, name)
            breaks = breaks | (cells != np.concatenate([scan.cells(last, name), cells[:-1]]))
        last = block.select(slice(-1, None))
        yield block, steps, breaks


def _measure(scan: Scan, cadence: Cadence | None, columns: list[str]) -> tuple[float | None, int, bool]:
    """The rate between the gaps, the gaps, and whether all values could be counts."""
    seconds, rows, gaps, is_whole, waiting = 0.0, 0, 0, True, -1
    for block, steps, breaks in _steps(scan, cadence):
        # Rows that share a time count toward the step that follows them, unless that is a gap.
        moves = np.flatnonzero((steps > 0) | breaks)
        sizes = np.diff(moves, prepend=-waiting - 1)[~breaks[moves]]
        seconds, rows = seconds + float(steps[moves][~breaks[moves]].sum()), rows + int(sizes.sum())
        waiting = len(steps) - 1 - int(moves[-1]) if len(moves) else waiting + len(steps)
        gaps += int(breaks.sum())
        is_whole = is_whole and all(fits_int16(scan.values(block, name)) for name in columns)
    return float(f"{rows / seconds:.6g}") if seconds > 0 else None, gaps, is_whole


def _spellings(scan: Scan, column: str, notes: list[str]) -> dict[str, str]:
    """Each cell's class. Words that differ only in letter case are one class, under their commonest spelling."""
    counts: Counter[str] = Counter()
    for block in scan.blocks():
        counts.update(scan.cells(block, column).tolist())
        if len(counts) > MOST_CLASSES:
            raise DriftletError(
                f"{scan.file}: {column} has over {MOST_CLASSES:,} different values, too many for classes: "
                "name another column, or none, with --label-column"
            )
    check_label(scan.file, max(map(len, counts), default=0))
    if bad := next(filter(UNDECODED.search, counts), None):
        raise wrong_encoding(scan.file, bad)
    cells = [cell for cell, _ in counts.most_common()]
    classes: dict[str, str] = {}
    spellings = {}
    for cell, name in zip(cells, as_labels(np.array(cells)).tolist(), strict=True):
        key = unicodedata.normalize("NFKC", name).casefold().rstrip(".") if len(name) > 1 else name
        spellings[cell] = classes.setdefault(key, name)
        if spellings[cell] != name:
            notes.append(f"the label {name} is taken as {spellings[cell]}")
    return spellings


def _window_in_a_row(values: np.ndarray) -> int | None:
    """The readings in a row, if its columns look like a few channels over and over, as NanoEdge AI Studio has them."""
    rows, width = values.shape
    fits = [channels for channels in range(1, 10) if width % channels == 0 and (width // channels).bit_count() == 1]
    if not fits or width < 16 * fits[0] or width < 32 or not np.isfinite(values).all():
        return None

    def is_alike(channels: int) -> bool:
        cube = values.reshape(rows, -1, channels)
        spread = cube.std(axis=(0, 1))
        halves = [cube[:, start::2] for start in (0, 1)]
        is_one = np.abs(halves[0].mean(axis=(0, 1)) - halves[1].mean(axis=(0, 1))) <= 0.3 * spread
        is_level = np.abs(np.log((halves[0].std(axis=(0, 1)) + 1e-30) / (halves[1].std(axis=(0, 1)) + 1e-30))) < 0.2
        is_moving = cube.mean(axis=0).var(axis=0) <= (0.5 + 1 / rows) * spread**2  # a feature keeps its own level
        return bool((is_one & is_level & is_moving & (cube.std(axis=0).max(axis=0) <= 3 * spread)).all())

    return next((width // channels for channels in fits if width >= 16 * channels and is_alike(channels)), None)

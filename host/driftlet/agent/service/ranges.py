"""A file of time ranges, each with what the machine was doing."""

import os
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Unpack

import numpy as np

from driftlet.data.options import Options
from driftlet.data.plurals import listing
from driftlet.data.table import Table, Times, read_table
from driftlet.data.table.times import ANY_ORDER, TimeColumn
from driftlet.data.units import words_of
from driftlet.errors import DriftletError

_START = {"start", "from", "begin", "began", "started", "since", "von", "beginn"}
_END = {"end", "to", "stop", "until", "till", "ended", "finish", "bis", "ende"}
_LABEL = {"label", "class", "answer", "state", "condition"}
_DEVICE = {"device", "machine"}
_NUMBER = {"id", "no", "nr", "number", "name"}
"""A column of numbers headed "machine no" names devices, and one headed "machine speed" does not."""
_DAY = 86_400
_LOCAL_TIMES = 3 * _DAY, 3e10
"""Windows has none before 1970 or after 3000, and a range may be written to mean always."""


@dataclass(frozen=True)
class Range:
    start: float
    end: float
    """NaN if the cell is empty or holds no time, and then the range covers nothing."""
    words: str
    device: str
    """A name or an id; empty for any."""
    line: int


def _named(names: list[str], words: set[str]) -> str | None:
    return next((name for name in names if words & set(words_of(name))), None)


def _seconds(times: Times, later: float = 0) -> list[float]:
    """Times with no offset are this computer's local ones."""
    if times.is_utc:
        return (times.seconds + later).tolist()
    return [
        np.nan if np.isnan(time) else datetime.fromtimestamp(time, UTC).replace(tzinfo=None).timestamp()
        for time in (times.seconds + later).clip(*_LOCAL_TIMES)
    ]


def _as_times(cells: np.ndarray) -> Times | None:
    """Unix times, or a spreadsheet's days."""
    column = TimeColumn("date", None)
    column.learn_numbers(cells, None, is_named=True, needs_dates=True)
    return Times(column.from_numbers(cells)[ANY_ORDER], True, column.is_utc) if column.is_date else None


def _time_columns(path: object, table: Table) -> tuple[Times, Times]:
    counted = {name: times for name, cells in table.numbers.items() if (times := _as_times(cells))}
    columns = counted | {name: times for name, times in table.times.items() if times.is_date}
    names = list(columns)
    start, end = _named(names, _START), _named(names, _END)
    clock = _named([name for name, times in table.times.items() if not times.is_date], _END)
    if clock and len(names) == 1 and not (starts := columns[names[0]]).is_utc:  # a date, and two times of day
        return starts, Times(starts.seconds + (table.times[clock].seconds - starts.seconds) % _DAY, True, False)
    if not (start or end) and len(names) == 2:
        start, end = names
    if start and not end and not _named([*table.text, *table.numbers, *table.times], _END):
        return columns[start], Times(np.full(len(table.lines), np.nan), True, True)  # every end is empty
    if not (start and end):
        found = listing([*table.times, *table.numbers, *table.text], 10)
        raise DriftletError(
            f"{path} needs columns start and end, of dates with times such as 2027-03-01 14:30; it has {found}."
        )
    return columns[start], columns[end]


def read_ranges(path: str | os.PathLike[str], **options: Unpack[Options]) -> list[Range]:
    """Columns start, end, label and perhaps device. Rows with no label are passed over."""
    options["time_column"] = "none"
    table = read_table(path, **options)
    starts, ends = _time_columns(path, table)
    names = [*table.text, *table.numbers, *table.counters]
    label = table.label_column or _named(names, _LABEL)
    others = [name for name in names if name != label]
    device = _named(
        [name for name in others if name in table.text or set(words_of(name)) <= _DEVICE | _NUMBER], _DEVICE
    )
    others = [name for name in table.text if name != device]
    if not (label := label or (others[0] if len(others) == 1 else None)):
        raise DriftletError(f"{path} has no column of labels; head it with the word label.")

    def written(name: str) -> np.ndarray:
        """Machines and classes are often numbered, and a table gives numbers as text only in its label column."""
        options["label_column"] = name
        return (table if name in table.text else read_table(path, **options)).text[name]

    whole_days = not any(np.nansum(times.seconds % _DAY) for times in (starts, ends))
    devices = written(device) if device else [""] * len(table.lines)
    rows = zip(_seconds(starts), _seconds(ends, _DAY * whole_days), written(label), devices, table.lines, strict=True)
    ranges = []
    for start, end, words, name, line in rows:
        if words and (np.isnan(start) or end < start):
            raise DriftletError(f"{path}: line {line} has no start, or ends before it starts.")
        if words:
            ranges.append(Range(start, end, words, name, int(line)))
    return ranges

"""Profiles from a table's numeric and categorical columns."""

import os
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Unpack

import numpy as np
import pandas as pd

from driftlet.data.options import Options
from driftlet.data.plurals import counted, listing
from driftlet.data.table import Table, read_table
from driftlet.data.table.cells import is_absent, number
from driftlet.data.table.roles import find_column, quantity_columns
from driftlet.errors import DriftletError
from driftlet.health import periods
from driftlet.health.profiles import OTHERS, TYPES, Column, History
from driftlet.health.totals import hourly_rises, is_total

BINS = 24
CATEGORIES = 48
"""The rest share one bin."""
MOST_PROFILES = 2_000_000
"""Periods, times columns, times groups."""
_TEXT = TYPES.index("text")
_COVERED = 0.9
_HOURLY = " more an hour"


@dataclass(frozen=True)
class _Rows:
    """Some rows of a table, and the period of each."""

    table: Table
    chosen: np.ndarray
    period: np.ndarray
    count: int

    def has(self, name: str, like: Table) -> bool:
        return name in (self.table.numbers if name in like.numbers else self.table.text)

    def tally(self, where: np.ndarray, bins: np.ndarray | int = 0, width: int = 1) -> np.ndarray:
        places = (self.period * width + bins)[where]
        return np.bincount(places, minlength=self.count * width).reshape(self.count, width)


def _kinds(values: np.ndarray) -> np.ndarray:
    return np.where(np.isnan(values), _TEXT, values != np.rint(values))


def _numbers(name: str, parts: list[_Rows]) -> Iterator[Column]:
    """Half the edges follow the quantiles, and half are even, so that both the bulk and the tails have bins."""
    columns = written = [part.table.numbers[name][part.chosen] for part in parts]
    clocks = [time.seconds[part.chosen] for part in parts if (time := part.table.time)]
    if is_rise := len(clocks) == len(parts) and is_total(written[0], clocks[0]):
        columns = list(map(hourly_rises, written, clocks, strict=True))
    pooled = np.sort(np.concatenate([values[~np.isnan(values)] for values in columns]))
    centres = np.unique(pooled) if len(pooled) else np.zeros(1)
    resolution = float(np.diff(centres).min()) if len(centres) > 1 else 0
    if len(centres) <= BINS:
        edges = centres[1:]
    else:
        marks = np.quantile(pooled, np.linspace(0.002, 0.998, BINS // 2 + 1))
        edges = np.union1d(marks, np.linspace(marks[0], marks[-1], BINS // 2 + 1))
        centres = np.concatenate([edges[:1], (edges[1:] + edges[:-1]) / 2, edges[-1:]])
    for part, values, cells in zip(parts, columns, written, strict=True):
        present, words = ~np.isnan(values), part.table.strays[name][part.chosen]
        summary = pd.Series(values).groupby(part.period).agg(["sum", "min", "max", "nunique"])
        summary = summary.reindex(range(part.count))
        yield Column(
            name,
            tuple(centres.tolist()),
            part.tally(present, np.searchsorted(edges, values, side="right"), len(centres)),
            sums=summary["sum"].fillna(0).to_numpy(),
            lowest=summary["min"].to_numpy(),
            highest=summary["max"].to_numpy(),
            missing=part.tally(~present)[:, 0],
            unique=summary["nunique"].fillna(0).to_numpy(),
            types=part.tally(present | words, _kinds(cells), len(TYPES)),
            unit=(part.table.units.get(name, "") + _HOURLY * is_rise).strip(),
            resolution=resolution,
        )


def _categories(name: str, parts: list[_Rows]) -> Iterator[Column]:
    """Letter case makes no new category."""
    codes, spellings = pd.factorize(np.concatenate([part.table.text[name][part.chosen] for part in parts]))
    keys = np.array([None if is_absent(cell) else cell.casefold() for cell in spellings], object)
    folded, names = pd.factorize(keys, sort=True)
    codes = folded[codes]
    commonest = np.argsort(-np.bincount(codes[codes >= 0], minlength=len(names)), kind="stable")[:CATEGORIES]
    bin_of = np.full(len(names) + 1, len(commonest))
    bin_of[commonest] = np.arange(len(commonest))
    labels = (*names[commonest], OTHERS)
    kinds = _kinds(np.array([number(cell)[0] if cell[-1].isdigit() else np.nan for cell in names] + [np.nan]))
    each = np.split(codes, np.cumsum([len(part.chosen) for part in parts])[:-1])
    for part, own in zip(parts, each, strict=True):
        present = own >= 0
        pairs = np.unique(own[present] * part.count + part.period[present])
        values, firsts = np.unique(pairs // part.count, return_index=True)
        firsts = firsts[~np.isin(values, each[-1])] if len(parts) > 1 else firsts
        yield Column(
            name,
            labels,
            part.tally(present, bin_of[own], len(labels)),
            missing=part.tally(~present)[:, 0],
            unique=np.bincount(pairs % part.count, minlength=part.count),
            unseen=np.bincount(pairs[firsts] % part.count, minlength=part.count),
            types=part.tally(present, kinds[own], len(TYPES)),
        )


def _times(file: str, table: Table, zone: str | None) -> pd.DatetimeIndex:
    if not table.time:
        raise DriftletError(f"{file} has no column of times; name one with --time-column.")
    return periods.localise(table.time.dates(), periods.parse_zone(zone)) if zone else table.time.dates()


def _outline(name: str, times: pd.DatetimeIndex, length: int, last: pd.Timestamp) -> tuple[History, np.ndarray]:
    """A history with no columns yet, and each row's period."""
    edges = periods.edges_between(times.min(), last, length)
    period = edges.searchsorted(times, side="right") - 1
    rows = np.bincount(period, minlength=len(edges) - 1)
    seconds = np.unique((times - edges[0]).total_seconds())
    slack = (1 - _COVERED) * length + (float(np.median(np.diff(seconds))) if len(seconds) > 1 else 0)
    partial, usual, notes = np.zeros(len(rows), bool), np.median(rows[rows > 0]), []
    partial[0] = seconds[0] > slack
    partial[-1] |= (edges[-1] - last).total_seconds() > (slack if rows[-1] else (1 - _COVERED) * length)
    partial &= rows < _COVERED * max(np.quantile(rows, 0.75), 1)
    for end, at in (("first", 0), ("last", -1)):
        if partial[at] and rows[at]:
            notes.append(f"The {end} period is only partly covered, so its mean and distribution are not checked.")
    if not edges.tz and length < periods.DAY:
        hour = usual * min(periods.HOUR / length, 1)
        odd = periods.may_change_clocks(edges[:-1]) & np.isclose(np.abs(rows - usual), hour, rtol=0.1)
        half_years = 1 + (edges[-1] - edges[0]).days // 140
        if 0 < odd.sum() <= half_years * max(periods.HOUR / length, 1):
            partial |= odd
            day = edges[int(np.argmax(odd))]
            notes.append(f"The clocks seem to change on {day:%Y-%m-%d}, so that hour is not checked; give --time-zone.")
    if repeats := len(times) - len(seconds):
        notes.append(f"{counted(repeats, 'row')} had the time of an earlier one; all are counted.")
    return History(name, edges, length, rows, partial, (), notes=tuple(notes)), period


def _groups(file: str, table: Table, by: str | None) -> tuple[str | None, dict[str, np.ndarray]]:
    if not by or not (name := find_column(file, [*table.text, *table.numbers], by, "--by")):
        return None, {"": np.arange(len(table.lines))}
    cells = table.text[name] if name in table.text else np.array([f"{value:.15g}" for value in table.numbers[name]])
    return name, {str(key): np.asarray(rows) for key, rows in pd.Series(cells).groupby(cells).indices.items()}


def _reference(file: str, length: int, zone: str | None, options: Options) -> tuple[History, _Rows]:
    """A table with no times is one profile."""
    table = read_table(file, **options)
    chosen = np.arange(len(table.lines))
    times = _times(file, table, zone) if table.time else pd.to_datetime(np.zeros(len(chosen)), unit="s")
    outline, period = _outline(file, times, length, times.max())
    return outline, _Rows(table, chosen, period, len(outline.rows))


def _with_columns_of(table: Table, reference: Table) -> Table:
    """A column that only the reference has is missing in every row."""
    known, rows = {*table.numbers, *table.text}, len(table.lines)
    numbers = [name for name in reference.numbers if name not in known]
    return replace(
        table,
        numbers=table.numbers | dict.fromkeys(numbers, np.full(rows, np.nan)),
        strays=table.strays | dict.fromkeys(numbers, np.zeros(rows, bool)),
        text=table.text | {name: np.full(rows, "", object) for name in reference.text if name not in known},
    )


def _filled(outline: History, own: _Rows, names: list[str], static: tuple[History, _Rows] | None) -> History:
    """With its columns; and with a reference, whose columns have the same bins."""
    pairs = []
    for name in names:
        parts = [own, static[1]] if static and static[1].has(name, own.table) else [own]
        pairs.append(list(_numbers(name, parts) if name in own.table.numbers else _categories(name, parts)))
    reference = replace(static[0], columns=tuple(pair[1] for pair in pairs if pair[1:])) if static else None
    columns = tuple(pair[0] for pair in pairs)
    totals = [column.name for column in columns if column.unit.endswith(_HOURLY.strip())]
    notes = [f"A running total is checked by its rise: {listing(totals)}."] * bool(totals)
    return replace(outline, columns=columns, reference=reference, notes=(*outline.notes, *notes))


def read_history(
    path: str | os.PathLike[str],
    every: str = "1d",
    *,
    by: str | None = None,
    time_zone: str | None = None,
    until: str | None = None,
    reference: str | os.PathLike[str] | None = None,
    **options: Unpack[Options],
) -> list[History]:
    """A table's history, or one for each value of the column `by`. Each runs to the table's last row, or to `until`.

    Where one column has all the readings, `by` is the one that says what each is, unless it is "none".
    """
    file, length = str(path), periods.parse_length(every)
    table = read_table(path, **options)
    times = _times(file, table, time_zone)
    last = max(times.max(), periods.parse_time(until, times)) if until else times.max()
    notes = list(table.notes)
    mixed = (name for name in quantity_columns([*table.text], [*table.numbers]) if len(set(table.text[name])) > 1)
    if not by and (by := next(mixed, None)):
        notes.append(f"Each {by} is checked by itself; --by none takes them together.")
    by, groups = _groups(file, table, by)
    static = _reference(str(reference), length, time_zone, options) if reference else None
    if static:
        if not any(static[1].has(name, table) for name in (*table.numbers, *table.text)):
            raise DriftletError(f"{reference} has none of the columns of {file}; check its header.")
        table = _with_columns_of(table, static[1].table)
    names = [name for name in (*table.numbers, *table.text) if name != by]
    count = len(periods.edges_between(times.min(), last, length))
    if count * (len(names) + 1) * len(groups) > MOST_PROFILES:
        raise DriftletError(
            f"{counted(len(groups), 'group')} of {counted(len(names), 'column')} over {count:,} periods are more than "
            f"{MOST_PROFILES:,} profiles; give a longer --every, or split the table."
        )
    if table.time and not table.time.is_date:
        notes.append(f"{table.time_column} has no dates, so times are shown from 1970-01-01.")
    histories = []
    for group, chosen in groups.items():
        outline, period = _outline(group if by else file, times[chosen], length, last)
        history = _filled(outline, _Rows(table, chosen, period, len(outline.rows)), names, static)
        histories.append(replace(history, notes=(*notes, *history.notes)))
    return histories

"""One pass over a table, which settles what each column is and parses it."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from driftlet.data.options import Options
from driftlet.data.table import roles
from driftlet.data.table.cells import CLOCK, is_time
from driftlet.data.table.columns import NumberColumn, as_text, kind_of
from driftlet.data.table.raw import PREFIX_TIME, RESTART, Raw, names_and_units
from driftlet.data.table.spool import Spool
from driftlet.data.table.stamp import COUNTER
from driftlet.data.table.times import ANY_ORDER, Readings, TimeColumn, settle_order, with_joined_date
from driftlet.data.units import name_key, split_unit
from driftlet.errors import DriftletError

_SUMMARY = re.compile(r"((grand |sub)?totals?|sum|summe|gesamt|average|mean):?", re.IGNORECASE)
_MOST_COLUMNS_BESIDE_UNNAMED_TIME = 32


@dataclass
class Block:
    """Consecutive rows. A column that has had no cell yet is not in it."""

    lines: np.ndarray
    restarts: np.ndarray
    numbers: dict[str, np.ndarray] = field(default_factory=dict)
    text: dict[str, np.ndarray] = field(default_factory=dict)
    times: dict[str, Readings] = field(default_factory=dict)
    strays: dict[str, np.ndarray] = field(default_factory=dict)
    """Where a column of numbers held something else, for the columns that did."""

    def select(self, rows: np.ndarray | slice) -> Block:
        return Block(
            self.lines[rows],
            self.restarts[rows],
            {name: values[rows] for name, values in self.numbers.items()},
            {name: cells[rows] for name, cells in self.text.items()},
            {name: {order: seconds[rows] for order, seconds in each.items()} for name, each in self.times.items()},
            {name: mask[rows] for name, mask in self.strays.items()},
        )


class Scan:
    """A parsed table, whose blocks can be read any number of times."""

    def __init__(self, file: str, raw: Raw, options: Options, needs_dates: bool) -> None:
        self.file, self.raw, self.rows = file, raw, 0
        self.names: list[str] = []
        """Every column, in the file's order."""
        self.numbers: dict[str, NumberColumn] = {}
        self.text: list[str] = []
        self.times: dict[str, TimeColumn] = {}
        self.counters: list[str] = []
        """Those of `numbers` that only count the rows."""
        self.time_column: str | None = None
        self.label_column: str | None = None
        self._options, self._needs_dates = options, needs_dates
        self._timers: dict[str, NumberColumn] = {}
        self._spool, self._places = Spool.shared(), list[int]()
        self._clock_of: dict[str, str] = {}
        self._chosen_time: str | None = None
        for frame in raw.frames:
            if len(frame) and len((block := self._read(frame)).lines):
                self._places.append(self._spool.put(block))
                self.rows += len(block.lines)
        if not self.rows:
            raise DriftletError(f"{file} has no rows of data: check that it is the right file, and was saved whole")
        self._orders = {
            name: settle_order(
                file,
                column,
                self.times.values(),
                (b.times[name] for b in self.blocks() if name in b.times),
                needs_dates,
            )
            for name, column in self.times.items()
        }

    def blocks(self, backwards: bool = False) -> Iterator[Block]:
        for place in reversed(self._places) if backwards else self._places:
            block = self._spool.get(place)
            yield block.select(slice(None, None, -1)) if backwards else block

    def seconds(self, block: Block, name: str) -> np.ndarray:
        readings = block.times.get(name, {})
        return readings.get(self._orders[name], readings.get(ANY_ORDER, np.full(len(block.lines), np.nan)))

    def values(self, block: Block, name: str) -> np.ndarray:
        return block.numbers[name] if name in block.numbers else np.full(len(block.lines), np.nan)

    def cells(self, block: Block, name: str) -> np.ndarray:
        return block.text[name] if name in block.text else np.full(len(block.lines), "", object)

    def notes(self) -> list[str]:
        notes = self.raw.left_out.notes() + [note for column in self.numbers.values() for note in column.notes()]
        if self.time_column and (unit := self.times[self.time_column].guess):
            notes.append(f"{self.time_column} is taken as time in {unit}; --time-unit or --time-column says otherwise")
        return notes

    def _read(self, frame: pd.DataFrame) -> Block:
        restarts = frame.pop(RESTART).to_numpy() if RESTART in frame else np.zeros(len(frame), bool)
        frame = frame if self._options.get("time_column") else with_joined_date(frame, self._is_wanted)
        headings = names_and_units(frame.columns)
        columns = {name: column for (name, _), (_, column) in zip(headings, frame.items(), strict=True)}
        is_first = not self.names
        self.names = list(dict.fromkeys([*self.names, *columns]))
        if is_first:
            self._take_options()
        for name, unit in headings:
            if name not in self.numbers and name not in self.text and name not in self.times:
                self._classify(name, unit, columns[name])
        if is_first:
            self._pair_dates_with_clocks(columns)

        block = Block(frame.index.to_numpy(), restarts)
        strays = block.strays
        for name, column in columns.items():
            if name in self.numbers:
                block.numbers[name], mask = self.numbers[name].read(column)
                if mask is not None and mask.any():
                    strays[name] = mask
            elif name in self.text:
                block.text[name] = np.array(as_text(column), object)
            elif name in self.times and name not in self._clock_of.values():
                block.times[name] = self._read_times(name, columns)
        if is_first:
            self._choose_time(block)
        keep = self._rows_to_keep(frame, block, strays)
        for name, mask in strays.items():
            self.numbers[name].count_strays(columns[name][mask & keep])
        return block if keep.all() else block.select(keep)

    def _take_options(self) -> None:
        label, time = self._options.get("label_column"), self._options.get("time_column")
        if label:
            self.label_column = roles.find_column(self.file, self.names, label, "--label-column")
        else:
            self.label_column = roles.label_column([name for name in self.names if not self._is_wanted(name)])
        if time:
            self._chosen_time = roles.find_column(self.file, self.names, time, "--time-column")

    def _is_wanted(self, name: str) -> bool:
        """Whether the user has named it as a channel."""
        return any(name_key(split_unit(wanted)[0]) == name_key(name) for wanted in self._options.get("channels") or ())

    def _classify(self, name: str, unit: str | None, column: pd.Series) -> None:
        kind = kind_of(column)
        if name == self._chosen_time and kind not in ("times", "numbers"):
            raise DriftletError(
                f"{self.file}: {name} holds no times that can be read: write them as 2024-01-31 08:00:00"
            )
        if (
            name == self.label_column
            and kind == "numbers"
            and name_key(name) == "target"
            and not self._options.get("label_column")
        ):
            values = NumberColumn(self.file, name, unit, self.raw.decimal).read(column)[0]
            if unit or (values % 1 > 0).any():  # a set point, or a regression's target
                self.label_column = None
        if name == self.label_column or kind == "text":
            self.text.append(name)
        elif kind == "times":
            self.times[name] = TimeColumn(name, self._options.get("date_order"))
        elif kind == "numbers":
            self._classify_numbers(NumberColumn(self.file, name, unit, self.raw.decimal), column)

    def _classify_numbers(self, reader: NumberColumn, column: pd.Series) -> None:
        name, values = reader.name, reader.read(column)[0]
        if np.isnan(values).all():
            return
        is_leading = all(earlier in self.counters for earlier in self.names[: self.names.index(name)][:2])
        is_unnamed = not self.raw.is_named and is_leading and 1 < len(self.names) <= _MOST_COLUMNS_BESIDE_UNNAMED_TIME
        is_free = name != self._chosen_time and not self._is_wanted(name)
        may_be_time = is_free and (self._chosen_time or not self._options.get("time_column"))
        is_counter = is_free and not roles.is_time_name(name) and roles.counts_rows(name, values, is_unnamed)
        if is_counter or (self.raw.stamp and name == COUNTER):
            self.counters.append(name)
        elif name == self._chosen_time or (may_be_time and roles.tells_time(name, reader.unit, values, is_unnamed)):
            self.times[name], self._timers[name] = TimeColumn(name, None), reader
            unit = self._options.get("time_unit") or reader.unit
            self.times[name].learn_numbers(values, unit, self.raw.is_named, self._needs_dates)
            return
        self.numbers[name] = reader

    def _pair_dates_with_clocks(self, columns: dict[str, pd.Series]) -> None:
        """A column of dates beside one of times of day is one time."""
        written = [name for name in self.times if name not in self._timers and name != PREFIX_TIME]
        firsts = {name: next(filter(is_time, as_text(columns[name].dropna()[:200])), "") for name in written}
        days = [name for name, cell in firsts.items() if ":" not in cell or cell.endswith(" 00:00:00")]
        clocks = [name for name, cell in firsts.items() if CLOCK.fullmatch(cell)]
        self._clock_of = dict(zip(days, clocks, strict=False))

    def _read_times(self, name: str, columns: dict[str, pd.Series]) -> Readings:
        column, times = columns[name], self.times[name]
        if name in self._timers:
            return times.from_numbers(self._timers[name].read(column)[0])
        if column.dtype.kind == "M" and name not in self._clock_of:
            return times.from_dates(column)
        cells = as_text(column)
        if (clock := self._clock_of.get(name)) in columns:
            days = (cell.removesuffix(" 00:00:00") for cell in cells)
            cells = [f"{day} {time}".strip() for day, time in zip(days, as_text(columns[clock or ""]), strict=True)]
        return times.from_text(self.file, cells, column.index.to_numpy())

    def _choose_time(self, block: Block) -> None:
        """The best of the time columns: dates before durations, and the logger's clock before a terminal's."""
        if self._options.get("time_column"):
            days = {clock: day for day, clock in self._clock_of.items()}
            self.time_column = self._chosen_time and days.get(self._chosen_time, self._chosen_time)
            return
        full = [name for name, readings in block.times.items() if np.mean(_has_time(readings)) > 0.5]
        self.time_column = min(
            full,
            key=lambda name: (
                name == PREFIX_TIME,
                not self.times[name].is_date,
                bool(self.times[name].guess),
                not roles.is_time_name(name),
            ),
            default=None,
        )

    def _rows_to_keep(self, frame: pd.DataFrame, block: Block, strays: dict[str, np.ndarray]) -> np.ndarray:
        """A row whose numbers are all missing is kept: the sensor failed. One with words in their place is no row."""
        nothing = np.zeros(len(frame), bool)
        has_number = np.any([nothing, *(~np.isnan(values) for values in block.numbers.values())], axis=0)
        has_stray = np.any([nothing, *strays.values()], axis=0)
        has_other = np.any(
            [nothing, *(cells != "" for cells in block.text.values()), *map(_has_time, block.times.values())], axis=0
        )
        reasons = {"not a row": has_stray & ~has_number & (len(strays) > 1 or len(self.names) == 1 or ~has_other)}
        if self.time_column:
            reasons["no readable time"] = ~_has_time(block.times.get(self.time_column, {ANY_ORDER: nothing + np.nan}))
        reasons["a total"] = nothing.copy()
        first = frame.iloc[-3:, 0]
        if first.dtype.kind == "O":
            is_summary = [bool(_SUMMARY.fullmatch(cell)) for cell in as_text(frame.iloc[-20:, 0])]
            reasons["a total"][-len(first) :] = is_summary[-len(first) :] if not any(is_summary[:-3]) else False
        keep = has_number | has_other | has_stray
        if self.raw.format in ("Parquet", "MATLAB", "Edge Impulse JSON"):  # where an empty row is no mere spacing
            keep[:] = True
        for reason in ("a total", "not a row", "no readable time"):
            for at in np.flatnonzero(reasons.get(reason, nothing) & keep):
                self.raw.left_out.add(block.lines[at], reason, ", ".join(as_text(frame.iloc[at])))
                keep[at] = False
        return keep


def _has_time(readings: Readings) -> np.ndarray:
    return np.any([~np.isnan(seconds) for seconds in readings.values()], axis=0)

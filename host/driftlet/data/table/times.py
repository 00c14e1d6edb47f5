"""Columns of times: dates in their many spellings, times of day, and numbers."""

import functools
import math
import re
import warnings
from collections.abc import Callable, Iterable
from dataclasses import dataclass

import numpy as np
import pandas as pd

from driftlet.data.table.cells import CLOCK, DATE
from driftlet.data.units import conversion, words_of
from driftlet.errors import DriftletError

DAY = 86_400
ANY_ORDER = ""
Readings = dict[str, np.ndarray]
"""A block's times under each order of day and month that is still possible, or under `ANY_ORDER`."""

_ORDERS = ("dmy", "mdy", "ymd")
_DATE_PARTS = ("year", "month", "day", "hour", "minute", "second")
_TICKS = {"s": 1.0, "ms": 1e-3, "us": 1e-6, "ns": 1e-9}
_DAY_AND_MONTH = re.compile(r"(?:[A-Za-z]{3,9},? )?(\d\d?)([-/.])(\d\d?)\2(\d{4}|\d\d)(?:(?:T|_|,? +)(.*))?")
_NAMED_MONTH = re.compile(r"([^:]*[A-Za-z]{3}[^:]*\d\d),? +(\d\d?:[\d:.]+(?: ?[AaPp][Mm])?)")
_ZONE = re.compile(
    r":\d\d(?:[.,]\d+)?(?: ?[AaPp][Mm])? ?(?:Z|UTC|GMT|(?:UTC|GMT)?[-+]\d\d(?::?\d\d)?)(?:$| \()|T\d{6}(Z|[-+])"
)
_ZONE_NAME = re.compile(r"\b(?!UTC|GMT)[A-Z]{1,3}[SDE]T\b|\(.*\)")
_END_OF_DAY = re.compile(r"(?<=[ T])24(?=:00(:00)?(?![:\d]))")
"""Meters write the midnight that ends a day so."""
_MARKS = str.maketrans("年月日", "-- ")
_HALF_DAY = re.compile(r"(\d\d?)(:[\d:.]+) ?([AaPp])[Mm]")
_EPOCH_SECONDS = (5e8, 5e9)
"""From 1985 to 2128."""
_LATEST = 2.5e11
"""Seconds from 1970 to about the year 9900."""
_SERIAL_DAYS = (32_874, 54_789)
"""From 1990 to 2050, as spreadsheets count."""


@dataclass(frozen=True)
class Times:
    """One time a row."""

    seconds: np.ndarray
    """float64, NaN where absent: since 1970 for dates, else since midnight or the logger's start."""
    is_date: bool
    is_utc: bool
    """The file gave offsets or Unix times. Otherwise dates are as the wall clock showed them."""

    def dates(self) -> pd.DatetimeIndex:
        """To the microsecond; in UTC if `is_utc`, and without a zone otherwise."""
        return pd.to_datetime(np.rint(self.seconds * 1e6), unit="us", utc=self.is_utc).as_unit("us")


def seconds_of(dates: pd.Series | pd.DatetimeIndex) -> np.ndarray:
    index = pd.DatetimeIndex(dates).as_unit("us")
    return np.where(index.isna(), np.nan, index.tz_localize(None).to_numpy().view(np.int64) / 1e6)


def with_joined_date(frame: pd.DataFrame, is_channel: Callable[[str], bool]) -> pd.DataFrame:
    """Columns of the year, the month, the day and so on, as one column of dates."""
    names = {key: name for name in frame.columns if (key := str(name).lower()) in _DATE_PARTS and not is_channel(name)}
    if not names.keys() >= set(_DATE_PARTS[:3]):
        return frame
    parts = pd.DataFrame({key: pd.to_numeric(frame[name], errors="coerce") for key, name in names.items()})
    if (dates := pd.to_datetime(parts, errors="coerce")).isna().all():
        return frame
    return frame.drop(columns=list(names.values())).assign(**{", ".join(names.values()): dates})


def _parse_dates(cells: list[str]) -> np.ndarray:
    """Cells whose order of day and month is not in doubt."""
    seconds = seconds_of(pd.to_datetime(pd.Index(cells, dtype=object), format="ISO8601", errors="coerce", utc=True))
    others = [at for at in np.flatnonzero(np.isnan(seconds)) if cells[at] and DATE.fullmatch(cells[at])]
    # The general parser is for names of months and odd clocks. It would swap an impossible month for the day.
    others = [at for at in others if not re.match(r"\d{4}\D(1[3-9]|[2-9]\d)", cells[at])]
    if others:
        plain = (re.sub(r"(UTC|GMT)(?=[-+])|(?<=\d)_", " ", _ZONE_NAME.sub("", cells[at])) for at in others)
        texts, days = zip(*(_END_OF_DAY.subn("00", text.translate(_MARKS)) for text in plain), strict=True)
        with warnings.catch_warnings(action="ignore"):
            dates = pd.to_datetime(list(texts), format="mixed", errors="coerce", utc=True)
        seconds[others] = seconds_of(dates) + DAY * np.array(days)
    return seconds


@functools.lru_cache(4096)
def _named_day(text: str) -> str | None:
    """A day whose month is named, in ISO form. The general parser is slow, and many rows share a day."""
    seconds = math.nan if _DAY_AND_MONTH.fullmatch(text) else _parse_dates([text])[0]
    return None if np.isnan(seconds) else str(np.datetime64(int(seconds), "s").astype("M8[D]"))


def _with_numbered_month(cell: str) -> str:
    match = _NAMED_MONTH.fullmatch(cell)
    return f"{day} {_full_clock(match[2])}" if match and (day := _named_day(match[1])) else cell


@functools.lru_cache(4096)
def _numbered_day(numbers: tuple[str, ...], order: str) -> str | None:
    parts = dict(zip(order, numbers, strict=True))
    year = int(parts["y"]) + (0 if len(parts["y"]) == 4 else 1900 if int(parts["y"]) >= 70 else 2000)
    return f"{year}-{parts['m']:0>2}-{parts['d']:0>2}" if int(parts["m"]) <= 12 and len(parts["d"]) <= 2 else None


def _full_clock(clock: str) -> str:
    """Of 24 hours."""
    if half := _HALF_DAY.match(clock):
        return f"{int(half[1]) % 12 + 12 * (half[3] in 'Pp'):02}{half[2]}{clock[half.end() :]}"
    return clock


def _clock_seconds(cell: str) -> float:
    if not (match := CLOCK.fullmatch(cell)):
        return math.nan
    first, second, third, fraction, half = match.groups()
    hours, minutes, seconds = (0, first, second) if fraction and not third else (first, second, third or 0)
    hours = int(hours) % 12 + 12 * (half in "Pp") if half else int(hours)
    return 3600 * hours + 60 * int(minutes) + int(seconds) + float(f"0.{fraction or 0}")


class TimeColumn:
    """Reads one column block by block, and keeps what it learns of its spelling."""

    def __init__(self, name: str, order: str | None) -> None:
        self.name, self.is_date, self.is_utc = name, False, False
        self.guess: str | None = None
        """The unit that was assumed, for numbers that name none."""
        self.failures = dict.fromkeys([order] if order else _ORDERS, 0)
        self.doubt: tuple[int, str] | None = None
        """The first line and cell that more than one order might read."""
        self._tick, self._origin, self._is_packed = 1.0, 0.0, False
        self._last_clock, self._is_zoned = math.nan, set[bool]()

    def learn_numbers(self, values: np.ndarray, unit: str | None, is_named: bool, needs_dates: bool) -> None:
        """Settle what the numbers count, from the first block."""
        values, words = values[np.isfinite(values)], words_of(self.name)
        middle, steps = float(np.median(values)), np.abs(np.diff(values))
        step = float(np.median(steps[steps > 0])) if steps.any() else 0.0
        is_whole = bool((values == np.rint(values)).all())
        ticks = [found[0] for text in ([unit] if unit else []) + words[::-1] if (found := conversion(text, "s"))]
        epochs = [
            tick for tick in ticks[:1] or _TICKS.values() if _EPOCH_SECONDS[0] < middle * tick < _EPOCH_SECONDS[1]
        ]
        is_on_seconds = np.abs(values * DAY - np.rint(values * DAY)).max() < 0.1 and (values != values.round(4)).any()
        is_days = (
            needs_dates or "date" in words or "day" in words or is_on_seconds or (is_whole and step == 1 and is_named)
        )
        if epochs:
            self._tick, self.is_date, self.is_utc = epochs[0], True, True
        elif ticks:
            self._tick = ticks[0]
        elif is_days and _SERIAL_DAYS[0] < middle < _SERIAL_DAYS[1]:
            self._tick, self._origin, self.is_date = DAY, -25_569 * DAY, True
        elif is_whole and re.fullmatch(r"(19|20)\d\d(0\d|1[012])[0-3]\d(\d{6})?", f"{middle:.0f}") and is_named:
            self._is_packed = self.is_date = True
        else:  # Arduino's millis() and Edge Impulse's timestamp, or else seconds
            is_ms = step >= 1 and ("timestamp" in words or not is_named or (is_whole and step > 1))
            self.guess = "ms" if is_ms else "s"
            self._tick = _TICKS[self.guess]

    def from_numbers(self, values: np.ndarray) -> Readings:
        if self._is_packed:
            digits = [f"{value:.0f}" for value in values]
            return {ANY_ORDER: _parse_dates([f"{text[:8]}T{text[8:] or '00'}" for text in digits])}
        seconds = values * self._tick + self._origin
        seconds[np.abs(seconds) > _LATEST] = np.nan
        return {ANY_ORDER: seconds.round(3) if self._tick == DAY else seconds}

    def from_dates(self, column: pd.Series) -> Readings:
        self.is_date, self.is_utc = True, column.dt.tz is not None
        return {ANY_ORDER: seconds_of(column.dt.tz_convert("UTC") if self.is_utc else column)}

    def from_text(self, file: str, cells: list[str], lines: np.ndarray) -> Readings:
        probes = cells[:: max(1, len(cells) // 50)] + cells[-1:]
        if not self.is_date and 2 * sum(map(bool, map(CLOCK.fullmatch, probes))) > sum(map(bool, probes)):
            return {ANY_ORDER: self._from_clocks(cells)}
        self.is_date = True
        self._is_zoned |= {bool(_ZONE.search(cell)) for cell in probes if ":" in cell and DATE.fullmatch(cell)}
        if len(self._is_zoned) > 1:
            raise DriftletError(f"{file}: some times in {self.name} have a UTC offset and some have none: give all one")
        self.is_utc = True in self._is_zoned
        if any(map(_NAMED_MONTH.fullmatch, probes)):
            cells = list(map(_with_numbered_month, cells))
        matches = {
            at: (match.group(1, 3, 4), _full_clock(match[5] or "00:00"))
            for at, cell in enumerate(cells)
            if cell[4:5] != "-" or cell[1:2] == "-"
            if (match := _DAY_AND_MONTH.fullmatch(cell))
        }
        if not matches:
            return {ANY_ORDER: _parse_dates(cells)}
        self.doubt = self.doubt or next((int(lines[at]), cells[at]) for at in matches)
        readings = {}
        for order in self.failures:
            iso = cells.copy()
            for at, (numbers, clock) in matches.items():
                iso[at] = f"{day} {clock}" if (day := _numbered_day(numbers, order)) else ""
            readings[order] = _parse_dates(iso)
            self.failures[order] += int(np.isnan(readings[order]).sum())
        return readings

    def _from_clocks(self, cells: list[str]) -> np.ndarray:
        """Times of day, which run on past midnight."""
        seconds = np.array([_clock_seconds(cell) for cell in cells])
        present = np.flatnonzero(~np.isnan(seconds))
        if len(present):
            days = np.cumsum(np.diff(seconds[present], prepend=self._last_clock) < -DAY / 2)
            self._last_clock = seconds[present[-1]]
            seconds[present] += self._origin + DAY * days
            self._origin += DAY * days[-1]
        return seconds


def settle_order(
    file: str, column: TimeColumn, others: Iterable[TimeColumn], blocks: Iterable[Readings], needs_dates: bool
) -> str:
    """The order of day and month that the data proves. Without `needs_dates`, any order that gives the same steps."""
    if not column.doubt:
        return ANY_ORDER
    line, cell = column.doubt
    failures = {order: sum(other.failures[order] for other in others) for order in column.failures}
    orders = [order for order, count in failures.items() if count == min(failures.values())]
    if (
        len(orders) > 1 and "-" not in cell[:3]
    ):  # nobody writes the year first and short with slashes, or the month first with points
        orders = ["dmy"] if "." in cell[:3] and "dmy" in orders else [order for order in orders if order != "ymd"]
    if len(orders) == 1:
        return orders[0]
    paths, steps, is_same = dict.fromkeys(orders, 0.0), [], True
    last = dict.fromkeys(orders, math.nan)
    for block in blocks:
        for order in orders:
            seconds = block.get(order, block.get(ANY_ORDER, np.empty(0)))
            moves = np.abs(np.diff(seconds, prepend=last[order]))
            paths[order] += float(np.nansum(moves))
            last[order] = seconds[-1]
            is_same &= np.array_equal(seconds, block.get(orders[0], seconds), equal_nan=True)
            steps += moves[moves > 0][:100].tolist()
    best, second = sorted(orders, key=paths.__getitem__)[:2]
    # Hourly rows that cross midnight step to the next day, not to the next month; and daily rows not to the next year.
    is_proved = paths[second] > (5 if steps and np.median(steps) < DAY / 2 else 300) * paths[best] > 0
    if is_same or is_proved or (not needs_dates and (paths[best] == paths[second] or np.median(steps) >= DAY / 2)):
        return best
    raise DriftletError(
        f"{file}: line {line} has the date {cell}, which could be {' or '.join(orders)}: say which with --date-order"
    )

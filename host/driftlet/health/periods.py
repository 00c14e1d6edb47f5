"""Cutting time into periods: hours by the elapsed time, and days by the local calendar."""

import re
import zoneinfo

import numpy as np
import pandas as pd

from driftlet.errors import DriftletError

HOUR, DAY, WEEK = 3600, 86_400, 604_800
MONTH = 2_629_800
"""On average. As periods, months follow the calendar."""
MOST_PERIODS = 100_000
_WORDS = {1: "s sec second", 60: "m min minute", HOUR: "h hour", DAY: "d day", WEEK: "w week", MONTH: "mo month"}
_UNITS = {word: size for size, words in _WORDS.items() for word in words.split()}
_LENGTH = re.compile(rf"(\d{{0,6}}) ?({'|'.join(_UNITS)})(?:(?<=[a-z]{{3}})s)?")
_A_MONDAY = pd.Timestamp("1970-01-05")


def parse_length(text: str) -> int:
    """In seconds.

    >>> parse_length("15min"), parse_length("1D")
    (900, 86400)
    """
    match = _LENGTH.fullmatch(text.strip().lower())
    if not match or text.strip().endswith("M") or not 0 < (seconds := int(match[1] or 1) * _UNITS[match[2]]) < 4e7:
        raise DriftletError(f"{text!r} is no length of time up to a year; write it as 15min, 6h, 1d, 1w or 1mo.")
    return seconds


def spell_length(seconds: float) -> str:
    """In the largest unit that divides it.

    >>> spell_length(604_800), spell_length(5400)
    ('7 days', '90 minutes')
    """
    units = (("month", MONTH), ("day", DAY), ("hour", HOUR), ("minute", 60), ("second", 1))
    name, size = next(unit for unit in units if round(seconds) % unit[1] == 0)
    return f"{seconds / size:,.0f} {name}{'' if seconds == size else 's'}"


def parse_zone(name: str) -> zoneinfo.ZoneInfo:
    try:
        return zoneinfo.ZoneInfo(name)
    except KeyError, ValueError, OSError:
        raise DriftletError(f"There is no time zone {name!r}; name it as Europe/Berlin or UTC.") from None


def parse_time(text: str, like: pd.DatetimeIndex) -> pd.Timestamp:
    """An ISO 8601 time or "now", on the same clock as `like`."""
    if text == "now":
        return pd.Timestamp.now(like.tz)
    time = pd.to_datetime(text, format="ISO8601", errors="coerce")
    if pd.isna(time):
        raise DriftletError(f"{text!r} is no date; write it as 2024-01-31 or 2024-01-31T08:00.")
    if time.tz and like.tz:
        return time.tz_convert(like.tz)
    return time.tz_localize(like.tz, ambiguous=True, nonexistent="shift_forward")


def localise(times: pd.DatetimeIndex, zone: zoneinfo.ZoneInfo) -> pd.DatetimeIndex:
    """In the hour that a wall clock repeats, the first pass ends where the times step back."""
    if times.tz:
        return times.tz_convert(zone)
    first_pass = np.ones(len(times), bool)
    repeated = np.flatnonzero(times.tz_localize(zone, ambiguous="NaT", nonexistent="shift_forward").isna())
    for year in np.unique(times.year[repeated]):
        rows = repeated[times.year[repeated] == year]
        rows = rows[::-1] if times[0] > times[-1] else rows
        steps = np.diff(times[rows].to_numpy()).view(np.int64)
        turn = np.argmax(steps < 0) if (steps < 0).any() else (len(rows) - 1) // 2 if not steps.any() else len(rows)
        first_pass[rows[turn + 1 :]] = False
    return times.tz_localize(zone, ambiguous=first_pass, nonexistent="shift_forward")


def edges_between(first: pd.Timestamp, last: pd.Timestamp, length: int) -> pd.DatetimeIndex:
    """Of the periods that hold both times. Days start at midnight, weeks on Monday, and months on the first."""
    if (count := (last - first).total_seconds() / length) > MOST_PERIODS:
        raise DriftletError(
            f"From {first:%Y-%m-%d} to {last:%Y-%m-%d} is {count:,.0f} periods, and the limit is {MOST_PERIODS:,}; "
            "give a longer --every, or look for a wrong date."
        )
    step, wall = pd.Timedelta(seconds=length), first.tz_localize(None)
    start = wall - (wall - _A_MONDAY) % step
    freq = f"{length // MONTH}MS" if length % MONTH == 0 else step
    if length % MONTH == 0:
        start = wall.normalize().replace(day=1) - pd.DateOffset(months=(wall.month - 1) % (length // MONTH))
    if length <= HOUR:
        edges = pd.date_range(first - (wall - start), periods=int(count) + 3, freq=step)
    else:
        edges = pd.date_range(start, periods=int(count) + 4, freq=freq)
        edges = edges.tz_localize(first.tz, ambiguous=np.ones(len(edges), bool), nonexistent="shift_forward").unique()
    return edges[: edges.searchsorted(last, side="right") + 1].as_unit("us")


def may_change_clocks(starts: pd.DatetimeIndex) -> np.ndarray:
    """The small hours of Sundays in the months when most countries do."""
    return (starts.day_of_week == 6) & (starts.hour < 4) & starts.month.isin([3, 4, 9, 10, 11])

"""Lengths of time as users write them, and the calendar's periods."""

import re
from dataclasses import dataclass
from typing import Self

import numpy as np

from driftlet.errors import DriftletError

DAY = 86_400
WEEK = 7 * DAY
_MONTH = 2_629_800
_MONDAY = 4 * DAY
_UNITS = {"h": 3600, "hour": 3600, "d": DAY, "day": DAY, "w": WEEK, "week": WEEK, "mo": _MONTH, "month": _MONTH}


@dataclass(frozen=True)
class Span:
    """As periods, weeks start on Monday and months on the first, whenever the file starts.

    >>> week = Span.parse("1w")
    >>> np.datetime64(week.start(int(week.number(np.array([1_395_900_000.0]))[0])), "s")
    np.datetime64('2014-03-24T00:00:00')
    """

    count: int
    unit: int
    """In seconds."""

    @classmethod
    def parse(cls, text: str) -> Self:
        found = re.fullmatch(r"(\d{0,3}) *([a-z]+?)s?", text.strip().lower())
        if not found or found[2] not in _UNITS or not int(found[1] or 1):
            raise DriftletError(f"'{text}' is no length of time; write it as 12h, 1d, 2w or 1mo.")
        return cls(int(found[1] or 1), _UNITS[found[2]])

    @property
    def seconds(self) -> int:
        return self.count * self.unit

    def number(self, seconds: np.ndarray) -> np.ndarray:
        """Of the period that holds each time."""
        whole = np.floor(seconds).astype(np.int64)
        if self.unit == _MONTH:
            return whole.astype("M8[s]").astype("M8[M]").astype(np.int64) // self.count
        return (whole - _MONDAY) // self.seconds

    def start(self, number: int) -> int:
        if self.unit == _MONTH:
            return int(np.datetime64(number * self.count, "M").astype("M8[s]").astype(np.int64))
        return number * self.seconds + _MONDAY

"""The calendar's periods, by number."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from driftlet.errors import DriftletError
from driftlet.health.periods import DAY, HOUR, MONTH, parse_length

_MONDAY = 4 * DAY


@dataclass(frozen=True)
class Span:
    """As periods, weeks start on Monday and months on the first, whenever the file starts.

    >>> week = Span.parse("1w")
    >>> np.datetime64(week.start(int(week.number(np.array([1_395_900_000.0]))[0])), "s")
    np.datetime64('2014-03-24T00:00:00')
    """

    seconds: int

    @classmethod
    def parse(cls, text: str) -> Self:
        if (seconds := parse_length(text)) < HOUR:
            raise DriftletError(f"{text!r} is under an hour; write it as 12h, 1d, 2w or 1mo.")
        return cls(seconds)

    def number(self, seconds: np.ndarray) -> np.ndarray:
        """Of the period that holds each time."""
        whole = np.floor(seconds).astype(np.int64)
        if self.seconds % MONTH == 0:
            return whole.astype("M8[s]").astype("M8[M]").astype(np.int64) // (self.seconds // MONTH)
        return (whole - _MONDAY) // self.seconds

    def start(self, number: int) -> int:
        if self.seconds % MONTH == 0:
            return int(np.datetime64(number * (self.seconds // MONTH), "M").astype("M8[s]").astype(np.int64))
        return number * self.seconds + _MONDAY

"""Profiles: the histograms and counts of each period, which add up when periods are merged."""

import re
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
import pandas as pd

from driftlet.errors import DriftletError
from driftlet.health.distances import shares
from driftlet.health.periods import DAY, MONTH, parse_time

TYPES = ("whole numbers", "fractions", "text")
OTHERS = "all others"
"""The last bin of a table's categories."""


def is_span(baseline: str) -> bool:
    return bool(re.fullmatch(r"\d[^/]*\.\.\d[^/]*", baseline))


@dataclass(frozen=True, eq=False)
class Column:
    """One quantity. Each array has a row for each period; None is what its source cannot tell."""

    name: str
    bins: tuple[float, ...] | tuple[str, ...]
    """The middle of each bin, or each category."""
    counts: np.ndarray
    """(periods, bins)."""
    sums: np.ndarray | None = None
    lowest: np.ndarray | None = None
    highest: np.ndarray | None = None
    missing: np.ndarray | None = None
    unique: np.ndarray | None = None
    unseen: np.ndarray | None = None
    """Categories that neither an earlier period nor the reference had."""
    types: np.ndarray | None = None
    """(periods, 3) values of each of `TYPES`."""
    unit: str = ""
    least: float = 0
    """The smallest change of the mean that matters."""
    resolution: float = 0
    """The least step between two of its values."""

    @property
    def is_categorical(self) -> bool:
        return isinstance(self.bins[0], str)

    @property
    def present(self) -> np.ndarray:
        return self.counts.sum(axis=1)

    def deviation(self) -> float:
        """The standard deviation of all its values, as far as the bins show it."""
        weights, centres = shares(self.counts.sum(axis=0)), np.array(self.bins)
        return float(np.sqrt(weights @ np.square(centres - weights @ centres)))

    def select(self, periods: slice | np.ndarray) -> Self:
        arrays: dict[str, Any] = {k: each[periods] for k, each in vars(self).items() if isinstance(each, np.ndarray)}
        return replace(self, **arrays)


@dataclass(frozen=True, eq=False)
class History:
    """The profiles of consecutive periods of one table or device, empty ones included."""

    name: str
    edges: pd.DatetimeIndex
    """One more than there are periods."""
    length: int
    """Of a period, in seconds; daylight saving aside."""
    rows: np.ndarray
    """Or a device's windows."""
    partial: np.ndarray
    """Periods that were only partly recorded through no fault, such as the first. Their sizes mean nothing."""
    columns: tuple[Column, ...]
    reference: History | None = None
    """The static baseline, with the same bins. With none, the baseline trails."""
    noun: str = "rows"
    notes: tuple[str, ...] = ()

    @property
    def starts(self) -> pd.DatetimeIndex:
        return self.edges[:-1]

    @property
    def steps(self) -> np.ndarray:
        """From each period that has rows to the next."""
        return np.diff(np.flatnonzero(self.rows))

    @property
    def is_sparse(self) -> bool:
        """Rows come more seldom than periods, so an empty period is no news."""
        return len(self.steps) > 2 and bool(np.median(self.steps) > 2)

    def spell(self, time: pd.Timestamp) -> str:
        return f"{time:%Y-%m-%d}" if 0 in (self.length % DAY, self.length % MONTH) else f"{time:%Y-%m-%d %H:%M}"

    def column(self, name: str) -> Column | None:
        return next((column for column in self.columns if column.name == name), None)

    def static(self, column: Column) -> Column | None:
        """The same column of the reference, if it has any values."""
        other = self.reference.column(column.name) if self.reference else None
        return other if other and other.counts.any() else None

    def against_span(self, dates: str) -> Self:
        """With its own periods that start in "FIRST..LAST" as the reference. A date alone is that whole day."""
        if not is_span(dates):
            raise DriftletError(f"{dates!r} is no baseline here; give 28d, or a span such as 2024-01-01..2024-01-31.")
        first, _, last = dates.partition("..")
        start = self.starts.searchsorted(parse_time(first, self.edges))
        end = self.starts.searchsorted(parse_time(last if ":" in last else f"{last}T23:59:59", self.edges), "right")
        if not self.rows[start:end].any():
            raise DriftletError(
                f"{self.name} has no {self.noun} from {first} to {last}; "
                f"choose a span between {self.starts[0]:%Y-%m-%d} and {self.starts[-1]:%Y-%m-%d}."
            )
        span = slice(start, end)
        columns = tuple(column.select(span) for column in self.columns)
        part = History(
            self.name, self.edges[start : end + 1], self.length, self.rows[span], self.partial[span], columns
        )
        later = np.arange(len(self.rows)) >= end
        own = (each if each.unseen is None else replace(each, unseen=each.unseen * later) for each in self.columns)
        return replace(self, columns=tuple(own), reference=part)

"""What a check finds."""

import math
from collections.abc import Iterator
from dataclasses import asdict, dataclass
from typing import Any

import numpy as np
import pandas as pd

from driftlet.health.profiles import History

_GROWTH = 2
"""An alert that goes on is raised again when it is this many times as far out."""


@dataclass(frozen=True)
class Alert:
    time: pd.Timestamp
    """The start of its first period."""
    until: pd.Timestamp
    """The end of its last."""
    monitor: str
    """mean, highest, lowest, creep, distribution, missing, unique, unseen, type, volume or silent."""
    column: str | None
    text: str
    value: float | None = None
    expected: float | None = None
    low: float | None = None
    high: float | None = None

    def to_json(self) -> dict[str, Any]:
        return asdict(self) | {"time": self.time.isoformat(), "until": self.until.isoformat()}


@dataclass(frozen=True, eq=False)
class Metric:
    """One number a period, and its limits. A period with NaN in any of them has not been checked."""

    monitor: str
    column: str | None
    title: str
    values: np.ndarray
    expected: np.ndarray
    low: np.ndarray
    high: np.ndarray
    unit: str = ""
    season: int = 1

    @property
    def checked(self) -> np.ndarray:
        return ~np.isnan(self.values + self.expected + self.high)

    @property
    def outside(self) -> np.ndarray:
        return (self.values < self.low) | (self.values > self.high)

    def spell(self, value: float) -> str:
        """With enough digits to show a small change in a large value."""
        size = np.nanmax(np.abs(self.values), initial=0)
        step = np.nanmin(self.high - self.expected, initial=math.inf)
        digits = int(np.clip(math.log10(size / step) + 2, 4, 12)) if 0 < step < size < 1e8 * step else 4
        return f"{float(f'{value:.{digits}g}'):,.12g} {self.unit}".replace(" %", "%").strip()

    def alerts(self, history: History) -> Iterator[Alert]:
        """One for each run of periods outside the limits, and another if it gets much worse."""
        change = self.values - self.expected
        for first, last in runs(self.outside, change):
            value, expected = float(self.values[first]), float(self.expected[first])
            text = f"{self.title} is {self.spell(value)}; about {self.spell(expected)} was expected"
            limits = (float(side[first]) if np.isfinite(side[first]) else None for side in (self.low, self.high))
            span = history.edges[first], history.edges[last + 1]
            yield Alert(*span, self.monitor, self.column, text, value, expected, *limits)


def runs(flags: np.ndarray, change: np.ndarray | None = None) -> list[tuple[int, int]]:
    """The first and last period of each run of flags. A new one starts where `change` turns, or has grown."""
    found: list[tuple[int, int]] = []
    for at in np.flatnonzero(flags).tolist():
        if found and found[-1][1] == at - 1 and (change is None or 0 < change[at] / change[found[-1][0]] < _GROWTH):
            found[-1] = found[-1][0], at
        else:
            found.append((at, at))
    return found


@dataclass(frozen=True, eq=False)
class Findings:
    history: History
    alerts: list[Alert]
    """In time order."""
    metrics: list[Metric]
    checked: int
    """Periods whose data was held against a band. With none, a lack of alerts means nothing."""
    notes: list[str]

    @property
    def verdict(self) -> str:
        return "alerts" if self.alerts else "fine" if self.checked else "unchecked"

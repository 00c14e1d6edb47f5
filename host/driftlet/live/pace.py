"""The true rate of readings, by the host's clock."""

import numpy as np

SHORTEST = 0.8
"""Seconds of unbroken readings that are worth timing."""
_MOST_POINTS = 4096


class Pace:
    """Takes the median slope of reading numbers against time, so that bursts and late arrivals do not count.

    >>> pace = Pace()
    >>> for step in range(100):
    ...     pace.add(step / 10 + (step % 7 == 0) / 20, 25 * step, follows=True)
    >>> round(pace.rate_hz())
    250
    """

    def __init__(self) -> None:
        self._points: list[tuple[float, int, int]] = []
        self._stretch = self._skipped = 0
        self._stride = 1

    def add(self, time: float, number: int, follows: bool) -> None:
        """Reading `number` had come by `time`. Unless it `follows`, an unknown number were lost since the last."""
        self._stretch += not follows
        self._skipped += 1
        if self._skipped >= self._stride:
            self._points.append((time, number, self._stretch))
            self._skipped = 0
        if len(self._points) > _MOST_POINTS:
            self._points, self._stride = self._points[::2], 2 * self._stride

    def rate_hz(self) -> float | None:
        if not self._points:
            return None
        points = np.array(self._points)
        stretches = np.split(points, np.flatnonzero(np.diff(points[:, 2])) + 1)
        if sum(part[-1, 0] - part[0, 0] for part in stretches) < SHORTEST:
            return None
        # Each point is paired with the one half its stretch later.
        steps = np.vstack([part[(len(part) + 1) // 2 :] - part[: len(part) // 2] for part in stretches])
        seconds, readings, _ = steps[steps[:, 0] > 0].T
        return float(np.quantile(readings / seconds, 0.5, weights=seconds, method="inverted_cdf")) or None

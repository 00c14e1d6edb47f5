"""The wall-clock time of a window. A device knows only its index."""

from collections import deque

import numpy as np

from driftlet.device import Info

_MARKS = 64


class WindowClock:
    """For one boot. It interpolates between moments at which the device's count of windows was known.

    Before the first of them it goes by the sample rate, if there is one.
    """

    def __init__(self, info: Info, now: float, earlier: tuple[int, float] | None = None) -> None:
        self.boot = info.boot
        self._seconds = info.window / info.rate_hz if info.rate_hz else 0.0
        self._marks: deque[tuple[int, float]] = deque([(info.windows, now)], _MARKS)
        if earlier and (index := self._unwrapped(earlier[0])) < info.windows and earlier[1] < now:
            self._marks.appendleft((index, earlier[1]))

    def _unwrapped(self, index: int) -> int:
        last = self._marks[-1][0]
        return last + (index - last + 2**31) % 2**32 - 2**31

    def mark(self, index: int, now: float) -> None:
        """Window `index` is the latest."""
        if (index := self._unwrapped(index)) > self._marks[-1][0]:
            self._marks.append((index, now))

    def time(self, index: int) -> float:
        index, (first, then) = self._unwrapped(index), self._marks[0]
        if index < first:
            return then - (first - index) * self._seconds
        indexes, times = zip(*self._marks, strict=True)
        return float(np.interp(index, indexes, times))

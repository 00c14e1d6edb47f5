"""The rate and the gaps of a series of times."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

_SAMPLE = 200_000
"""Steps that are enough to know the usual one."""
_LONGEST_DELIVERY = 0.5
"""Seconds between the packets of a link that bunches readings."""


@dataclass(frozen=True)
class Cadence:
    longest_step: float
    """Seconds. Anything longer is a gap, and so is a step back."""
    is_backwards: bool
    """The newest row comes first."""

    def gaps(self, steps: np.ndarray) -> np.ndarray:
        return (steps > self.longest_step) | (steps < 0)


def find_cadence(blocks: Iterable[np.ndarray]) -> Cadence | None:
    """From blocks of seconds. One late or lost reading is no gap, nor is the usual wait between packets."""
    parts: list[np.ndarray] = []
    for seconds in blocks:
        parts.append(seconds)
        if sum(map(len, parts)) > _SAMPLE:
            break
    steps = np.diff(np.concatenate(parts))
    steps = steps[(steps != 0) & ~np.isnan(steps)]
    if not len(steps) or 0.3 < np.mean(steps < 0) <= 0.9:  # in no order
        return None
    is_backwards = bool(np.mean(steps < 0) > 0.9)
    steps = -steps[steps < 0] if is_backwards else steps[steps > 0]
    longest = _longest(steps)
    long = steps[steps > longest]
    if len(long) > max(4, len(steps) / 30):
        wait = np.median(long)
        # A link hands over many readings almost at once, and often. A logger that samples, then sleeps, has true gaps.
        if wait <= _LONGEST_DELIVERY and len(long) * wait > 4 * steps[steps <= longest].sum():
            longest = _longest(long)
    return Cadence(longest, is_backwards)


def _longest(steps: np.ndarray) -> float:
    low, usual, high = np.quantile(steps, [0.1, 0.5, 0.9], method="lower")
    return float(max(2.5 * usual, usual + 3 * (high - low)))

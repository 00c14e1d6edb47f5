"""The rate and the gaps of a series of times."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

_SAMPLE = 200_000
"""Steps that are enough to know the usual one."""


@dataclass(frozen=True)
class Cadence:
    longest_step: float
    """Seconds. Anything longer is a gap, and so is a step back."""
    is_backwards: bool
    """The newest row comes first."""

    def gaps(self, steps: np.ndarray) -> np.ndarray:
        return (steps > self.longest_step) | (steps < 0)


def find_cadence(blocks: Iterable[np.ndarray]) -> Cadence | None:
    """From blocks of seconds. One late or lost reading is no gap, nor is the usual wait between bursts."""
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
    if len(long) > max(4, len(steps) / 30) and len(long) * np.median(long) > steps[steps <= longest].sum():
        longest = _longest(long)
    return Cadence(longest, is_backwards)


def _longest(steps: np.ndarray) -> float:
    low, usual, high = np.quantile(steps, [0.1, 0.5, 0.9], method="lower")
    return float(max(2.5 * usual, usual + 3 * (high - low)))

"""Changing a stream's rate, a piece at a time."""

from fractions import Fraction
from functools import lru_cache

import numpy as np

REACH = 64
"""Readings of the slower rate on each side of the filter's centre."""


@lru_cache(maxsize=4)
def _filter(factor: int) -> np.ndarray:
    from scipy.signal import firwin

    # Half power at the new Nyquist rate, so that what folds back fills the top band. The usual filter, which
    # stops there, would empty that band, and the model would call it drift.
    return firwin(2 * REACH * factor + 1, (1 + 0.39 / REACH) / factor, window=("kaiser", 7.0))


class Resampler:
    """Gives the same readings however the input is cut into pieces."""

    def __init__(self, rate_hz: float, wanted_hz: float) -> None:
        ratio = Fraction(rate_hz / wanted_hz).limit_denominator(500)
        self._down, self._up = ratio.numerator, ratio.denominator
        self._margin = self._down * -(-REACH * max(self._up, self._down) // (self._up * self._down))
        self._held: np.ndarray | None = None
        self._context = 0

    def push(self, values: np.ndarray, is_last: bool) -> np.ndarray:
        """The output that `values` settles. After the last piece of a stretch, the next one starts afresh."""
        from scipy.signal import resample_poly

        held = values.astype(float) if self._held is None else np.concatenate([self._held, values])
        start = self._context
        stop = len(held) if is_last else (len(held) - self._margin) // self._down * self._down
        self._context = 0 if is_last else min(max(start, stop), self._margin)
        self._held = None if is_last else held[max(start, stop) - self._context :]
        if stop <= start or len(held) < 2:
            return held[:0]
        offset = np.nan_to_num(
            held[0]
        )  # the filter's phases differ a little in gain, which turns an offset into a tone
        taps = _filter(max(self._up, self._down))
        output = resample_poly(held - offset, self._up, self._down, window=taps, padtype="reflect") + offset
        return output[start * self._up // self._down : stop * self._up // self._down]

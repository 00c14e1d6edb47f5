"""Real factors as the core's integers."""

import math


def to_factor(value: float) -> tuple[int, int]:
    """The multiplier and shift of a `driftlet_factor_t`, chosen as TensorFlow Lite Micro chooses them.

    >>> to_factor(0.375)
    (1610612736, -1)
    """
    fraction, shift = math.frexp(value)
    multiplier = math.floor(fraction * 2**31 + 0.5)
    if multiplier == 2**31:
        multiplier, shift = 2**30, shift + 1
    return (0, 0) if shift < -31 else (multiplier, shift)

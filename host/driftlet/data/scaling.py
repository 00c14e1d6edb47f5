"""How many int16 counts a unit gets."""

import math
from collections.abc import Iterable

import numpy as np

from driftlet.data.source import LARGEST_VALUE

MOST_HEADROOM = 32
"""Later conditions may swing this many times as far as the loudest stretch seen..."""
LEAST_HEADROOM = 4
"""...or only this many, where the quietest channel needs the resolution."""
QUIET_COUNTS = 8
"""The RMS wanted of the quietest channel. Rounding then adds noise 29 dB below it."""
_SAMPLE = 1 << 14


def choose_counts_per_unit(blocks: Iterable[np.ndarray]) -> tuple[float, np.ndarray]:
    """A round scale for blocks of (readings, channels), and each channel's usual RMS in counts.

    Headroom is given to the swing, not to the offset, so that gravity or a bias costs no more range than it takes.
    """
    offsets, swings, spreads = [], [], []
    rng = np.random.default_rng(0)
    for block in blocks:
        sample = block[rng.integers(len(block), size=_SAMPLE)] if len(block) > _SAMPLE else block
        sample = sample[(np.abs(sample) <= LARGEST_VALUE).all(axis=1)]
        if len(sample):
            centre = np.median(sample, axis=0)
            distance = np.abs(sample - centre)
            swing = np.quantile(distance, 0.999, axis=0, method="lower")  # a glitch must not set the range
            offsets.append(np.abs(centre))
            swings.append(swing)
            spreads.append(np.sqrt(np.mean(np.minimum(distance, swing) ** 2, axis=0)))
    if not offsets:
        return 1.0, np.zeros(0)
    offset, swing, spread = np.max(offsets, axis=0), np.max(swings, axis=0), np.median(spreads, axis=0)
    widest = np.max(2 * offset + MOST_HEADROOM * swing)
    narrowest = np.max(1.25 * offset + LEAST_HEADROOM * swing)
    resolving = 32767 * np.min(spread[spread > 0], initial=np.inf) / QUIET_COUNTS
    scale = 32767 / (float(np.clip(resolving, narrowest, widest)) if widest > 1 / LARGEST_VALUE else 1.0)
    digit = 10.0 ** (math.floor(math.log10(scale)) - 1)
    scale = float(f"{math.floor(scale / digit) * digit:.2g}")
    return scale, spread * scale

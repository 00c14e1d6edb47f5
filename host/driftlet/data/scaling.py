"""How many int16 counts a unit gets."""

import math
from collections.abc import Iterable
from dataclasses import replace

import numpy as np

from driftlet.data.recording import UNTRIMMED, Sensor
from driftlet.data.source import LARGEST_VALUE

MOST_HEADROOM = 32
"""Later conditions may swing this many times as far as the loudest stretch seen..."""
LEAST_HEADROOM = 4
"""...or only this many, where the quietest channel needs the resolution."""
QUIET_COUNTS = 8
"""The RMS wanted of the quietest channel. Rounding then adds noise 29 dB below it."""
_LEAST_GAIN = 4
"""That is worth a trim."""
_SAMPLE = 1 << 14


def _rounded_down(value: float) -> float:
    """To two digits."""
    digit = 10.0 ** (math.floor(math.log10(value)) - 1)
    return float(f"{math.floor(value / digit) * digit:.2g}")


def _usual_step(values: np.ndarray) -> float:
    """From one reading to the next, which a slow wander does not change. Infinite for a constant."""
    steps = np.abs(np.diff(values))
    return float(np.median(steps[steps > 0])) if steps.any() else math.inf


def _trim(low: float, high: float, step: float, scale: float) -> tuple[float, float]:
    """For a channel that `scale` would round away. It gets no more gain than it needs, so that its level may wander."""
    reach = max(32767 * step / QUIET_COUNTS, MOST_HEADROOM * (high - low) / 2, 1 / LARGEST_VALUE)
    if not _LEAST_GAIN <= (gain := 32767 / reach / scale) < LARGEST_VALUE:
        return UNTRIMMED
    zero = round((low + high) / 2, 2 - math.floor(math.log10(reach)))
    return float(np.float32(zero)), _rounded_down(gain)


def with_scale(sensor: Sensor, blocks: Iterable[np.ndarray]) -> Sensor:
    """With a round scale for blocks of (readings, channels), and with trims if one scale cannot serve all channels.

    Headroom is given to the swing, not to the offset, so that gravity or a bias costs no more range than it takes.
    """
    measures = []
    rng = np.random.default_rng(0)
    for block in blocks:
        sample = block[rng.integers(len(block), size=_SAMPLE)] if len(block) > _SAMPLE else block
        sample, run = (part[(np.abs(part) <= LARGEST_VALUE).all(axis=1)] for part in (sample, block[: _SAMPLE // 4]))
        if len(sample):
            centre = np.median(sample, axis=0)
            distance = np.abs(sample - centre)
            swing = np.quantile(distance, 0.999, axis=0, method="lower")  # a glitch must not set the range
            spread = np.sqrt(np.mean(np.minimum(distance, swing) ** 2, axis=0))
            measures.append((centre, swing, spread, list(map(_usual_step, run.T))))
    if not measures:
        return replace(sensor, counts_per_unit=1.0)
    centres, swings, spreads, steps = np.array(measures).swapaxes(0, 1)
    offset, swing, spread = np.abs(centres).max(axis=0), swings.max(axis=0), np.median(spreads, axis=0)
    widest = np.max(2 * offset + MOST_HEADROOM * swing)
    narrowest = np.max(1.25 * offset + LEAST_HEADROOM * swing)
    resolving = 32767 * np.min(spread[spread > 0], initial=np.inf) / QUIET_COUNTS
    scale = _rounded_down(32767 / (float(np.clip(resolving, narrowest, widest)) if widest > 1 / LARGEST_VALUE else 1.0))
    spans = np.column_stack([(centres - swings).min(axis=0), (centres + swings).max(axis=0), steps.min(axis=0)])
    trims = tuple(_trim(low, high, step, scale) for low, high, step in spans.tolist())
    return replace(sensor, counts_per_unit=scale, trims=() if set(trims) == {UNTRIMMED} else trims)

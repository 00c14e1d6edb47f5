"""The recall check's tables: for a mode, the modes of other concepts that could pass for it."""

import struct
from collections.abc import Sequence

import numpy as np

from driftlet.core.trace import padded
from driftlet.model.mode import Mode

MAX_RIVALS = 3
_LEAST_APART = 2.3
"""In sigmas along the line between them. Nearer modes cannot be told apart for long without false alarms."""
_BLOCK = 8


def _spread(along: np.ndarray) -> float:
    """Of a series whose neighbours may be alike, as a sum of it would show."""
    blocks = along[: len(along) // _BLOCK * _BLOCK].reshape(-1, _BLOCK).mean(axis=1)
    return float(np.sqrt(max(1, along.var(), 0.5 * _BLOCK * blocks.var() if len(blocks) > 1 else 0)))


def pack_rivals(mode: Mode, others: Sequence[Mode]) -> bytes:
    """A `driftlet_rival_t` and its vector for each of the nearest of `others`. Other checks soon find a far one."""
    running = [other for other in others if not (other.idle or mode.idle)]
    running.sort(key=lambda other: float(np.sum(((other.centroid - mode.centroid.astype(float)) / mode.sigma) ** 2)))
    if not running:
        return b""
    own, parts = mode.trace(mode.exemplars).residuals, []
    for other in running[:MAX_RIVALS]:
        toward = mode.trace(other.exemplars).residuals.mean(axis=0, dtype=float)
        apart = float(np.linalg.norm(toward))
        direction = toward / max(apart, 1e-9)
        spread = _spread(own @ direction)
        if apart < _LEAST_APART * spread or apart**2 < mode.limits.allowance + 2 * mode.limits.wander:
            continue
        slope = mode.limits.weight * apart / spread**2
        vector = np.rint(512 * slope * direction).clip(-32767, 32767)
        parts.append(struct.pack("<i", round(256 * slope * apart / 2)) + padded(vector).tobytes())
    return b"".join(parts)

"""The smallest change that a concept can detect, found by trying changes on the core."""

from dataclasses import replace

import numpy as np

from driftlet.core.monitor import CoreMonitor
from driftlet.errors import DriftletError
from driftlet.model import Concept, Mode, Model

PATIENCE = 200
"""Windows within which a change must raise drift."""
_SETTLING = 64
_SIZES = 32 * 2 ** np.arange(0, 8.1, 0.25)
"""RMS, in feature units: for a signal, 0.4 to 96 dB."""


def _smallest(blob: bytes, mode: Mode, pattern: np.ndarray, sizes: np.ndarray) -> float:
    rows = mode.exemplars[np.random.default_rng(0).integers(len(mode.exemplars), size=_SETTLING + PATIENCE)]

    def alarms(size: float) -> bool:
        changed = rows.copy()
        changed[_SETTLING:] = (rows[_SETTLING:] + size * pattern).clip(-32768, 32767)
        return bool(CoreMonitor(blob).observe(changed)["drifted"][_SETTLING:].any())

    return next((float(size) for size in sizes if alarms(size)), np.inf)


def smallest_changes(model: Model, concept: Concept, roughly: bool = False) -> list[float]:
    """For each mode, the RMS of a change in all features: the larger of one in level and one in shape.

    Raises if no change at all would raise drift.
    """
    count = model.features.count
    settings = replace(model.settings, distinct=False, detector="driftlet")
    alone = replace(concept, id=0)
    blob = replace(model, concepts=(alone,), resident=(0,), settings=settings).blob()
    patterns = np.ones(count), np.random.default_rng(0).permutation(np.resize([-1.0, 1.0], count))
    tried = _SIZES[::8] if roughly else _SIZES
    sizes = [max(_smallest(blob, mode, pattern, tried) for pattern in patterns) for mode in concept.modes]
    if np.isinf(sizes).any():
        name = model.classes[concept.modes[int(np.argmax(sizes))].class_index]
        raise DriftletError(
            f"The class {name!r} varies so widely that no change could raise an alarm; record it running steadily."
        )
    return sizes

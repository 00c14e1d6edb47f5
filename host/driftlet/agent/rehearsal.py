"""What a device would make of some windows, tried on the host."""

from dataclasses import replace

import numpy as np

from driftlet.core.monitor import CoreMonitor
from driftlet.model import Model

_WINDOWS = 128
"""Enough for an episode to be dismissed. Fewer rows are played again."""
_MOST = 0.9
_USUAL = 3.0


def silences(model: Model, concept_id: int, rows: np.ndarray) -> bool:
    """Whether a device in this concept would take these windows for normal: it raises no drift, or ends one."""
    alone = replace(model, resident=(concept_id,)).blob()
    fresh, alarmed = CoreMonitor(alone, concept_id), CoreMonitor(alone, concept_id)
    alarmed.resume()
    played = np.resize(rows, (max(_WINDOWS, len(rows)), rows.shape[1]))
    return not (fresh.observe(played)["drifted"].any() and alarmed.observe(played)["drifted"][-1])


def knower(model: Model, rows: np.ndarray, classes: np.ndarray | None = None) -> int | None:
    """A concept for which these windows are nothing new, and which gives them these classes."""
    for concept in reversed(model.concepts):
        right = (concept.strangeness(rows) < _USUAL) & (classes is None or concept.classify(rows) == classes)
        if right.mean() >= _MOST and silences(model, concept.id, rows):
            return concept.id
    return None

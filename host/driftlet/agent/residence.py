"""Which concepts a device holds. The host keeps them all."""

from dataclasses import replace

import numpy as np

from driftlet.core.monitor import CoreMonitor
from driftlet.device import Info
from driftlet.errors import DriftletError
from driftlet.model import Model

_FAMILIAR = 1.6


def touch(model: Model, concept_id: int) -> Model:
    """With this concept resident, as the most recently used."""
    return replace(model, resident=(*(other for other in model.resident if other != concept_id), concept_id))


def fit_to_device(model: Model, most: int, info: Info, running: Model) -> Model:
    """Evicts the least recently used concepts until the model fits. The first concept goes last, the latest never."""
    ram = info.ram_size - (info.ram_needed - running.ram)
    while len(model.resident) > most or len(model.blob()) > info.slot_size or model.ram > ram:
        if len(model.resident) == 1:
            raise DriftletError(
                f"The new concept needs {len(model.blob()):,} B of flash and {model.ram:,} B of RAM, and there are "
                f"{info.slot_size:,} and {ram:,}; flash it again with more."
            )
        evicted = min(model.resident[:-1], key=lambda concept_id: concept_id == 0)
        model = replace(model, resident=tuple(other for other in model.resident if other != evicted))
    return model


def likely_concepts(model: Model, active_id: int, rows: np.ndarray) -> list[int]:
    """The other concepts to which these windows look familiar, the latest first."""
    others = (concept for concept in reversed(model.concepts) if concept.id != active_id)
    return [concept.id for concept in others if np.median(concept.strangeness(rows)) < _FAMILIAR]


def evicted_match(model: Model, active_id: int, likely: list[int], rows: np.ndarray) -> int | None:
    """An evicted concept that the device would have recalled on these windows, had it been there."""
    for concept_id in likely:
        if concept_id not in model.resident:
            monitor = CoreMonitor(replace(model, resident=(active_id, concept_id)).blob(), active_id)
            monitor.resume()
            last = monitor.observe(rows)[-1]
            if last["concept_id"] == concept_id and not last["drifted"]:
                return concept_id
    return None

"""Which concepts a device holds, and which the host remembers."""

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


def fit_to_host(model: Model, most: int) -> tuple[Model, int]:
    """Beyond `most` concepts, the last takes the place of the evicted one most like the others. Also gives its id.

    So a rare condition outlasts a run of similar ones. The first concept stays, and so does the last with a class.
    """
    if (concept_id := len(model.concepts) - 1) < most:
        return model, concept_id
    spare = {old: _distinctness(model, old) for old in range(1, concept_id) if old not in model.resident}
    if min(spare.values(), default=np.inf) == np.inf:
        return model, concept_id
    *concepts, new = model.concepts
    place = min(spare, key=spare.__getitem__)
    concepts[place] = replace(new, id=place)
    return replace(model, concepts=tuple(concepts)), place


def _distinctness(model: Model, concept_id: int) -> float:
    """The farthest that one of its modes lies from every other concept's modes of that class."""
    others = [mode for concept in model.concepts if concept.id != concept_id for mode in concept.modes]
    centroids, classes = np.array([m.centroid for m in others], float), np.array([m.class_index for m in others])
    return max(
        np.linalg.norm(centroids[classes == mode.class_index] - mode.centroid, axis=1).min(initial=np.inf)
        for mode in model.concepts[concept_id].modes
    )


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

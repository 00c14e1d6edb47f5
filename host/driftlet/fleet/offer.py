"""Whether a concept that one device learnt suits another, on that one's own windows."""

from collections.abc import Iterable
from dataclasses import replace

import numpy as np

from driftlet.agent import gate, rehearsal
from driftlet.errors import DriftletError
from driftlet.model import Concept, Model
from driftlet.train.retrain import Proposal

_FAMILIAR = 1.6
_MOST_CONTRADICTED = 0.1
"""Of the exemplars of any one of the device's own modes."""


class UnsuitableError(DriftletError):
    """Says why."""


def _nearest_classes(concept: Concept, rows: np.ndarray) -> np.ndarray:
    """By the labelled modes alone, so that the networks are judged by something other than themselves."""
    distances = [((rows - mode.centroid.astype(float)) ** 2).sum(axis=1) for mode in concept.modes]
    return np.array([mode.class_index for mode in concept.modes])[np.argmin(distances, axis=0)]


def graft(
    model: Model, active_id: int, rows: np.ndarray, faults: Iterable[np.ndarray], donor: Model, concept_id: int
) -> tuple[Proposal, str]:
    """`model` with the donor's concept added, and the gate's words. `rows` are an episode's, and have no labels."""
    shorter, classes = sorted((model.classes, donor.classes), key=len)
    if donor.features.pack() != model.features.pack() or classes[: len(shorter)] != shorter:
        raise UnsuitableError("the two devices have other features, or have learnt other classes")
    concept = replace(donor.concepts[concept_id], id=len(model.concepts))
    proposal = Proposal(replace(model, classes=classes, concepts=(*model.concepts, concept)), concept.id)
    if rehearsal.knower(proposal.model, rows) != concept.id:
        raise UnsuitableError("these windows are not what it knows")
    if any(len(fault) and rehearsal.silences(proposal.model, concept.id, fault) for fault in faults):
        raise UnsuitableError("it would silence what was called a real fault here")
    for mode in (mode for own in model.concepts for mode in own.modes):
        claimed = concept.strangeness(mode.exemplars) < _FAMILIAR
        if np.mean(claimed & (concept.classify(mode.exemplars) != mode.class_index)) > _MOST_CONTRADICTED:
            raise UnsuitableError(f"it gives another class to what was labelled {model.classes[mode.class_index]} here")
    verdict = gate.judge(model, active_id, proposal, rows, _nearest_classes(concept, rows))
    if not verdict.passed:
        raise UnsuitableError(verdict.reason)
    return proposal, verdict.reason

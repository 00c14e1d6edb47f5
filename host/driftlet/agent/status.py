"""A device's latest window, as people and programs read it."""

import math
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from driftlet.device import Status
from driftlet.model import Model
from driftlet.model.readout import Scale


def _value(status: Status, scale: Scale) -> float:
    """To the digit that shows one step."""
    digits = 1 - math.floor(math.log10(scale.step)) if 0 < scale.step < math.inf else 0
    return round(float(scale.values(np.array(status.output, np.int16))), digits)


def status_record(
    status: Status, classes: Sequence[str], model: Model | None, scales: Mapping[int, Scale]
) -> dict[str, Any]:
    """For JSON. `evidence` is 1 at the limit. Without the model, `severity`, `unit` and `votes_needed` are None."""
    scale = scales.get(status.concept_id)
    return {
        "index": status.index,
        "episode": status.episode,
        "concept": status.concept_id,
        "class": classes[status.class_index] if status.class_index < len(classes) else str(status.class_index),
        "value": _value(status, scale) if scale and status.usable else None,
        "evidence": round(status.evidence / 256, 2),
        "votes": status.votes,
        "votes_needed": model and model.settings.vote_rule[0],
        "severity": model and round(model.size_of(status.severity), 1),
        "unit": model and model.unit,
        "drifted": status.drifted,
        "usable": status.usable,
    }

"""A device's latest window, as people and programs read it."""

from collections.abc import Sequence
from typing import Any

from driftlet.device import Status
from driftlet.model import Model


def status_record(status: Status, classes: Sequence[str], model: Model | None) -> dict[str, Any]:
    """For JSON. `evidence` is 1 at the limit. Without the model, `severity`, `unit` and `votes_needed` are None."""
    return {
        "index": status.index,
        "episode": status.episode,
        "concept": status.concept_id,
        "class": classes[status.class_index] if status.class_index < len(classes) else str(status.class_index),
        "evidence": round(status.evidence / 256, 2),
        "votes": status.votes,
        "votes_needed": model and model.settings.vote_rule[0],
        "severity": model and round(model.size_of(status.severity), 1),
        "unit": model and model.unit,
        "drifted": status.drifted,
        "usable": status.usable,
    }

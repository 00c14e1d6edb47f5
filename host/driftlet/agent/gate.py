"""Whether a retrained model may be deployed."""

import math
from dataclasses import dataclass

import numpy as np

from driftlet.model import Concept, Model
from driftlet.model.readout import rmse
from driftlet.train.retrain import Proposal

_HELD_OUT = 0.25
_LUCK = 0.02
"""The most probability with which guessing may have done as well."""
_SLIP = 0.02
"""The share of windows that chance alone may move from right to wrong."""
_NOISIER = 3
"""Times the first concept's RMSE: an error that needs no further excuse."""
_AS_GOOD = 1.1


@dataclass(frozen=True)
class Verdict:
    passed: bool
    reason: str
    forgets: bool = False
    """It learnt the new windows, but at the cost of old ones."""


def hold_out(classes: np.ndarray) -> np.ndarray:
    """Marks the last quarter of each class's labelled rows. A class with one label keeps it to learn from."""
    held_out = np.zeros(len(classes), bool)
    for class_index in np.unique(classes[classes >= 0]):
        rows = np.flatnonzero(classes == class_index)
        held_out[rows[max(1, len(rows) - math.ceil(_HELD_OUT * len(rows))) :]] = True
    return held_out


def _misfit(concept: Concept, rows: np.ndarray, classes: np.ndarray) -> float:
    """The mean squared distance from a row to the nearest centroid of its class."""
    least = np.full(len(rows), np.inf)
    for mode in concept.modes:
        distance = ((rows - mode.centroid.astype(float)) ** 2).mean(axis=1)
        least = np.where(classes == mode.class_index, np.minimum(least, distance), least)
    return float(least.mean())


def _by_luck(right: int, classes: np.ndarray) -> float:
    """The probability of so many right answers from a guesser who knows how common each class is."""
    count, chance = len(classes), float(np.sum((np.bincount(classes) / len(classes)) ** 2))
    chance = 0.5 if chance == 1 else chance  # one class: it is either that, or one that the concept has not verified
    return sum(math.comb(count, k) * chance**k * (1 - chance) ** (count - k) for k in range(right, count + 1))


def judge(model: Model, active_id: int, proposal: Proposal, rows: np.ndarray, classes: np.ndarray) -> Verdict:
    """`rows` and `classes` are held out. Better means more of them right, or as many right and a closer fit."""
    if not len(rows):
        return Verdict(False, "there are too few labels to hold any out")
    old, new = model.concepts[active_id], proposal.model.concepts[proposal.concept_id]
    before, after = (int(np.sum(concept.classify(rows) == classes)) for concept in (old, new))
    score = f"{after} of {len(rows)} held-out windows right, against {before} before"
    if after < len(rows) and _by_luck(after, classes) > _LUCK:
        return Verdict(False, f"{score}, which is no better than guessing")
    level = after >= before - round(_SLIP * len(rows))
    if after <= before and not (level and _misfit(new, rows, classes) < _misfit(old, rows, classes)):
        return Verdict(False, f"{score}, which is no better")
    for earlier, later in zip(model.concepts, proposal.model.concepts, strict=False):
        if later is not earlier and later.exemplar_accuracy(earlier) < earlier.exemplar_accuracy() - _SLIP:
            return Verdict(False, f"it does worse on what concept {earlier.id} knew", forgets=True)
    return Verdict(True, score)


def judge_values(model: Model, active_id: int, proposal: Proposal, rows: np.ndarray, targets: np.ndarray) -> Verdict:
    """As `judge`, for a regression. Better means a lower RMSE, or about the same and a closer fit."""
    if not len(rows):
        return Verdict(False, "there are too few labels to hold any out")
    old, new = model.concepts[active_id], proposal.model.concepts[proposal.concept_id]
    first, classes = model.concepts[0].readout, np.zeros(len(rows), int)
    assert first
    assert new.readout
    before, after = (rmse(concept.predict(rows), targets) for concept in (old, new))
    score = f"an RMSE of {after:.3g} on {len(rows)} held-out windows, against {before:.3g} before"
    guessing = rmse(new.readout.targets.mean(keepdims=True), targets)
    if after > max(_NOISIER * first.rmse, first.step, new.readout.step, guessing / 2):
        return Verdict(False, f"{score}, which is little better than guessing")
    if after >= before and not (
        after <= _AS_GOOD * before and _misfit(new, rows, classes) < _misfit(old, rows, classes)
    ):
        return Verdict(False, f"{score}, which is no better")
    if new.id == old.id and old.readout:
        still = {row.tobytes() for row in new.readout.rows}
        kept = np.array([row.tobytes() in still for row in old.readout.rows])
        earlier, true = old.readout.rows[kept], old.readout.targets[kept]
        if kept.any() and rmse(new.predict(earlier), true) > _AS_GOOD * rmse(old.predict(earlier), true) + first.step:
            return Verdict(False, f"it does worse on what concept {old.id} knew")
    return Verdict(True, score)

"""A new or extended concept, from the windows of an episode, of which a few are labelled."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from driftlet.model import Concept, Mode, Model
from driftlet.model.concept import MAX_MODES
from driftlet.train.clusters import find_clusters
from driftlet.train.first import assemble
from driftlet.train.modes import fit_mode, nearest_mode
from driftlet.train.networks import Group, fit_networks
from driftlet.train.sizes import Sizes, mode_sizes, sizes_for

_FEWEST_IN_CLUSTER = 8
_REACH = 1.5
"""An unlabelled row joins a class only within this many times the usual distance of its labelled rows."""
_MOST_MODES_TO_EXTEND = MAX_MODES // 4
_DEAFER = 1.25
"""A mode is not widened if its allowance would grow by more than this factor."""
_GUESS_WEIGHT = 0.25
_REMEMBERED_MODES = 8
"""Of each class, from other concepts."""


@dataclass(frozen=True)
class Proposal:
    """A model that has not passed the gate yet."""

    model: Model
    concept_id: int


def _spread_classes(rows: np.ndarray, classes: np.ndarray) -> np.ndarray:
    """Gives each unlabelled row the class of the labelled rows around it, or -1 if it is far from them all."""
    known = np.flatnonzero(classes >= 0)
    values = rows - rows.mean(axis=0)
    lengths = (values**2).sum(axis=1)
    squares = lengths[:, None] + lengths[known] - 2 * values @ values[known].T
    squares[known, np.arange(len(known))] = np.inf
    nearest, distance = classes[known][squares.argmin(axis=1)], np.sqrt(squares.min(axis=1).clip(0))
    guessed = np.full(len(rows), -1)
    for class_index in np.unique(classes[known]):
        reach = _REACH * np.median(distance[classes == class_index])
        guessed[(nearest == class_index) & (distance <= reach)] = class_index
    return np.where(classes >= 0, classes, guessed)


def _sizes(model: Model) -> Sizes:
    """A table's modes come from too few labels for their doubt ever to pass."""
    sizes = mode_sizes(model.features, model.recipe.rank)
    wander = max(np.sum(mode.wander**2) for mode in model.concepts[0].modes) / model.features.count
    return replace(sizes, restless=float(np.sqrt(wander))) if model.sensor.kind == "signal" else sizes


def _is_near(mode: Mode, other: Mode) -> bool:
    """Whether `mode` is no further from `other` than a mode wanders, and than its few labels leave in doubt."""
    if mode.class_index != other.class_index:
        return False
    trace = other.trace(mode.exemplars)
    apart = np.sum(trace.residuals.mean(axis=0) ** 2) - trace.residuals.var(axis=0).sum() / len(mode.exemplars)
    return bool(apart < 3 * (other.limits.allowance + other.limits.slack))


def _new_modes(model: Model, rows: np.ndarray, classes: np.ndarray) -> list[Mode]:
    """One mode for each cluster that holds labels. A cluster without any stays unknown, and will raise drift again."""
    sizes, guessed, modes = _sizes(model), _spread_classes(rows, classes), []
    stored = [mode for concept in model.concepts for mode in concept.modes]
    for class_index in np.unique(classes[classes >= 0]).tolist():
        inside = np.flatnonzero(guessed == class_index)
        clusters, found = find_clusters(rows[inside], _FEWEST_IN_CLUSTER, sizes.sudden), []
        # The class as it was first learnt: on the most windows, and where severity is measured from.
        origin = next((concept.modes for concept in model.concepts if class_index in concept.verified), ())
        kin = [mode for mode in origin if mode.class_index == class_index]
        for number in range(clusters.max() + 1):
            members = inside[clusters == number]
            if (labelled := classes[members] >= 0).any():
                kindred = nearest_mode(rows[members].mean(axis=0), kin)
                found.append(fit_mode(class_index, rows[members], labelled, kindred, sizes))
        # The machine may have gone back to a stored concept for a part of the episode.
        modes += [mode for mode in found if not any(_is_near(mode, other) for other in stored)] or found
    return modes


def _moved(rows: np.ndarray, move: np.ndarray) -> np.ndarray:
    return (rows + move).clip(-32768, 32767).astype(np.int16)


def _claimed(rows: np.ndarray, owner: Mode, modes: Sequence[Mode]) -> np.ndarray:
    """Whether each row lies within a mode of another class than its `owner`'s."""
    inside = np.zeros(len(rows), bool)
    for mode in modes:
        if mode.class_index != owner.class_index:
            inside |= mode.trace(rows).energy <= mode.limits.energy
    return inside


def _guesses(model: Model, concept_id: int, modes: list[Mode]) -> list[Group]:
    """What other concepts suggest: their exemplars as they are, and moved as the labelled classes have moved."""
    groups, taken = [], Counter[int]()
    for concept in reversed(model.concepts):
        if concept.id == concept_id:
            continue
        moves = {
            twin: mode.centroid - twin.centroid.astype(float)
            for mode in modes
            if (twin := nearest_mode(mode.centroid, [m for m in concept.modes if m.class_index == mode.class_index]))
        }
        for old in concept.modes:
            taken[old.class_index] += 1
            if taken[old.class_index] > _REMEMBERED_MODES:
                continue
            guesses = [old.exemplars]
            if old in moves and taken[old.class_index] == 1:  # it shows more of the class's spread than a few labels
                groups.append(Group.of(old, _moved(old.exemplars, moves[old]), 2 * _GUESS_WEIGHT))
            elif moves and taken[old.class_index] == 1:
                guesses.append(_moved(old.exemplars, np.mean(list(moves.values()), axis=0)))
            for rows in guesses:
                free = ~_claimed(rows, old, modes)  # a guess gives way to another class's labels,
                if old in moves:  # unless both are labelled, and they have always overlapped
                    free |= _claimed(old.exemplars, old, concept.modes)
                if free.any():
                    groups.append(Group.of(old, rows[free], _GUESS_WEIGHT))
    return groups


def _widened(model: Model, old: Mode, new: Mode) -> Mode:
    """One mode that takes in both, and so has seen how far it wanders."""
    rows = np.vstack([old.exemplars, new.exemplars])
    wider = fit_mode(old.class_index, rows, np.ones(len(rows), bool), old, _sizes(model))
    return replace(wider, idle=old.idle)


def _deafer(wider: Mode, *parts: Mode) -> bool:
    """Whether a change would have to be larger to show in one wide mode than in its parts."""
    return wider.limits.allowance > _DEAFER * max(part.limits.allowance for part in parts)


def _extended(model: Model, active: Concept, found: list[Mode]) -> list[Mode] | None:
    """The active concept's modes with `found` taken in; or None if most of its classes moved, as in a new condition."""
    modes, moved, stayed = list(active.modes), 0, 0
    for mode in found:
        twin = next((at for at, old in enumerate(active.modes) if _is_near(mode, old)), None)
        if twin is None:
            modes.append(mode)
            moved += mode.class_index in active.verified
        else:
            wider = _widened(model, modes[twin], mode)
            if model.sensor.kind == "signal" and _deafer(wider, modes[twin], mode):
                modes.append(replace(mode, idle=wider.idle))
            else:
                modes[twin] = wider
            stayed += 1
    fits = len(modes) <= max(_MOST_MODES_TO_EXTEND, len(active.modes))
    return modes if fits and (not moved or stayed > 2 * moved) else None


def place(
    model: Model, active_id: int, rows: np.ndarray, classes: np.ndarray, apart: bool = False
) -> tuple[int, list[Mode]]:
    """The id and the modes of the concept that takes in these rows: the active one, extended, or a new one."""
    active, found = model.concepts[active_id], _new_modes(model, rows, classes)
    extended = None if apart else _extended(model, active, found)
    concept_id = active_id if extended else len(model.concepts)
    resting = [mode for mode in active.modes if mode.idle]  # a machine at rest is the same in every condition
    return concept_id, extended or (found + resting)[:MAX_MODES]


def proposing(model: Model, concept: Concept) -> Proposal:
    concepts = (*model.concepts[: concept.id], concept, *model.concepts[concept.id + 1 :])
    return Proposal(replace(model, concepts=concepts), concept.id)


def retrain(
    model: Model, active_id: int, rows: np.ndarray, classes: np.ndarray, held_out: np.ndarray, apart: bool = False
) -> Proposal:
    """Learns `rows`, whose `classes` index the model's, or are -1. The networks never see the `held_out` rows.

    Other concepts stay as they are; with `apart`, so does the active one.
    """
    active, (concept_id, modes) = model.concepts[active_id], place(model, active_id, rows, classes, apart)
    unseen = {row.tobytes() for row in rows[held_out]}
    groups = _guesses(model, concept_id, modes)
    for mode in modes:
        # A mode whose only labels are held out is still taught its centroid.
        taught = [row for row in mode.exemplars if row.tobytes() not in unseen] or [mode.centroid]
        groups.append(Group.of(mode, np.array(taught)))
    networks = fit_networks(groups, len(model.classes), model.recipe, sizes_for(model.sensor).floor, active.encoder)
    return proposing(model, assemble(concept_id, networks.encoder, networks.head, modes))

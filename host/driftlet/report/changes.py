"""The windows on each side of a replay's drifts, found in a second pass over the stream."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from driftlet.agent.replay import Replay, StreamLabels
from driftlet.data import Recording
from driftlet.model import Concept, Model
from driftlet.report.spectra import nearest_mode
from driftlet.train.clusters import thin

_BEFORE, _AFTER = 192, 96
"""Windows to look at."""
_FEWEST = 4


@dataclass(frozen=True)
class Change:
    """One class's features on each side of a drift. Mixing classes would show their difference, and not the change."""

    event: dict[str, Any]
    class_name: str
    before: np.ndarray
    after: np.ndarray
    all_after: np.ndarray
    """Of every class."""
    is_from_training: bool
    """The class came only with the change, so `before` holds the training's windows of it."""


@dataclass(frozen=True)
class Findings:
    names: tuple[str, ...]
    """The model's classes, and then any that only the stream has."""
    truth: np.ndarray
    """Each window's label as an index into `names`, or -1."""
    changes: list[Change]
    concepts: tuple[Concept, ...]
    """Those that the replay began with are as they were then."""


def _sides(results: np.ndarray, index: int) -> tuple[np.ndarray, np.ndarray]:
    """The calm windows since the last episode, and the first ones of this episode."""
    start = np.flatnonzero(results["drifted"][:index]).max(initial=-1) + 1
    calm = start + np.flatnonzero(results["usable"][start:index] & (results["votes"][start:index] == 0))
    episode = results[index : index + _AFTER]
    after = index + np.flatnonzero(np.logical_and.accumulate(episode["drifted"]) & episode["usable"])
    return calm[thin(len(calm), _BEFORE)], after if len(after) else np.array([index])


def examine(first: Model, stream: Recording, replay: Replay, drifts: list[dict[str, Any]]) -> Findings:
    """`first` is the model as the replay began. Features are made only of the windows around `drifts`."""
    model, results = replay.model, replay.results
    sides = [_sides(results, event["index"]) for event in drifts]
    wanted = np.unique(np.concatenate([np.zeros(0, int), *(side for pair in sides for side in pair)]))
    labels, parts, start = StreamLabels(stream.length), [], 0
    for batch in stream.batches():
        labels.add(start, batch.labels)
        here = wanted[slice(*np.searchsorted(wanted, [start, start + len(batch.labels)]))]
        if len(here):
            parts.append(model.features.extract(batch.windows[here - start])[0])
        start += len(batch.labels)
    names = tuple(dict.fromkeys([*model.classes, *filter(None, labels.names)]))
    truth = np.array([names.index(name) if name else -1 for name in labels.names], np.int16)[labels.codes]
    # Without these annotations, mypy takes many minutes over NumPy's overloads.
    classes: np.ndarray = np.where(truth < 0, results["class_index"], truth)
    rows: np.ndarray = np.vstack(parts or [np.zeros(0)])

    def rows_at(indexes: np.ndarray) -> np.ndarray:
        return rows[np.searchsorted(wanted, indexes)]

    changes, concepts = [], first.concepts + model.concepts[len(first.concepts) :]
    for event, (before, after) in zip(drifts, sides, strict=True):
        class_index = int(np.bincount(classes[after]).argmax())
        old, new = (rows_at(side[classes[side] == class_index]) for side in (before, after))
        # The last calm windows may be of the change already, since evidence takes time to build.
        if is_new := classes.take(before[: len(before) // 2]).tolist().count(class_index) < _FEWEST:
            trained = first.concepts[event["concept"] if event["concept"] < len(first.concepts) else 0]
            old = nearest_mode(trained, class_index, new).exemplars
        changes.append(Change(event, names[class_index], old, new, rows_at(after), is_new))
    return Findings(names, truth, changes, concepts)

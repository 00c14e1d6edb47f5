"""Streams with changes at known windows, cut from two conditions."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple

import numpy as np

from driftlet.bench.conditions import Condition, as_windows
from driftlet.data import Batch, Recording, Sensor

Third = Literal["train", "tune", "score"]
KINDS = ("sudden", "gradual", "incremental", "recurring", "steady")

_THIRDS = ("train", "tune", "score")
_STAY, _RAMP, _STEADY = 320, 200, 900
"""Windows, if there are enough."""
_BETWEEN_KNOCKS = 200


@dataclass(frozen=True)
class Piece:
    windows: np.ndarray
    labels: np.ndarray

    def __len__(self) -> int:
        return len(self.labels)

    def __getitem__(self, which: slice | np.ndarray) -> Piece:
        return Piece(self.windows[which], self.labels[which])

    def recording(self, sensor: Sensor) -> Recording:
        batch = Batch(self.windows, self.labels, np.zeros(len(self), bool))
        return Recording(sensor, len(self), lambda: iter([batch]))


class Change(NamedTuple):
    start: int
    """The first window that may differ."""
    settled: int
    """The first from which all are of the new condition."""


@dataclass(frozen=True)
class Stream:
    kind: str
    piece: Piece
    changes: tuple[Change, ...]
    """To the second condition, back to the first, and so on."""


def joined(pieces: Sequence[Piece]) -> Piece:
    return Piece(np.concatenate([p.windows for p in pieces]), np.concatenate([p.labels for p in pieces]))


def third(condition: Condition, which: Third, random: np.random.Generator) -> Piece:
    """That third of each class. The classes are mixed at random, each in its own time order."""
    parts = {label: np.array_split(x, 3)[_THIRDS.index(which)] for label, x in condition.classes.items()}
    labels = random.permutation(np.repeat(list(parts), [len(part) for part in parts.values()]))
    stacked = np.concatenate(list(parts.values()))
    places = np.concatenate([np.flatnonzero(labels == label) for label in parts])
    return Piece(stacked[np.argsort(places)], labels)


def _alternated(old: Piece, new: Piece, random: np.random.Generator) -> Piece:
    """Ever more of the windows are new ones."""
    count = len(old)
    is_new = random.random(count) < np.linspace(0, 1, count)
    return joined([old, new])[np.arange(count) + count * is_new]


def _blended(old: Piece, new: Piece) -> Piece:
    """Each window is ever more of a new one of its class. Means move in a line, and so does the power around them."""
    values = old.windows.astype(float)
    shares = np.linspace(0, 1, len(old)).reshape(-1, *[1] * (values.ndim - 1))
    for label in np.intersect1d(old.labels, new.labels):
        rows = old.labels == label
        a, share = values[rows], shares[rows]
        b = np.resize(new.windows[new.labels == label], a.shape).astype(float)
        mean_a, mean_b = (np.ma.masked_invalid(x.reshape(-1, x.shape[-1])).mean(axis=0).filled(0) for x in (a, b))
        around = np.sqrt(1 - share) * (a - mean_a) + np.sqrt(share) * (b - mean_b)
        values[rows] = (1 - share) * mean_a + share * mean_b + around
    return Piece(as_windows(values, old.windows), old.labels)


def _knocked(piece: Piece, random: np.random.Generator) -> Piece:
    """With a few outliers, one or two windows long: a ring in a signal, and a spike in one column of a table."""
    windows = piece.windows.copy()
    starts = range(_BETWEEN_KNOCKS // 2, len(windows) - 1, _BETWEEN_KNOCKS)
    for index in (*starts, *(start + 1 for start in starts[::2])):
        values = windows[index].astype(float)
        if values.ndim == 2:
            time = np.linspace(0, 1, len(values))[:, None]
            ring = np.exp(-10 * time) * np.sin(random.uniform(0.1, 0.9) * np.pi * len(values) * time)
            values += 20 * values.std(axis=0) * ring
        else:
            column = random.integers(len(values))
            values[column] += 10 * np.nan_to_num(piece.windows[:, column]).std()
        windows[index] = as_windows(values, windows)
    return Piece(windows, piece.labels)


def build_streams(before: Condition, after: Condition, which: Third, random: np.random.Generator) -> list[Stream]:
    """One of each kind. No stream holds a recorded window twice."""
    old, new = third(before, which, random), third(after, which, random)
    count = min(len(old), len(new))
    if after.simulated:  # made from the same windows as `old`, which a blend must not meet
        new = new[np.roll(np.arange(len(new)), len(new) // 2)]
    stay, ramp = min(_STAY, count // 2), min(_RAMP, count // 3)

    def lead() -> int:
        """At random, so that no detector's stride falls in step with the changes."""
        return stay - int(random.integers(stay // 5 + 1))

    def once(kind: str) -> Stream:
        start, length = lead(), 0 if kind == "sudden" else ramp
        middle = old[start : start + length]
        if kind != "sudden":
            middle = _alternated(middle, new[:ramp], random) if kind == "gradual" else _blended(middle, new[:ramp])
        piece = joined([old[:start], middle, new[length : length + stay]])
        return Stream(kind, piece, (Change(start, start + length),))

    visits = [old[: lead()], new[: lead()], old[stay:][: lead()], new[stay:][:stay]]
    turns = np.cumsum([len(visit) for visit in visits[:-1]]).tolist()
    return [
        *map(once, KINDS[:3]),
        Stream("recurring", joined(visits), tuple(Change(turn, turn) for turn in turns)),
        Stream("steady", _knocked(old[:_STEADY], random), ()),
    ]

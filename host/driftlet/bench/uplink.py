"""Accuracy against bytes sent: networks that learnt from a summary, tried on windows that it never saw."""

from collections.abc import Callable, Sequence
from dataclasses import asdict, dataclass
from typing import Any

import numpy as np

from driftlet.data import Recording
from driftlet.errors import DriftletError
from driftlet.model import Recipe
from driftlet.model.compact import METHODS, Labelled, Summary
from driftlet.model.features import fit_features
from driftlet.train.clusters import thin
from driftlet.train.compact import compress
from driftlet.train.examples import read_examples
from driftlet.train.networks import Group, fit_networks
from driftlet.train.sizes import sizes_for

SHARES = (0.01, 0.02, 0.05, 0.2)
_HELD_OUT = 0.3
_MOST_ROWS = 20_000


@dataclass(frozen=True)
class Point:
    method: str
    budget: float
    """As a share of the raw rows' bytes. A method's smallest form may be over it."""
    bytes: int
    share: float
    accuracy: float
    """The mean over the repeats."""
    worst: float


@dataclass(frozen=True)
class Uplinks:
    bits: int
    sent: int
    held_out: int
    """Windows."""
    repeats: int
    points: tuple[Point, ...]
    """The first is the raw rows'."""
    notes: tuple[str, ...]

    def to_json(self) -> dict[str, Any]:
        return asdict(self)


def _split(data: Labelled, in_order: bool, seed: int) -> tuple[Labelled, Labelled]:
    """A signal's neighbouring windows are alike, so its last ones are held out. A table's rows are drawn at random."""
    held_out, random = np.zeros(len(data), bool), np.random.default_rng(seed)
    for name in np.unique(data.labels):
        rows = np.flatnonzero(data.labels == name)
        held_out[(rows if in_order else random.permutation(rows))[-int(_HELD_OUT * len(rows)) :]] = True
    return data[~held_out], data[held_out]


def _accuracy(taught: Labelled, test: Labelled, floor: float, seed: int) -> float:
    names, still = np.unique(taught.labels), np.zeros(taught.rows.shape[1])
    groups = [Group(index, taught.rows[taught.labels == name], still) for index, name in enumerate(names)]
    networks = fit_networks(groups, len(names), Recipe(seed=seed, joint=True), floor)
    return float(np.mean(names[networks.classify(test.rows)] == test.labels))


def compare_uplinks(
    recording: Recording,
    methods: Sequence[str] = METHODS,
    shares: Sequence[float] = SHARES,
    bits: int = 16,
    repeats: int = 1,
    seed: int = 0,
    progress: Callable[[str], object] = lambda stage: None,
) -> Uplinks:
    """Raw and random rows always take part. Each repeat has its own seed, and in a table its own split."""
    examples, sensor = read_examples(recording, fit_features(recording)), recording.sensor
    if len(examples.names) < 2:
        raise DriftletError("Accuracy needs two classes or more; give labelled data.")
    data = Labelled(examples.rows, np.array(examples.names)[examples.classes])[thin(len(examples.rows), _MOST_ROWS)]
    seeds = range(seed, seed + repeats)
    splits = [_split(data, sensor.kind == "signal", each) for each in seeds]
    raw = len(compress(splits[0][0], "raw", bits=bits).to_bytes())
    scores: dict[bytes, float] = {}

    def measure(method: str, budget: float) -> Point:
        progress(f"{method}, within {budget:.0%} of the bytes")
        sizes, accuracies = [], []
        for each, (sent, test) in zip(seeds, splits, strict=True):
            packet = compress(sent, method, int(budget * raw), bits, each).to_bytes()
            if (key := packet + str(each).encode()) not in scores:
                taught = Summary.from_bytes(packet).restore(each, _MOST_ROWS)
                scores[key] = _accuracy(taught, test, sizes_for(sensor).floor, each)
            sizes.append(len(packet))
            accuracies.append(scores[key])
        return Point(method, budget, max(sizes), max(sizes) / raw, float(np.mean(accuracies)), min(accuracies))

    points = [measure("raw", 1)]
    for method in (name for name in METHODS[1:] if name in (*methods, "random")):
        for budget in sorted(shares):
            point = measure(method, budget)
            if (point.method, point.bytes) != (points[-1].method, points[-1].bytes):
                points.append(point)
    sent, test = splits[0]
    return Uplinks(bits, len(sent), len(test), repeats, tuple(points), (*recording.notes, *examples.notes))

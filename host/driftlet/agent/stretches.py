"""An episode's windows as a few stretches, in each of which the machine did one thing."""

from itertools import combinations

import numpy as np

from driftlet.data import Sensor
from driftlet.train.clusters import find_clusters, thin
from driftlet.train.sizes import sizes_for

_MOST_PIECES = 16
_MOST_COMPARED = 64
_RIDGE = 1.0
_TOLD_APART = 0.9
"""The share of each group's windows that must be told rightly."""


def fewest_windows(sensor: Sensor) -> int:
    """That make a stretch. Anything shorter is a knock, or the way from one state to the next."""
    return 6 if sensor.kind == "signal" else 2


def _cut(rows: np.ndarray, fewest: int) -> list[np.ndarray]:
    """Consecutive pieces, cut where the mean jumps most. There are too many on purpose."""

    def best(piece: np.ndarray) -> tuple[float, int]:
        sizes = np.arange(fewest, len(piece) - fewest + 1)
        sums = np.cumsum(rows[piece] - rows[piece].mean(axis=0), axis=0)[sizes - 1]
        gains = (sums**2).sum(axis=1) / (sizes * (1 - sizes / len(piece)))
        return (gains.max(), sizes[gains.argmax()]) if len(sizes) else (0, 0)

    pieces = [np.arange(len(rows))]
    while len(pieces) < _MOST_PIECES:
        cuts = [best(piece) for piece in pieces]
        at = max(range(len(cuts)), key=cuts.__getitem__)
        if not cuts[at][0]:
            break
        pieces[at : at + 1] = np.split(pieces[at], [cuts[at][1]])
    return pieces


def _whitened(rows: np.ndarray, floor: float) -> np.ndarray:
    """In units of what changes from one window to the next, so that a load that pulses hides nothing."""
    steps = np.diff(rows, axis=0)
    _, sizes, axes = np.linalg.svd(steps / np.sqrt(2 * len(steps)), full_matrices=False)
    usual = max(float(np.median(sizes)), floor)
    return rows - (rows @ axes.T * (1 - usual / np.maximum(sizes, usual))) @ axes


def differ(one: np.ndarray, other: np.ndarray, sensor: Sensor) -> bool:
    """Whether two groups of windows are far enough apart to matter, and single windows show which is which.

    A ridge regression is asked about each window without having seen it, or any two small groups would look different.
    """
    sizes = sizes_for(sensor)
    groups = [group[thin(len(group), _MOST_COMPARED)].astype(float) for group in (one, other)]
    centres = [group.mean(axis=0) for group in groups]
    if np.mean((centres[0] - centres[1]) ** 2) < sizes.sudden**2:
        return False
    spread = np.vstack([group - centre for group, centre in zip(groups, centres, strict=True)]).std(axis=0)
    rows = (np.vstack(groups) - np.mean(centres, axis=0)) / np.maximum(spread, sizes.floor)
    counts = [len(group) for group in groups]
    sides = np.repeat([1, -1], counts)
    # The constant frees the intercept, and a ridge that grows with a group's size gives both groups equal weight.
    inverse = np.linalg.inv(rows @ rows.T + 1e4 + np.diag(_RIDGE * np.repeat(counts, counts)))
    right = sides * (sides - inverse @ sides / np.diag(inverse)) > 0
    return bool(min(right[sides > 0].mean(), right[sides < 0].mean()) >= _TOLD_APART)


def _part_in_time(rows: np.ndarray, sensor: Sensor) -> list[np.ndarray]:
    """Cuts too finely, then joins pieces that do not differ: first the pair that costs least, by Ward's rule."""
    white = _whitened(rows.astype(float), sizes_for(sensor).floor)
    groups = _cut(white, fewest_windows(sensor))
    while True:
        centres = [white[group].mean(axis=0) for group in groups]
        costs = {
            (a, b): np.sum((centres[a] - centres[b]) ** 2) / (1 / len(groups[a]) + 1 / len(groups[b]))
            for a, b in combinations(range(len(groups)), 2)
        }
        for a, b in sorted(costs, key=costs.__getitem__):
            if not differ(rows[groups[a]], rows[groups[b]], sensor):
                groups[a] = np.union1d(groups[a], groups.pop(b))
                break
        else:
            return groups


def find_stretches(rows: np.ndarray, sensor: Sensor) -> list[np.ndarray]:
    """The positions of each stretch's rows, in order of appearance. Stray rows are in none.

    Clusters part what is plainly different, however it is mixed in time. Within each, the order in time shows
    smaller changes. A state that comes back is one stretch.
    """
    clusters, found = find_clusters(rows, 2, sizes_for(sensor).sudden), []
    for number in range(clusters.max(initial=-1) + 1):
        if len(inside := np.flatnonzero(clusters == number)) >= fewest_windows(sensor):
            found += [inside[group] for group in _part_in_time(rows[inside], sensor)]
    return sorted(found, key=lambda group: group[0])

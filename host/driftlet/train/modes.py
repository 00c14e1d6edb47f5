"""From the windows of one class to its calibrated modes."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from driftlet.model import Mode
from driftlet.train.calibrate import calibrate
from driftlet.train.clusters import MAX_CLUSTERS, find_clusters, thin
from driftlet.train.sizes import Sizes
from driftlet.train.spread import fit_spread

MAX_EXEMPLARS = 256
_MOST_ROWS = 20_000
_REST_NAMES = {"off", "idle", "stop", "stopped", "standstill", "standby", "rest", "still"}
_REST_BELOW = 850
"""10 dB."""
_REST_DWELL = 16


def _uncalibrated(class_index: int, labelled: np.ndarray, rows: np.ndarray, kindred: Mode | None, sizes: Sizes) -> Mode:
    centroid = labelled.mean(axis=0).round().astype(np.int16)
    spread = fit_spread(rows[thin(len(rows), _MOST_ROWS)], kindred, sizes)
    exemplars = labelled[thin(len(labelled), MAX_EXEMPLARS)]
    return Mode(class_index, exemplars, centroid, *spread, baseline=kindred.baseline if kindred else centroid)


def fit_mode(class_index: int, rows: np.ndarray, labelled: np.ndarray, kindred: Mode | None, sizes: Sizes) -> Mode:
    """One mode. All `rows` shape its spread and limits; only those that are `labelled` place its centroid."""
    mode = _uncalibrated(class_index, rows[labelled], rows, kindred, sizes)
    first, second = rows[: (len(rows) + 1) // 2], rows[len(rows) // 2 :]
    folds = [
        (_uncalibrated(class_index, seen, seen, kindred, sizes), unseen)
        for seen, unseen in ((first, second), (second, first[::-1]))
    ]
    return replace(mode, limits=calibrate(mode, int(labelled.sum()), folds, kindred, sizes))


def nearest_mode(centroid: np.ndarray, modes: Sequence[Mode]) -> Mode | None:
    return min(modes, key=lambda mode: float(np.linalg.norm(mode.centroid - centroid.astype(float))), default=None)


def fit_first_modes(
    class_index: int, rows: np.ndarray, fewest: int, most: int, sizes: Sizes
) -> tuple[list[Mode], np.ndarray]:
    """The modes of a class whose `rows` are all labelled, and each row's mode, or -1."""
    clusters = find_clusters(rows, fewest, sizes.sudden, min(most, MAX_CLUSTERS))
    groups = (rows[clusters == number] for number in range(clusters.max() + 1))
    return [fit_mode(class_index, group, np.ones(len(group), bool), None, sizes) for group in groups], clusters


def mark_idle(name: str, modes: list[Mode], clusters: np.ndarray) -> list[Mode]:
    """Marks where a signal's machine is at rest: a class that is named so, or a far quieter mode that lasts."""
    if name.lower() in _REST_NAMES:
        return [replace(mode, idle=True) for mode in modes]
    levels = np.array([mode.centroid.mean() for mode in modes])
    quietest = int(levels.argmin())
    inside = clusters == quietest
    spells = np.count_nonzero(np.diff(inside, prepend=False) & inside)
    lasts = inside.sum() >= _REST_DWELL * spells
    idle = len(modes) > 1 and lasts and np.sort(levels)[1] - levels[quietest] >= _REST_BELOW
    return [replace(mode, idle=bool(idle) and number == quietest) for number, mode in enumerate(modes)]

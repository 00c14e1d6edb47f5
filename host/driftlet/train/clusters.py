"""Finding the modes of a class: clusters with a clear gap between them."""

from itertools import combinations

import numpy as np

MAX_CLUSTERS = 12
_SAMPLE = 600
_GAP = 6.0
"""In sigmas between two centroids. Cutting one normal cloud in half gives 2.7, and cutting a steady trend 3.5."""
_STRAY = 3.0
"""Times the distance within which nine rows in ten lie."""


def thin(count: int, most: int) -> np.ndarray:
    """At most `most` indexes below `count`, evenly spread."""
    return np.linspace(0, count - 1, min(count, most)).round().astype(int)


def _apart(a: np.ndarray, b: np.ndarray, least_rms: float) -> bool:
    line = a.mean(axis=0) - b.mean(axis=0)

    def along(rows: np.ndarray, sign: int) -> np.ndarray:
        """Each row is left out of its own centroid: with few rows and many features, any split would look real."""
        own = rows - rows.mean(axis=0)
        return (rows - (a.mean(axis=0) + b.mean(axis=0)) / 2) @ line - sign * (own**2).sum(axis=1) / (len(rows) - 1)

    first, second = along(a, 1), along(b, -1)
    gap = first.mean() - second.mean()
    return bool(gap > _GAP * np.sqrt((first.var() + second.var()) / 2) and np.mean(line**2) > least_rms**2)


def _centres(rows: np.ndarray, fewest: int, least_rms: float, most: int) -> np.ndarray:
    from scipy.cluster.hierarchy import fcluster, ward

    best, tree = [rows], ward(rows)
    for count in range(2, MAX_CLUSTERS + 5):  # a few more, since stray rows take up clusters
        cut = fcluster(tree, count, "maxclust")
        groups = [rows[cut == name] for name in np.flatnonzero(np.bincount(cut) >= fewest)]
        if len(best) < len(groups) <= most and all(_apart(a, b, least_rms) for a, b in combinations(groups, 2)):
            best = groups
    return np.array([np.median(group, axis=0) for group in best], np.float32)


def find_clusters(rows: np.ndarray, fewest: int, least_rms: float, most: int = MAX_CLUSTERS) -> np.ndarray:
    """Each row's cluster, numbered in order of appearance, or -1 for a stray row such as a knock.

    A cluster has about `fewest` rows or more, and at least 2% of them all.
    """
    if len(rows) < 4:
        return np.zeros(len(rows), int)
    sample = rows[np.sort(np.random.default_rng(0).permutation(len(rows))[:_SAMPLE])].astype(float)
    centres = _centres(sample, max(2, fewest * len(sample) // len(rows), len(sample) // 50), least_rms, most)
    distances = np.column_stack([np.linalg.norm(rows - centre, axis=1) for centre in centres])
    nearest, clusters = distances.argmin(axis=1), np.full(len(rows), -1)
    for number, name in enumerate(nearest[np.sort(np.unique(nearest, return_index=True)[1])]):
        reach = _STRAY * np.quantile(distances[nearest == name, name], 0.9) + least_rms * np.sqrt(rows.shape[1])
        clusters[(nearest == name) & (distances[:, name] <= reach)] = number
    return clusters

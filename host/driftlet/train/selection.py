"""Fewer features: a signal's bands are merged where they say the same, and a table's least useful columns go."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import pairwise

import numpy as np

from driftlet.model import Recipe
from driftlet.model.features import Features, SignalFeatures, TableFeatures
from driftlet.train.clusters import thin
from driftlet.train.networks import Course

_WIDTH_WEIGHT = 0.5
"""Of a band's place in the spectrum, against what it says of the classes. This keeps any band from growing too wide."""
_QR_ROWS = 4000


def size_of(features: Features) -> int:
    """Bands a channel, or columns."""
    return len(features.bands) if isinstance(features, SignalFeatures) else features.count


def _merged(features: SignalFeatures, course: Course, size: int) -> SignalFeatures:
    """Ward's clustering of neighbouring bands, by how the classes differ in them. The whole spectrum stays watched."""
    from sklearn.cluster import AgglomerativeClustering

    count = len(features.bands)
    rows = course.rows[:, : count * len(features.sensor.channels)]
    means = np.array([rows[course.classes == index].mean(axis=0) for index in np.unique(course.classes)])
    profiles = (means - means.mean(axis=0)).reshape(-1, count).T
    place = np.arange(count) / np.arange(count).std() * _WIDTH_WEIGHT * max(np.sqrt(profiles.var(axis=0).sum()), 1)
    neighbours = np.eye(count, k=1) + np.eye(count, k=-1)
    labels = AgglomerativeClustering(size, connectivity=neighbours).fit_predict(np.column_stack([profiles, place]))
    edges = [0, *(np.flatnonzero(np.diff(labels)) + 1), count]
    return replace(features, bands=tuple((features.bands[a][0], features.bands[b - 1][1]) for a, b in pairwise(edges)))


def _ranked_columns(course: Course, recipe: Recipe) -> Sequence[int]:
    """With no classes to tell apart, each next column is the one that those before it say least about."""
    from scipy.linalg import qr

    if course.count > 1:
        return course.rank_features(recipe)
    rows = course.rows[thin(len(course.rows), _QR_ROWS)]
    return qr(rows - rows.mean(axis=0), mode="r", pivoting=True)[1].tolist()


class Selection:
    """Of `features`, by what `course` holds of them."""

    def __init__(self, features: Features, course: Course, recipe: Recipe) -> None:
        self._features, self._course = features, course
        self._order = _ranked_columns(course, recipe) if isinstance(features, TableFeatures) else ()

    def columns(self, size: int) -> list[int]:
        return sorted(self._order[:size])

    def narrowed(self, size: int) -> Features:
        features = self._features
        if size == size_of(features):
            return features
        if isinstance(features, SignalFeatures):
            return _merged(features, self._course, size)
        assert isinstance(features, TableFeatures)
        kept = [(features.columns[index], features.places[index]) for index in self.columns(size)]
        return TableFeatures(features.sensor, *map(tuple, zip(*kept, strict=True)))

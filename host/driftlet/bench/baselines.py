"""The drift detectors that driftlet is compared with. Each takes one row of features at a time."""

import importlib
import math
import warnings
from collections import deque
from types import ModuleType
from typing import Any, Protocol

import numpy as np
from sklearn.cluster import KMeans
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import StratifiedKFold

from driftlet.errors import DriftletError
from driftlet.shell import install_line

_MOST_REFERENCE = 1000
_LEAST_SIGMA = 16
"""In feature units, for a feature that never moved."""


def river(module: str) -> ModuleType:
    try:
        return importlib.import_module(f"river.{module}")
    except ImportError as error:
        raise DriftletError(f"The comparison needs river; run `{install_line('bench')}`.") from error


class Detector(Protocol):
    def update(self, row: np.ndarray) -> bool:
        """Whether this row raises an alarm."""


class D3:
    """The discriminative drift detector (Gözüaçik et al., 2019): can a linear model tell new rows from old?

    It starts with `known` rows as its old ones. After each test it slides on by `step`, by default all of `new`.
    """

    def __init__(self, known: np.ndarray, old: int, new: int, auc: float, step: int | None = None) -> None:
        self.old, self.new, self.auc, self.step = old, new, auc, step or new
        self.rows = deque(known[-old:].copy())

    def _separation(self) -> float:
        rows = np.array(self.rows, float)
        rows = (rows - rows.mean(axis=0)) / np.maximum(rows.std(axis=0), _LEAST_SIGMA)
        is_new, scores = np.arange(len(rows)) >= self.old, np.empty(len(rows))
        for seen, unseen in StratifiedKFold(2, shuffle=True, random_state=0).split(rows, is_new):
            model = LogisticRegression(solver="newton-cholesky").fit(rows[seen], is_new[seen])  # the quickest here
            scores[unseen] = model.decision_function(rows[unseen])
        return float(roc_auc_score(is_new, scores))

    def update(self, row: np.ndarray) -> bool:
        self.rows.append(row.copy())
        if len(self.rows) < self.old + self.new:
            return False
        drifted = self._separation() > self.auc
        for _ in range(self.old if drifted else self.step):
            self.rows.popleft()
        return drifted


def k_means(rows: np.ndarray, clusters: int) -> np.ndarray:
    """The centres."""
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", ConvergenceWarning)  # of rows that repeat
        return KMeans(clusters, n_init=1, random_state=0).fit(rows).cluster_centers_


class AnomalyScore:
    """The log of a row's distance to the nearest K-means centre, in sigmas of what held-out rows gave."""

    def __init__(self, rows: np.ndarray, clusters: int) -> None:
        rows = rows[-_MOST_REFERENCE:].astype(np.float32)
        held_out = np.arange(len(rows)) % 3 == 0
        self.gain = 1 / np.maximum(rows.std(axis=0), _LEAST_SIGMA)
        self.centres = k_means(rows[~held_out] * self.gain, max(1, min(clusters, len(rows) // 8)))
        usual = [self._log_distance(row) for row in rows[held_out]]
        self.mean, self.sigma = float(np.mean(usual)), max(float(np.std(usual)), 0.01)

    def _log_distance(self, row: np.ndarray) -> float:
        apart = self.centres - row * self.gain
        return math.log(np.einsum("ij,ij->i", apart, apart).min() + 0.01) / 2

    def __call__(self, row: np.ndarray) -> float:
        return (self._log_distance(row) - self.mean) / self.sigma


class Threshold:
    """An alarm when the mean of the last `span` scores is over `limit`. It has the shape of river's detectors."""

    def __init__(self, limit: float, span: int) -> None:
        self.limit, self.span, self.drift_detected = limit, span, False
        self.scores: deque[float] = deque(maxlen=span)

    def update(self, score: float) -> None:
        self.scores.append(min(score, 2 * self.limit))  # so that one knock is not enough
        self.drift_detected = sum(self.scores) > self.limit * self.span

    def clone(self) -> Threshold:
        return Threshold(self.limit, self.span)


class ScoreWatcher:
    """Gives the anomaly score to a `test` of one series. After an alarm, the next `collect` rows become the normal."""

    def __init__(self, known: np.ndarray, test: Any, clusters: int, collect: int) -> None:
        self.score, self.test, self.clusters, self.collect = AnomalyScore(known, clusters), test, clusters, collect
        self.collected: list[np.ndarray] | None = None

    def update(self, row: np.ndarray) -> bool:
        if self.collected is None:
            self.test.update(self.score(row))
            self.collected = [] if self.test.drift_detected else None
            return self.collected is not None
        self.collected.append(row.copy())
        if len(self.collected) == self.collect:
            self.score = AnomalyScore(np.array(self.collected), self.clusters)
            self.test, self.collected = self.test.clone(), None
        return False


def alarms_of(detector: Detector, rows: np.ndarray) -> list[int]:
    return [index for index, row in enumerate(rows) if detector.update(row)]

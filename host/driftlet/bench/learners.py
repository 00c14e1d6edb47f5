"""The classifiers and online learners that driftlet is compared with. Rows are float features, and classes numbers."""

import math
import warnings
from collections.abc import Callable
from typing import Any, NamedTuple, Protocol

import numpy as np
from sklearn.ensemble import RandomForestClassifier
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import LogisticRegression
from sklearn.naive_bayes import GaussianNB
from sklearn.tree import DecisionTreeClassifier

from driftlet.bench.baselines import river
from driftlet.bench.memories import ConceptWindows, SelfAdjustingMemory

_MOST_KEPT = 2000
_SPAN, _FEWEST_IN_SPAN, _LATEST_OF_CLASS = 400, 60, 5
"""What counts as recent: so many windows, but at least so many labels, and a few of every class."""


class Learner(Protocol):
    def learn(self, rows: np.ndarray, classes: np.ndarray) -> None: ...

    def predict(self, rows: np.ndarray) -> np.ndarray: ...


class Refitted:
    """A scikit-learn classifier, fitted anew at each lesson on the rows that `weigh` gives any weight."""

    def __init__(self, model: Any, spacing: float) -> None:
        self.model, self.span = model, max(_FEWEST_IN_SPAN, _SPAN / spacing)
        self.rows, self.classes, self.ages = np.empty((0, 0), np.float32), np.empty(0, int), np.empty(0, int)

    def weigh(self) -> np.ndarray:
        """All alike, thinned when there are too many. An age is counted in labels."""
        weights = np.zeros(len(self.ages))
        stride = 2 ** max(0, math.ceil(math.log2((self.ages[0] + 1) / _MOST_KEPT)))
        weights[(self.ages[0] - self.ages) % stride == 0] = 1
        return weights

    def learn(self, rows: np.ndarray, classes: np.ndarray) -> None:
        self.rows = np.vstack([self.rows.reshape(-1, rows.shape[1]), rows])
        self.classes = np.concatenate([self.classes, classes])
        self.ages = np.concatenate([self.ages + len(rows), np.arange(len(rows))[::-1]])
        weights = self.weigh()
        self.rows, self.classes, self.ages = (x[weights > 0] for x in (self.rows, self.classes, self.ages))
        if np.ptp(self.classes):
            with warnings.catch_warnings():
                warnings.simplefilter("ignore", ConvergenceWarning)
                self.model.fit(self.rows, self.classes, sample_weight=weights[weights > 0])

    def predict(self, rows: np.ndarray) -> np.ndarray:
        return self.model.predict(rows) if np.ptp(self.classes) else np.full(len(rows), self.classes[0])


class SlidingWindow(Refitted):
    def weigh(self) -> np.ndarray:
        recent = self.ages < self.span
        for class_index in np.unique(self.classes):
            recent[np.flatnonzero(self.classes == class_index)[-_LATEST_OF_CLASS:]] = True
        return recent.astype(float)


class AgeWeighted(SlidingWindow):
    def weigh(self) -> np.ndarray:
        """A row's weight halves in half a span, and it goes after six halvings."""
        weights = 0.5 ** (2 * self.ages / self.span)
        return np.maximum(weights * (weights > 1 / 64), super().weigh() / 64)


class Online:
    """One of river's."""

    def __init__(self, model: Any) -> None:
        self.model = model

    def learn(self, rows: np.ndarray, classes: np.ndarray) -> None:
        for row, class_index in zip(rows.tolist(), classes.tolist(), strict=True):
            self.model.learn_one(dict(enumerate(row)), class_index)

    def predict(self, rows: np.ndarray) -> np.ndarray:
        return np.array([self.model.predict_one(dict(enumerate(row))) or 0 for row in rows.tolist()])


class Efdt(Online):
    """river 0.28 reviews a split at every row once the first review is due, which takes minutes. This spaces them."""

    BETWEEN_REVIEWS = 20
    count = 0

    def learn(self, rows: np.ndarray, classes: np.ndarray) -> None:
        for at in range(len(rows)):
            self.count += 1
            self.model.min_samples_reevaluate = math.inf if self.count % self.BETWEEN_REVIEWS else self.BETWEEN_REVIEWS
            super().learn(rows[at : at + 1], classes[at : at + 1])


class LastLabel:
    """Looks at no feature. Where it does well, a stream's order gives the answers away."""

    last = 0

    def learn(self, rows: np.ndarray, classes: np.ndarray) -> None:
        self.last = int(classes[-1])

    def predict(self, rows: np.ndarray) -> np.ndarray:
        return np.full(len(rows), self.last)


class Entry(NamedTuple):
    make: Callable[[float], Learner]
    """From the number of windows between labels."""
    lessons: int | None = None
    """The most times that it is refitted in one stream. None if it learns from each label as it comes."""
    frozen: bool = False
    """It is also tried with no labels after its training."""


def entries(seed: int) -> dict[str, Entry]:
    """With their libraries' defaults, but for the forest's size."""
    tree, forest, linear = river("tree"), river("forest"), river("linear_model")

    def ordinary(model: Callable[[], Any]) -> Entry:
        return Entry(lambda spacing: Refitted(model(), spacing), lessons=30, frozen=True)

    return {
        "decision tree": ordinary(lambda: DecisionTreeClassifier(random_state=seed)),
        "random forest": ordinary(lambda: RandomForestClassifier(20, random_state=seed)),
        "naive Bayes": ordinary(GaussianNB),
        "linear model": ordinary(LogisticRegression),
        "sliding window": Entry(lambda spacing: SlidingWindow(LogisticRegression(), spacing), lessons=250),
        "age-weighted": Entry(lambda spacing: AgeWeighted(LogisticRegression(), spacing), lessons=250),
        "Hoeffding tree": Entry(lambda _: Online(tree.HoeffdingTreeClassifier())),
        "EFDT": Entry(lambda _: Efdt(tree.ExtremelyFastDecisionTreeClassifier())),
        "adaptive forest": Entry(lambda _: Online(forest.ARFClassifier(seed=seed))),
        "SGD": Entry(lambda _: Online(linear.SoftmaxRegression())),
        "SAM-kNN": Entry(lambda _: SelfAdjustingMemory()),
        "FLORA windows": Entry(lambda _: ConceptWindows()),
        "last label": Entry(lambda _: LastLabel()),
    }

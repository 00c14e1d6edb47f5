"""How many windows and labels the agent asks for, and which."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Self

import numpy as np

from driftlet.model import Model
from driftlet.train.clusters import thin

_MOST_STRATA = 8
_APART = 0.9
"""The accuracy from which classes count as lying apart."""


def _changes(series: Sequence[object]) -> int:
    return sum(a != b for a, b in pairwise(series))


@dataclass(frozen=True)
class Policy:
    windows: int = 72
    """Collected before anyone is asked."""
    first_labels: int = 24
    """Asked for first, to learn which classes there are."""
    labels_a_class: int = 24
    fewest_labels: int = 40
    """For a concept, however few classes it has. They are enough where the classes come one at a time."""
    confirming_labels: int = 40
    """The same, where they all confirm the device's own guess."""
    share: float = 1
    """The most of the saved labels that one episode may take."""
    patience: int = 72
    """Windows that the device is left to recall by itself, when a stored concept seems to fit."""
    savings: int = 192
    """The most labels that can be spent at once."""
    windows_a_label: int = 40
    """One more may be spent for every so many windows."""
    budget: int | None = None
    """The most labels ever."""
    concepts: int = 8
    """The most that a device holds."""
    remembered: int = 64
    """The most concepts that the host keeps. Every stored version holds them all."""

    @classmethod
    def for_model(cls, model: Model, budget: int | None = None) -> Self:
        """Signals are noisy, and so are classes that overlap. Where a table's classes lie apart, a few rows will do."""
        first = model.concepts[0]
        if model.target:
            return cls(labels_a_class=0, budget=budget)  # every value differs, and none is a class
        if model.sensor.kind == "signal" or len(first.verified) == 1 or first.exemplar_accuracy() < _APART:
            return cls(budget=budget)
        return cls(
            windows=6,
            first_labels=2,
            labels_a_class=10,
            fewest_labels=4,
            confirming_labels=2,
            share=0.15,
            patience=32,
            budget=budget,
        )

    def labels_for(self, labels: Sequence[str], guesses: Sequence[str], spare: int) -> int:
        """How many an episode needs in all, given those so far and the device's guesses, both in time order.

        Classes that are interleaved each need their share, as far as `share` of the `spare` labels goes.
        """
        if _changes(labels) > 1 or (_changes(labels) and _changes(guesses) > 2):
            most = max(self.fewest_labels, int(self.share * (spare + len(labels))))
            return min(max(self.fewest_labels, self.labels_a_class * len(set(labels))), most)
        return self.fewest_labels if len({*labels, *guesses}) > 1 else self.confirming_labels


class Budget:
    """The labels that may be asked for."""

    def __init__(self, policy: Policy) -> None:
        self.policy, self.spent, self.saved = policy, 0, float(policy.savings)

    def earn(self, windows: int) -> None:
        self.saved = min(self.saved + windows / self.policy.windows_a_label, self.policy.savings)

    def spend(self, labels: int) -> None:
        """A negative number gives back labels that never came."""
        self.spent += labels
        self.saved -= labels

    @property
    def left(self) -> float:
        """Ever."""
        return np.inf if self.policy.budget is None else self.policy.budget - self.spent

    @property
    def available(self) -> int:
        return int(min(self.saved, self.left))


def choose(rows: np.ndarray, asked: np.ndarray, count: int) -> np.ndarray:
    """Up to `count` rows not yet `asked`: shared evenly among clusters, and spread over time within each."""
    from scipy.cluster.hierarchy import fcluster, ward

    strata = fcluster(ward(rows.astype(float)), max(1, min(_MOST_STRATA, (count + asked.sum()) // 2)), "maxclust")
    groups = [np.flatnonzero(strata == name) for name in np.unique(strata)]
    free, had = [group[~asked[group]] for group in groups], np.array([asked[group].sum() for group in groups])
    # Equal shares would waste labels on strays, and shares by size would starve a rare class.
    claims, shares = np.sqrt([len(group) for group in groups]), np.zeros(len(groups), int)
    for _ in range(min(count, int((~asked).sum()))):
        shares[np.where(shares < [len(rest) for rest in free], claims / (had + shares + 1), 0).argmax()] += 1
    picks = [
        rest[thin(len(rest), 2 * share + 1)[1::2]] if 2 * share < len(rest) else rest[thin(len(rest), share)]
        for rest, share in zip(free, shares, strict=True)
    ]
    return np.sort(np.concatenate(picks))

"""What the agent holds of one episode."""

from dataclasses import dataclass, field

import numpy as np

from driftlet.agent.labels import FAULT
from driftlet.data import UNLABELLED
from driftlet.device import Sample
from driftlet.train.clusters import thin

MOST_SAMPLES = 512
_MOST_CARRIED = 192
"""Labelled samples that go on to the next attempt, which needs room for fresh ones."""


@dataclass(eq=False)
class Episode:
    boot: int
    number: int
    concept_id: int
    """The one that drifted."""
    wanted: int
    """Samples to have before the next step."""
    open: bool = True
    samples: list[Sample] = field(default_factory=list)
    labels: dict[int, str | None] = field(default_factory=dict)
    """By window index, for each sample that was asked about. None while the answer is awaited."""
    failures: int = 0
    """Retrained models that were not deployed."""
    waits: int = 0
    """Rounds of asking that brought nothing to learn."""
    stride: int = 1
    """Of the collection under way."""
    paid: int = 0
    """Awaited labels that the budget has been charged for."""

    def add(self, sample: Sample) -> None:
        """The oldest sample that nobody was asked about makes room."""
        self.samples.append(sample)
        if len(self.samples) > MOST_SAMPLES:
            oldest = next((at for at, old in enumerate(self.samples[:-1]) if old.index not in self.labels), 0)
            self.labels.pop(self.samples.pop(oldest).index, None)

    def start_again(self) -> None:
        """Forgets the samples, unless they have a class."""
        classed = [sample for sample in self.samples if self.labels.get(sample.index) not in (None, UNLABELLED, FAULT)]
        self.samples = [classed[at] for at in thin(len(classed), _MOST_CARRIED)]
        self.labels = {sample.index: self.labels[sample.index] for sample in self.samples}

    def having(self, *labels: str) -> np.ndarray:
        """Whether each sample has one of these."""
        return np.array([self.labels.get(sample.index) in labels for sample in self.samples], bool)

    @property
    def rows(self) -> np.ndarray:
        return np.array([sample.features for sample in self.samples], np.int16)

    @property
    def awaited(self) -> tuple[Sample, ...]:
        return tuple(sample for sample in self.samples if self.labels.get(sample.index, UNLABELLED) is None)

    @property
    def known(self) -> list[str]:
        """The classes that came, one for each label, in time order."""
        return [label for sample in self.samples if (label := self.labels.get(sample.index)) and label != FAULT]

    def classes(self, names: tuple[str, ...]) -> np.ndarray:
        """Each sample's index in `names`, or -1."""
        labels = (self.labels.get(sample.index) for sample in self.samples)
        return np.array([names.index(label) if label in names else -1 for label in labels])

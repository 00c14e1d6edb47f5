"""What the agent holds of one episode."""

from dataclasses import dataclass, field

import numpy as np

from driftlet.data import UNLABELLED
from driftlet.device import Sample

MOST_SAMPLES = 512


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
    """Attempts that came to nothing, for want of labels or at the gate."""

    def add(self, sample: Sample) -> None:
        """The oldest sample that nobody was asked about makes room."""
        self.samples.append(sample)
        if len(self.samples) > MOST_SAMPLES:
            oldest = next((at for at, old in enumerate(self.samples[:-1]) if old.index not in self.labels), 0)
            self.labels.pop(self.samples.pop(oldest).index, None)

    def keep_last(self, count: int) -> None:
        """Forgets earlier samples, unless they have labels."""
        earlier = [sample for sample in self.samples[: len(self.samples) - count] if self.labels.get(sample.index)]
        self.samples = earlier + self.samples[len(self.samples) - count :]
        kept = {sample.index for sample in self.samples}
        self.labels = {index: label for index, label in self.labels.items() if index in kept}

    @property
    def rows(self) -> np.ndarray:
        return np.array([sample.features for sample in self.samples], np.int16)

    @property
    def awaited(self) -> tuple[Sample, ...]:
        return tuple(sample for sample in self.samples if self.labels.get(sample.index, UNLABELLED) is None)

    @property
    def known(self) -> list[str]:
        """The labels that came, in time order."""
        return [label for sample in self.samples if (label := self.labels.get(sample.index))]

    def classes(self, names: tuple[str, ...]) -> np.ndarray:
        """Each sample's index in `names`, or -1."""
        return np.array([names.index(label) if (label := self.labels.get(s.index)) else -1 for s in self.samples])

"""A concept: one operating condition, with its networks and modes."""

from dataclasses import dataclass

import numpy as np

from driftlet.core.trace import scale
from driftlet.model.mode import Mode
from driftlet.model.network import Network
from driftlet.model.readout import Readout

MAX_MODES = 64


@dataclass(frozen=True, eq=False)
class Encoder:
    """From features to the latent. The network's int8 input is `(features - centre) * gain / 2**14`."""

    centre: np.ndarray
    gain: np.ndarray
    network: Network

    def inputs(self, features: np.ndarray) -> np.ndarray:
        return scale(features, self.centre, self.gain)

    def run(self, features: np.ndarray) -> np.ndarray:
        """The int8 latent of each row, as the device computes it."""
        return self.network.run(self.inputs(features))


@dataclass(frozen=True, eq=False)
class Concept:
    """The head may name a class that has no mode here. Such a class is unverified, and raises drift."""

    id: int
    encoder: Encoder
    head: Network
    modes: tuple[Mode, ...]
    readout: Readout | None = None
    """In a regression, whose one class is named after its target."""

    @property
    def verified(self) -> set[int]:
        """The classes that have been labelled in this condition."""
        return {mode.class_index for mode in self.modes}

    def classify(self, features: np.ndarray) -> np.ndarray:
        """The class index of each row, as the device computes it."""
        return self.head.run(self.encoder.run(features)).argmax(axis=1)

    def predict(self, features: np.ndarray) -> np.ndarray:
        """A regression's value for each row, as the device computes it."""
        assert self.readout
        return self.readout.values(self.head.run(self.encoder.run(features))[:, 0])

    def exemplar_accuracy(self, teacher: Concept | None = None) -> float:
        """On its own exemplars, or on those of `teacher`."""
        modes = (teacher or self).modes
        return float(np.concatenate([self.classify(mode.exemplars) == mode.class_index for mode in modes]).mean())

    def strangeness(self, features: np.ndarray) -> np.ndarray:
        """Each row's squared distance from the nearest mode of its class, where 1 is usual; inf if it has no mode."""
        classes, least = self.classify(features), np.full(len(features), np.inf)
        for mode in self.modes:
            rows = np.flatnonzero(classes == mode.class_index)
            least[rows] = np.minimum(least[rows], (mode.trace(features[rows]).energy + 1) / (mode.limits.usual + 1))
        return least

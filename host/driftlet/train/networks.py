"""A concept's encoder and head: trained in float, and quantised."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from driftlet.core.trace import scale
from driftlet.model import Encoder, Mode, Recipe
from driftlet.model.network import Network
from driftlet.train.clusters import thin
from driftlet.train.quantise import quantise

if TYPE_CHECKING:
    from driftlet.train.fitting import FloatLayers

_STEPS_A_SIGMA = 24
"""Of the encoder's int8 input, which so reaches past 5 sigma of all the rows that it learnt from."""
_DRAWS, _MOST_ROWS = 4000, 30_000
_FURTHER, _FEWEST_COPIES = 3, 128
_GOOD_ENOUGH = 0.003
"""The share of errors at which a better encoder is not worth looking for."""


@dataclass(frozen=True)
class Group:
    """Rows of one class that the networks are to learn."""

    class_index: int
    rows: np.ndarray
    jitter: np.ndarray
    """The sigma of noise that stands in for the rows that there were no labels for."""
    weight: float = 1

    @classmethod
    def of(cls, mode: Mode, rows: np.ndarray, weight: float = 1) -> "Group":
        """`rows`, as they are and as they would be if the mode wandered further than it has been seen to."""
        jitter = mode.sigma * np.sqrt(64 / (len(rows) + 64))
        if len(mode.wander):
            copies = np.resize(rows, (max(len(rows), _FEWEST_COPIES), rows.shape[1]))
            moves = _FURTHER * np.random.default_rng(0).standard_normal((len(copies), len(mode.wander))) @ mode.wander
            rows = np.vstack([rows, (copies + moves).clip(-32768, 32767).astype(np.int16)])
        return cls(mode.class_index, rows, jitter, weight)


@dataclass(frozen=True)
class Networks:
    encoder: Encoder
    head: Network
    guided: bool
    """The encoder learnt from the classes too."""
    float_encoder: "FloatLayers | None"
    """None if the encoder was kept."""
    float_head: "FloatLayers"

    def classify(self, features: np.ndarray) -> np.ndarray:
        return self.head.run(self.encoder.run(features)).argmax(axis=1)

    def classify_in_float(self, features: np.ndarray) -> np.ndarray:
        values = _standardised(features, self.encoder.centre, self.encoder.gain)
        for weights, bias, relu in (*(self.float_encoder or ()), *self.float_head):
            values = (values @ weights.T + bias).clip(0 if relu else None)
        return values.argmax(axis=1)


def _standardised(features: np.ndarray, centre: np.ndarray, gain: np.ndarray) -> np.ndarray:
    return (features - centre.astype(np.float32)) * (gain / np.float32(2**14 * _STEPS_A_SIGMA))


class _Teacher:
    def __init__(self, groups: Sequence[Group], classes: int, recipe: Recipe, floor: float) -> None:
        kept = [group.rows[thin(len(group.rows), _MOST_ROWS // len(groups))] for group in groups]
        owner = np.repeat(np.arange(len(groups)), [len(rows) for rows in kept])
        self.rows, self.count, self.recipe, self.floor = np.vstack(kept), classes, recipe, floor
        self.classes = np.array([group.class_index for group in groups])[owner]
        self.jitter = np.array([group.jitter for group in groups], np.float32)[owner]
        self.weights = np.array([group.weight / len(rows) for group, rows in zip(groups, kept, strict=True)])[owner]
        random = np.random.default_rng(recipe.seed)
        self.drawn = random.choice(len(owner), max(_DRAWS, len(owner)), p=self.weights / self.weights.sum())
        noise = self.jitter[self.drawn] * random.standard_normal((len(self.drawn), self.rows.shape[1]), np.float32)
        self.noisy = (self.rows[self.drawn] + noise).clip(-32768, 32767).astype(np.int16)
        self.sure = np.array([group.weight >= 1 for group in groups])[owner[self.drawn]]

    def encoder(self, guided: bool) -> tuple[Encoder, "FloatLayers"]:
        from driftlet.train.fitting import Lesson, fit_encoder

        centre = self.noisy.mean(axis=0).round().astype(np.int16)
        sigma = np.hypot(self.noisy.std(axis=0), self.floor)
        gain = (2**14 * _STEPS_A_SIGMA / sigma).round().clip(1, 32767).astype(np.int16)
        inputs, jitter = _standardised(self.rows, centre, gain), _standardised(self.jitter, 0 * centre, gain)
        latent = min(max(self.recipe.latent, min(self.count, 16) * guided), len(centre))
        lesson = Lesson(inputs, self.classes, self.weights, jitter)
        layers = fit_encoder(lesson, latent, self.recipe, self.count * guided)
        return Encoder(centre, gain, quantise(layers, scale(self.noisy, centre, gain), 1 / _STEPS_A_SIGMA, 0)), layers

    def head(self, encoder: Encoder) -> tuple[Network, "FloatLayers"]:
        from driftlet.train.fitting import Lesson, fit_head

        last, codes = encoder.network.layers[-1], encoder.run(self.noisy)
        if self.count == 1:
            layers = [(np.zeros((1, codes.shape[1])), np.zeros(1), False)]
        else:
            latent = last.output_scale * (codes.astype(np.float32) - last.output_zero)
            lesson = Lesson(latent, self.classes[self.drawn], np.ones(len(latent)), np.zeros_like(latent))
            layers = fit_head(lesson, self.count, self.recipe)
        return quantise(layers, codes, last.output_scale, last.output_zero), layers

    def errors(self, networks: Networks) -> float:
        return float(np.mean((networks.classify(self.noisy) != self.classes[self.drawn])[self.sure]))


def fit_networks(
    groups: Sequence[Group],
    classes: int,
    recipe: Recipe,
    floor: float,
    kept: Encoder | None = None,
    progress: Callable[[str], object] = lambda stage: None,
) -> Networks:
    """A head on a frozen encoder: `kept`, or else that of a new autoencoder.

    An autoencoder keeps what is large, which need not be what tells the classes apart. So if the head falls short, the
    encoder is trained again with the classes as a guide, and the better pair is taken.
    """
    from driftlet.train.fitting import repeatable

    teacher = _Teacher(groups, classes, recipe, floor)

    def attempt(guided: bool) -> Networks:
        encoder, float_encoder = kept, None
        if guided or encoder is None:
            progress("Training the encoder again, guided by the classes" if guided else "Training the autoencoder")
            encoder, float_encoder = teacher.encoder(guided)
        progress("Training the head")
        head, float_head = teacher.head(encoder)
        return Networks(encoder, head, guided, float_encoder, float_head)

    with repeatable(recipe.seed):
        first = attempt(guided=False)
        return first if teacher.errors(first) <= _GOOD_ENOUGH else min(first, attempt(guided=True), key=teacher.errors)

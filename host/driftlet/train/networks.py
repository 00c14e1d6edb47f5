"""A concept's encoder and head: trained in float, and quantised."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from typing import TYPE_CHECKING

import numpy as np

from driftlet.core.trace import scale
from driftlet.model import Encoder, Mode, Recipe
from driftlet.model.network import Network
from driftlet.train.clusters import thin
from driftlet.train.quantise import quantise

if TYPE_CHECKING:
    from torch.nn import Module

    from driftlet.train.fitting import FloatLayers, Lesson

Progress = Callable[[str], object]

_STEPS_A_SIGMA = 24
"""Of the encoder's int8 input, which so reaches past 5 sigma of all the rows that it learnt from."""
_REACH = 127 / _STEPS_A_SIGMA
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
    def of(cls, mode: Mode, rows: np.ndarray, weight: float = 1) -> Group:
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
    float_encoder: FloatLayers | None
    """None if the encoder was kept."""
    float_head: FloatLayers

    def classify(self, features: np.ndarray) -> np.ndarray:
        return self.head.run(self.encoder.run(features)).argmax(axis=1)

    def classify_in_float(self, features: np.ndarray) -> np.ndarray:
        values = _standardised(features, self.encoder.centre, self.encoder.gain)
        for weights, bias, relu in (*(self.float_encoder or ()), *self.float_head):
            values = (values @ weights.T + bias).clip(0 if relu else None)
        return values.argmax(axis=1)


def _standardised(features: np.ndarray, centre: np.ndarray, gain: np.ndarray) -> np.ndarray:
    return (features - centre.astype(np.float32)) * (gain / np.float32(2**14 * _STEPS_A_SIGMA))


class Course:
    """What the networks are to learn. Several recipes may be tried on one course."""

    def __init__(self, groups: Sequence[Group], classes: int, floor: float, seed: int) -> None:
        kept = [group.rows[thin(len(group.rows), _MOST_ROWS // len(groups))] for group in groups]
        owner = np.repeat(np.arange(len(groups)), [len(rows) for rows in kept])
        self.rows, self.count = np.vstack(kept), classes
        self.classes = np.array([group.class_index for group in groups])[owner]
        self.jitter = np.array([group.jitter for group in groups], np.float32)[owner]
        self.weights = np.array([group.weight / len(rows) for group, rows in zip(groups, kept, strict=True)])[owner]
        random = np.random.default_rng(seed)
        self.drawn = random.choice(len(owner), max(_DRAWS, len(owner)), p=self.weights / self.weights.sum())
        noise = self.jitter[self.drawn] * random.standard_normal((len(self.drawn), self.rows.shape[1]), np.float32)
        self.noisy = (self.rows[self.drawn] + noise).clip(-32768, 32767).astype(np.int16)
        self.sure = np.array([group.weight >= 1 for group in groups])[owner[self.drawn]]
        self.centre = self.noisy.mean(axis=0).round().astype(np.int16)
        sigma = np.hypot(self.noisy.std(axis=0), floor)
        self.gain = (2**14 * _STEPS_A_SIGMA / sigma).round().clip(1, 32767).astype(np.int16)
        self._teachers: dict[tuple[int, ...], Module] = {}

    @cached_property
    def _lesson(self) -> Lesson:
        from driftlet.train.fitting import Lesson

        jitter = _standardised(self.jitter, 0 * self.centre, self.gain)
        return Lesson(_standardised(self.rows, self.centre, self.gain), self.classes, self.weights, jitter)

    def _quantised(self, layers: FloatLayers) -> Encoder:
        inputs = scale(self.noisy, self.centre, self.gain)
        return Encoder(self.centre, self.gain, quantise(layers, inputs, 1 / _STEPS_A_SIGMA, 0))

    def _paired(self, encoder: Encoder, head: FloatLayers, guided: bool, floats: FloatLayers | None) -> Networks:
        last = encoder.network.layers[-1]
        quantised = quantise(head, encoder.run(self.noisy), last.output_scale, last.output_zero)
        return Networks(encoder, quantised, guided, floats, head)

    def _head(self, encoder: Encoder, recipe: Recipe) -> FloatLayers:
        from driftlet.train.fitting import Lesson, fit_head

        last, codes = encoder.network.layers[-1], encoder.run(self.noisy)
        if self.count == 1:
            return [(np.zeros((1, codes.shape[1])), np.zeros(1), False)]
        latent = last.output_scale * (codes.astype(np.float32) - last.output_zero)
        lesson = Lesson(latent, self.classes[self.drawn], np.ones(len(latent)), np.zeros_like(latent))
        return fit_head(lesson, self.count, recipe)

    def _in_stages(self, recipe: Recipe, kept: Encoder | None, guided: bool, progress: Progress) -> Networks:
        from driftlet.train.fitting import fit_encoder

        encoder, layers = kept, None
        if encoder is None:
            progress("Training the encoder again, guided by the classes" if guided else "Training the autoencoder")
            latent = min(max(recipe.latent, min(self.count, 16) * guided), len(self.centre))
            layers = fit_encoder(self._lesson, latent, recipe, self.count * guided)
            encoder = self._quantised(layers)
        progress("Training the head")
        return self._paired(encoder, self._head(encoder, recipe), guided, layers)

    def _jointly(self, recipe: Recipe, progress: Progress) -> Networks:
        from driftlet.train.fitting import repeatable
        from driftlet.train.student import fit_student, fit_teacher

        if recipe.teacher and recipe.teacher not in self._teachers:
            progress("Training the teacher")
            with repeatable(recipe.seed):
                self._teachers[recipe.teacher] = fit_teacher(self._lesson, self.count, recipe, _REACH)
        progress("Training the encoder and the head")
        encoder, head = fit_student(self._lesson, self.count, recipe, _REACH, self._teachers.get(recipe.teacher))
        return self._paired(self._quantised(encoder), head, True, encoder)

    def _errors(self, networks: Networks) -> float:
        return float(np.mean((networks.classify(self.noisy) != self.classes[self.drawn])[self.sure]))

    def fit(self, recipe: Recipe, kept: Encoder | None = None, progress: Progress = lambda stage: None) -> Networks:
        """A head on a frozen encoder: `kept`, or else that of a new autoencoder.

        An autoencoder keeps what is large, which need not be what tells the classes apart. So if the head falls short,
        the encoder is trained again with the classes as a guide, and the better pair is taken. A joint recipe starts
        there.
        """
        from driftlet.train.fitting import repeatable

        joint = recipe.joint and self.count > 1
        with repeatable(recipe.seed):
            if joint and not kept:
                return self._jointly(recipe, progress)
            first = self._in_stages(recipe, kept, False, progress)
            if self._errors(first) <= _GOOD_ENOUGH:
                return first
            second = self._jointly(recipe, progress) if joint else self._in_stages(recipe, None, True, progress)
            return min(first, second, key=self._errors)

    def rank_features(self, recipe: Recipe) -> Sequence[int]:
        """Those that best tell the classes apart come first."""
        from driftlet.train.fitting import repeatable
        from driftlet.train.student import rank_inputs

        with repeatable(recipe.seed):
            return rank_inputs(self._lesson, self.count, recipe, _REACH)

    def untrained(self, recipe: Recipe) -> Networks:
        """Networks of a joint recipe's widths, to learn what those would cost."""
        random = np.random.default_rng(0)

        def layers(*widths: int) -> FloatLayers:
            return [
                (random.normal(size=(outputs, inputs)) / inputs**0.5, np.zeros(outputs), at < len(widths) - 1)
                for at, (inputs, outputs) in enumerate(pairwise(widths), 1)
            ]

        encoder = self._quantised(layers(len(self.centre), *recipe.hidden, recipe.latent))
        return self._paired(encoder, layers(recipe.latent, *recipe.head, self.count), False, None)


def fit_networks(
    groups: Sequence[Group],
    classes: int,
    recipe: Recipe,
    floor: float,
    kept: Encoder | None = None,
    progress: Progress = lambda stage: None,
) -> Networks:
    """As `Course.fit`."""
    return Course(groups, classes, floor, recipe.seed).fit(recipe, kept, progress)

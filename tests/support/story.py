"""Small trained models of a simulated machine, for any sensor: what the tests of the device run."""

import functools
import zlib
from dataclasses import dataclass, replace

import numpy as np

from driftlet.data import Batch, Recording, Sensor
from driftlet.model import Model, Recipe

CHANGE = 40
"""Windows in which a change of condition is found, and a stored concept recalled."""


def sealed(blob):
    """With its CRC put right."""
    return blob[:4] + zlib.crc32(blob[8:]).to_bytes(4, "little") + blob[8:]


@dataclass(frozen=True)
class Story:
    """The first model knows condition 0. The second also knows condition 1, as concept 1. Neither knows condition 2."""

    kind: str = "signal"
    channels: int = 1
    rate_hz: float | None = 1000
    counts_per_unit: float | None = None

    @property
    def window(self):
        return 64 if self.kind == "signal" else 1

    def windows(self, condition, count, seed=0, worn=False):
        noise = np.random.default_rng([condition, seed, worn]).normal(size=(count, self.window + 1, self.channels))
        if self.kind == "table":
            return (noise[:, 0] + 8 * condition + 8 * worn * (-1) ** np.arange(self.channels)).astype(np.float32)
        shaped = noise[:, 1:] + (-0.9 if worn else 0.5) * noise[:, :-1]
        return (shaped * 150 * 4**condition).astype(np.int16)

    def both_classes(self, condition, count):
        return np.concatenate([self.windows(condition, count, 99, worn) for worn in (False, True)])

    @property
    def first(self):
        return first_model(self).blob()

    @property
    def second(self):
        return second_model(self).blob()

    @property
    def wrong_answers(self):
        return sealed(self.first[:-1] + bytes([self.first[-1] ^ 1]))


@functools.cache
def first_model(story) -> Model:
    from driftlet.train.first import train_first

    names = tuple(f"channel {number}" for number in range(story.channels))
    sensor = Sensor(story.kind, names, story.window, story.rate_hz, story.counts_per_unit)
    batch = Batch(story.both_classes(0, 300), np.repeat(["healthy", "worn"], 300), np.zeros(600, bool))
    return train_first(Recording(sensor, 600, lambda: iter([batch])), Recipe(steps=100)).model


@functools.cache
def second_model(story) -> Model:
    from driftlet.train.retrain import retrain

    model = first_model(story)
    rows, _ = model.features.extract(story.both_classes(1, 150))
    proposal = retrain(model, 0, rows, np.repeat([0, 1], 150), np.zeros(300, bool))
    return replace(proposal.model, resident=(0, 1))

"""What every detector is given: a trained model of one condition, and streams that lead to another."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import permutations

import numpy as np

from driftlet.agent.policy import Policy
from driftlet.bench.conditions import Condition, Conditions
from driftlet.bench.streams import Piece, Stream, build_streams, third
from driftlet.model import Model, Recipe
from driftlet.train.first import train_first
from driftlet.train.retrain import retrain

MOST_TRAINING = 3000
"""Windows."""


@dataclass(frozen=True, eq=False)
class Case:
    """One ordered pair of conditions."""

    name: str
    model: Model
    training: Piece
    lesson: Piece
    """The second condition's training third."""
    interval: Piece
    """The first condition's tuning third, which leads up to the scored streams."""
    tuning: list[Stream]
    scored: list[Stream]

    def features(self, piece: Piece) -> np.ndarray:
        """The device's own, as int16."""
        return self.model.features.extract(piece.windows)[0]

    @cached_property
    def known(self) -> np.ndarray:
        """The training windows' features."""
        return self.features(self.training)

    @cached_property
    def tuning_features(self) -> list[np.ndarray]:
        return [self.features(stream.piece) for stream in self.tuning]

    @cached_property
    def labels_a_concept(self) -> int:
        """About as many as the agent asks for in a signal."""
        return max(Policy.fewest_labels, Policy.labels_a_class * len(self.model.classes))

    @cached_property
    def adapted(self) -> Model:
        """With the second condition learnt too, as its last resident concept."""
        lesson = self.lesson[: self.labels_a_concept]
        classes = np.array([self.model.classes.index(label) for label in lesson.labels])
        proposal = retrain(self.model, 0, self.features(lesson), classes, np.zeros(len(lesson), bool))
        return replace(proposal.model, resident=tuple(dict.fromkeys((0, proposal.concept_id))))


def training_piece(condition: Condition, seed: int) -> Piece:
    """The end of the first third, which the streams follow on from."""
    return third(condition, "train", np.random.default_rng(seed))[-MOST_TRAINING:]


def choose_pairs(conditions: Conditions, count: int, seed: int) -> list[tuple[int, int]]:
    """At random, each starting from a real condition, and no two conditions twice before all have met."""
    pairs = [(a, b) for a, b in permutations(range(len(conditions.each)), 2) if not conditions.each[a].simulated]
    drawn = [pairs[index] for index in np.random.default_rng(seed).permutation(len(pairs))]
    place = {pair: index for index, pair in enumerate(drawn)}
    return sorted(drawn, key=lambda pair: place.get(pair[::-1], len(drawn)) < place[pair])[:count]


def build_cases(
    conditions: Conditions,
    pairs: Sequence[tuple[int, int]],
    seed: int,
    recipe: Recipe | None = None,
    progress: Callable[[str], object] = lambda stage: None,
) -> list[Case]:
    models: dict[int, Model] = {}
    cases = []
    for first, second in pairs:
        before, after = conditions.each[first], conditions.each[second]
        training = training_piece(before, seed)
        if first not in models:
            progress(f"Training on {before.name}")
            models[first] = train_first(training.recording(conditions.sensor), recipe).model
        random = np.random.default_rng([seed, first, second])
        # A recurring stream begins with a sudden change, so tuning needs no other.
        tuning = [stream for stream in build_streams(before, after, "tune", random) if stream.kind != "sudden"]
        scored = build_streams(before, after, "score", random)
        name = f"{before.name} to {after.name}"
        lesson, interval = training_piece(after, seed), third(before, "tune", random)
        cases.append(Case(name, models[first], training, lesson, interval, tuning, scored))
    return cases

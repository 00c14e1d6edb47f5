"""driftlet against ordinary classifiers and online learners: each predicts a window before it may see its label."""

import math
import pickle
import time
from collections.abc import Callable
from dataclasses import asdict, dataclass
from typing import Any, Literal

import numpy as np
from threadpoolctl import threadpool_limits

from driftlet.agent.policy import Policy
from driftlet.agent.replay import replay
from driftlet.bench.course import Course
from driftlet.bench.learners import Learner, Refitted, entries
from driftlet.model import Recipe
from driftlet.train.first import train_first

Supply = Literal["none", "few", "all"]
"""Labels after training. Few are as many as driftlet read."""


@dataclass(frozen=True)
class Standing:
    name: str
    supply: Supply
    labels: int
    accuracy: float
    microseconds_a_window: float
    """Of CPU time, learning included."""
    memory_bytes: int
    """At the end: driftlet's flash and RAM on a device, and another's pickled state."""


@dataclass(frozen=True)
class Standings:
    windows: int
    results: list[Standing]
    """The first is driftlet with the labels that it asked for."""
    notes: tuple[str, ...]

    def to_json(self) -> dict[str, Any]:
        return asdict(self)


def follow(learner: Learner, rows: np.ndarray, classes: np.ndarray, labels: int, lessons: int | None) -> np.ndarray:
    """Its prediction for each row. It hears of `labels` of them, evenly spread, in at most `lessons` lots."""
    taught = ((np.arange(labels) + 0.5) * len(rows) / max(labels, 1)).astype(int)
    lot = max(1, math.ceil(labels / lessons)) if lessons else 1
    predictions, start = np.empty(len(rows), int), 0
    for first in range(0, labels, lot):
        lesson = taught[first : first + lot]
        predictions[start : lesson[-1] + 1] = learner.predict(rows[start : lesson[-1] + 1])
        learner.learn(rows[lesson], classes[lesson])
        start = lesson[-1] + 1
    if start < len(rows):
        predictions[start:] = learner.predict(rows[start:])
    return predictions


def compare_alternatives(
    course: Course, budget: int | None = None, seed: int = 0, progress: Callable[[str], object] = lambda stage: None
) -> Standings:
    """All start from the same labelled windows, and see the device's own features."""
    others, sensor, count = entries(seed), course.sensor, len(course.stream)
    progress("Running driftlet")
    model = train_first(course.training.recording(sensor), Recipe(seed=seed)).model

    def ours(supply: Supply, most: int | None) -> Standing:
        begun = time.process_time()
        result = replay(model, course.stream.recording(sensor), Policy.for_model(model, most))
        pace = 1e6 * (time.process_time() - begun) / count
        accuracy = float(np.mean(np.array(result.predictions) == course.stream.labels))
        memory = result.model.ram + len(result.model.blob())
        return Standing("driftlet", supply, len(result.labelled), accuracy, pace, memory)

    known, rows = (model.features.extract(p.windows)[0].astype(np.float32) for p in (course.training, course.stream))
    centre, sigma = known.mean(axis=0), known.std(axis=0) + 16
    known, rows = (known - centre) / sigma, (rows - centre) / sigma
    numbers = np.unique(np.concatenate([course.training.labels, course.stream.labels]), return_inverse=True)[1]
    known_classes, classes = numbers[:-count], numbers[-count:]
    with threadpool_limits(1):  # idle threads would count as CPU time
        results = [ours("few", budget), ours("none", 0)]
        supplies: dict[Supply, int] = {"none": 0, "few": results[0].labels, "all": count}
        for name, entry in others.items():
            progress(f"Running {name}")
            for supply, labels in supplies.items():
                if supply == "none" and not entry.frozen:
                    continue
                learner = entry.make(count / max(labels, 1))
                learner.learn(known, known_classes)
                begun = time.process_time()
                accuracy = float(np.mean(follow(learner, rows, classes, labels, entry.lessons) == classes))
                pace = 1e6 * (time.process_time() - begun) / count
                state = learner.model if supply == "none" and isinstance(learner, Refitted) else learner
                results.append(Standing(name, supply, labels, accuracy, pace, len(pickle.dumps(state))))
    return Standings(count, results, course.notes)

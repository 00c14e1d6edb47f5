"""What is measured: three networks, and default models of the simulated rig.

Float training differs a little from one machine to the next, so the models are kept here as blobs.
"""

from dataclasses import replace
from itertools import pairwise
from pathlib import Path

import numpy as np

from driftlet.agent.policy import Policy
from driftlet.data import Recording
from driftlet.data.simulate import condition
from driftlet.model import Model
from driftlet.model.features import fit_features
from driftlet.train.quantise import quantise
from support.jobs import Job, features_job, network_job
from support.kernels import recording_of

ONE_CONCEPT, FULL_TABLE = (Path(__file__).with_name(name) for name in ("one-concept.blob", "full-table.blob"))
CONCEPTS = Policy().concepts
_SPEEDS = np.geomspace(10, 60, CONCEPTS).tolist()
_NETWORKS = {"S": (32, 16, 4, 16, 3), "M": (64, 32, 8, 16, 4), "L": (128, 64, 32, 8, 16, 6)}


def _windows(recording: Recording) -> np.ndarray:
    return np.concatenate([batch.windows for batch in recording.batches()])


def quiet_stream() -> np.ndarray:
    return _windows(condition(_SPEEDS[0], 96, seed=100))


def changing_stream() -> np.ndarray:
    """From the first concept to the last, which recall tries after all the others."""
    return np.concatenate([quiet_stream()[:16], _windows(condition(_SPEEDS[-1], 64, seed=101))])


def kernel_jobs() -> dict[str, Job]:
    random, jobs = np.random.default_rng(0), {}
    for name, widths in _NETWORKS.items():
        layers = [
            (random.normal(size=(outputs, inputs)) / inputs**0.5, random.normal(size=outputs) / 8, outputs > 8)
            for inputs, outputs in pairwise(widths)
        ]
        inputs = random.integers(-128, 128, (200, widths[0])).astype(np.int8)
        jobs[f"dense.{name}"] = network_job(quantise(layers, inputs, 1 / 32, 3), inputs[:4])
    windows = quiet_stream()[:8]
    return jobs | {"features": features_job(fit_features(recording_of(windows)), windows)}


def train_default() -> Model:
    from driftlet.train.first import train_first

    return train_first(condition(_SPEEDS[0], 1500)).model


def retrain_blobs() -> None:
    from driftlet.train.retrain import retrain

    model = train_default()
    ONE_CONCEPT.write_bytes(model.blob())
    for seed, speed in enumerate(_SPEEDS[1:], 1):
        batch = next(condition(speed, 150, seed).batches())
        classes = np.array([model.classes.index(label) for label in batch.labels])
        rows = model.features.extract(batch.windows)[0]
        model = retrain(model, 0, rows, classes, np.zeros(len(rows), bool)).model
    FULL_TABLE.write_bytes(replace(model, resident=tuple(range(CONCEPTS))).blob())

"""Training and replay in one call each. `import driftlet` gives them, with the rest of the short interface."""

import os
from collections.abc import Sequence
from typing import Any

import numpy as np

from driftlet.agent import replay as _replay
from driftlet.agent.policy import Policy
from driftlet.agent.replay import Replay
from driftlet.data import Recording, from_arrays, read
from driftlet.errors import DriftletError
from driftlet.model import Model, Recipe, Settings
from driftlet.model.features import fit_features
from driftlet.model.settings import Detector
from driftlet.train.first import train_first

Data = str | os.PathLike[str] | Sequence[str | os.PathLike[str]] | np.ndarray | Recording

load = Model.load


def _recording(data: Data, labels: Any, target: str | None, **reading: Any) -> Recording:
    if isinstance(data, np.ndarray):
        return from_arrays(data, labels, **reading)
    if labels is not None:
        raise DriftletError("Labels go with an array; files and recordings bring their own.")
    return data if isinstance(data, Recording) else read(data, target=target, **reading)


def fit(
    data: Data,
    labels: Any = None,
    *,
    target: str | None = None,
    false_alarms: str | None = None,
    bands: int | None = None,
    means: bool = False,
    recipe: Recipe | None = None,
    **reading: Any,
) -> Model:
    """Trains a model on files, an array or a recording. `reading` takes the options of `read`, such as `window`.

    With a `target` it is a regression: on the column of that name, or else on the labels, which are numbers.

    >>> from driftlet import Monitor
    >>> from driftlet.data.simulate import rig
    >>> monitor = Monitor(fit(rig("healthy", speed=10, windows=300)))
    >>> [monitor.update(window).drifted for window in rig("healthy", speed=30, windows=10)][::9]
    [False, True]
    """
    recording = _recording(data, labels, target, **reading)
    settings = Settings.from_false_alarms(false_alarms, recording.sensor) if false_alarms else None
    features = fit_features(recording, bands=bands, means=means)
    return train_first(recording, recipe, settings, features, target=target).model


def replay(
    model: Model,
    stream: Data,
    labels: Any = None,
    *,
    detector: Detector | None = None,
    false_alarms: str | None = None,
    budget: int | None = None,
    label_delay: int = 0,
    **reading: Any,
) -> Replay:
    """Runs the whole loop on `stream`, whose labels only answer the agent's questions and score the result."""
    model = model.tried_with(detector, false_alarms)
    recording = _recording(stream, labels, model.target, like=model.sensor, **reading)
    return _replay.replay(model, recording, Policy.for_model(model, budget), label_delay=label_delay)

"""What a user needs to know of a model that has just been trained."""

from dataclasses import dataclass, replace

import numpy as np

from driftlet.core.monitor import CoreMonitor
from driftlet.data import Sensor
from driftlet.model.readout import rmse
from driftlet.train.clusters import thin
from driftlet.train.first import Training

_SILHOUETTE_ROWS = 1500
_SHORT = 100
"""Windows of a mode."""
_LOOSE = 1.0
"""Wander, as a share of one window's own spread, at which a mode was still on the move."""


@dataclass(frozen=True)
class ModeSummary:
    label: str
    windows: int
    level: float
    """The mean of its centroid, against that of the first mode."""
    smallest_change: float
    idle: bool


@dataclass(frozen=True)
class Summary:
    """Levels and changes are in `unit`."""

    windows: int
    modes: tuple[ModeSummary, ...]
    unit: str
    held_out: int
    float_accuracy: float | None
    int8_accuracy: float | None
    """On the held-out windows; None for one class."""
    silhouette: float | None
    """Of the modes in the latent; None for one mode."""
    guided: bool
    """The classes guided the encoder, because the autoencoder's own latent did not tell them apart."""
    flash_bytes: int
    ram_bytes: int
    quiet_windows: float
    """Between false alarms, as asked for."""
    alarms: int
    """When the training data is replayed."""
    vouched_windows: float
    """Between false alarms, as far as this much data can show with 95% confidence."""
    notes: tuple[str, ...]
    warnings: tuple[str, ...]
    target: str | None = None
    rmse: float | None = None
    guessing_rmse: float | None = None
    """In a regression, on the held-out windows: the int8 networks' error, and that of the others' mean."""


def silhouette(points: np.ndarray, groups: np.ndarray) -> float | None:
    from sklearn.metrics import silhouette_score

    some = thin(len(points), _SILHOUETTE_ROWS)
    return float(silhouette_score(points[some], groups[some])) if len(np.unique(groups[some])) > 1 else None


def span_words(windows: float, sensor: Sensor) -> str:
    """So many windows, as a time if the rate is known.

    >>> span_words(7200, Sensor("signal", ("x",), 100, rate_hz=100))
    '2 hours'
    """
    if not sensor.rate_hz:
        return f"{float(f'{windows:.2g}'):,.0f} {'windows' if sensor.kind == 'signal' else 'rows'}"
    seconds = windows * sensor.window / sensor.rate_hz
    units = (("years", 31_557_600), ("days", 86_400), ("hours", 3600), ("minutes", 60), ("seconds", 1))
    name, length = next((unit for unit in units if seconds >= 1.5 * unit[1]), units[-1])
    return f"{float(f'{seconds / length:.2g}'):,g} {name}"


def _warnings(training: Training, modes: tuple[ModeSummary, ...], alarms: int) -> tuple[str, ...]:
    model, warnings = training.model, []
    short = sorted({mode.label for mode in modes if mode.windows < _SHORT})
    if short:
        warnings.append(
            f"The recording of {', '.join(short)} is too short to show how the machine varies, so expect false alarms. "
            f"Record at least {span_words(_SHORT, model.sensor)} of each way that it runs."
        )
    moving = {
        model.classes[mode.class_index]
        for mode in model.concepts[0].modes
        if mode.limits.wander > _LOOSE * np.median(mode.trace(mode.exemplars).energy) + 1
    }
    if moving:
        warnings.append(
            f"{', '.join(sorted(moving))} was still changing while it was recorded, so its limits are wide. "
            "Record for longer, once the machine has warmed up."
        )
    if alarms:
        warnings.append(
            f"The training data itself raises drift {alarms} times. Check that it holds only what is normal."
        )
    return tuple(warnings)


def summarise(training: Training) -> Summary:
    from scipy.special import gammaincinv

    model, examples, networks = training.model, training.examples, training.networks
    concept = model.concepts[0]
    rows, truth = examples.rows[training.held_out], examples.classes[training.held_out]
    several = len(model.classes) > 1
    modes = tuple(
        ModeSummary(
            model.classes[mode.class_index],
            int(np.sum(training.modes == number)),
            round(model.size_of(float(mode.centroid.mean() - concept.modes[0].centroid.mean())), 1),
            round(model.size_of(smallest), 1),
            mode.idle,
        )
        for number, (mode, smallest) in enumerate(zip(concept.modes, training.smallest_changes, strict=True))
    )
    checked = replace(model, settings=replace(model.settings, distinct=False))
    drifted = CoreMonitor(checked.blob()).observe(examples.rows)["drifted"]
    alarms = int(np.sum(np.diff(drifted, prepend=False) & drifted))
    placed = training.modes >= 0
    targets, last = examples.targets, training.held_out
    return Summary(
        windows=len(examples.rows),
        modes=modes,
        unit=model.unit,
        held_out=len(rows),
        float_accuracy=float(np.mean(networks.classify_in_float(rows) == truth)) if several else None,
        int8_accuracy=float(np.mean(concept.classify(rows) == truth)) if several else None,
        silhouette=silhouette(concept.encoder.run(examples.rows[placed]), training.modes[placed]),
        guided=networks.guided,
        flash_bytes=len(model.blob()),
        ram_bytes=model.ram,
        quiet_windows=model.settings.quiet_windows,
        alarms=alarms,
        vouched_windows=float(np.sum(~drifted) / gammaincinv(alarms + 1, 0.95)),
        notes=examples.notes,
        warnings=_warnings(training, modes, alarms),
        target=model.target,
        rmse=concept.readout.rmse if concept.readout else None,
        guessing_rmse=None if targets is None else rmse(targets[~last].mean(keepdims=True), targets[last]),
    )

"""A model at work in Python, on the device's own C."""

from typing import NamedTuple

import numpy as np

from driftlet.core.monitor import KINDS, CoreMonitor
from driftlet.errors import DriftletError
from driftlet.model.model import Model


class Result(NamedTuple):
    """What one window gave."""

    label: str
    drifted: bool
    """An episode is open, so the label is not to be trusted."""
    event: str | None
    """drift, escalate, recall, dismiss, anomaly, sensor-fault or sensor-ok, at the window where it happens."""
    severity: float
    """In the model's `unit`; 0 outside an episode."""
    concept: int
    usable: bool
    """False while the sensor looks faulty; the label is then the last good one."""
    value: float | None = None
    """A regression's prediction; NaN if the window was not usable."""


def values_of(model: Model, results: np.ndarray) -> np.ndarray:
    """What `driftlet_value` gives for the core's results, or NaN."""
    values = np.full(len(results), np.nan)
    for concept_id, scale in model.scales.items():
        some = results["usable"] & (results["concept_id"] == concept_id)
        values[some] = scale.values(results["output"][some])
    return values


class Monitor:
    """Classifies, detects and recalls, as a device does with no host. It never retrains.

    A signal's window is int16 counts, (readings, channels); a table's is a row of numbers.
    """

    def __init__(self, model: Model) -> None:
        self.model, sensor = model, model.sensor
        self._core = CoreMonitor(model.blob(), model.resident[-1])
        self._table, channels = sensor.kind == "table", len(sensor.channels)
        self._shapes: list[tuple[int, ...]] = [(channels,) if self._table else (sensor.window, channels)]
        self._shapes += [(sensor.window,)] * (channels == 1 and not self._table)
        self._unit, outputs = model.size_of(1), np.arange(-128, 128, dtype=np.int8)
        self._values = {concept_id: scale.values(outputs).tolist() for concept_id, scale in model.scales.items()}

    def _checked(self, windows: np.ndarray, leading: int) -> np.ndarray:
        windows = np.asarray(windows, np.float32 if self._table else None)
        if windows.shape[leading:] not in self._shapes or not (self._table or windows.dtype == np.int16):
            raise DriftletError(
                f"The model takes {'rows' if self._table else 'int16 windows'} of shape {self._shapes[0]}, not "
                f"{windows.dtype} {windows.shape[leading:]}; `driftlet.from_arrays(x, like=model.sensor)` converts."
            )
        return windows

    def update(self, window: np.ndarray) -> Result:
        """Takes one window."""
        result = self._core.step(self._checked(window, 0).tobytes())
        kind, value = result.event.kind, None
        if self._values:
            value = self._values[result.concept_id][result.output + 128] if result.usable else np.nan
        return Result(
            self.model.classes[result.class_index],
            result.drifted,
            KINDS[kind] if kind else None,
            result.severity * self._unit,
            result.concept_id,
            result.usable,
            value,
        )

    def run(self, windows: np.ndarray) -> np.recarray:
        """Takes many windows. Gives a record array with the fields of `Result`; `value` is NaN for a classifier."""
        raw = self._core.run(self._checked(windows, 1))
        columns = (
            np.array(self.model.classes, object)[raw["class_index"]],
            raw["drifted"],
            np.array([None, *KINDS[1:]], object)[raw["kind"]],
            raw["severity"] * self._unit,
            raw["concept_id"],
            raw["usable"],
            values_of(self.model, raw),
        )
        return np.rec.fromarrays(columns, formats=[column.dtype for column in columns], names=Result._fields)

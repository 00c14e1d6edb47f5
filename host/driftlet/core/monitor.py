"""The core's monitor: one blob at work, with no link around it."""

from typing import Any

import numpy as np

from driftlet.core._native import ffi, lib
from driftlet.errors import DriftletError

KINDS = ("none", "drift", "escalate", "recall", "deploy", "dismiss", "anomaly", "sensor-fault", "sensor-ok")
"""By `driftlet_kind_t`."""

RESULT = np.dtype(
    [
        ("kind", "u1"),
        ("cause", "u1"),
        ("event_concept_id", "u2"),
        ("event_severity", "u2"),
        ("feature", "u2"),
        ("change", "i2"),
        ("concept_id", "u2"),
        ("evidence", "u2"),
        ("severity", "u2"),
        ("output", "i2"),
        ("class_index", "u1"),
        ("votes", "u1"),
        ("drifted", "?"),
        ("usable", "?"),
    ]
)
"""A `driftlet_result_t`."""


def ram_needed(blob: bytes) -> int:
    """Bytes of RAM that the monitor needs for `blob`, on any CPU."""
    if lib.host_blob_check(blob, len(blob)):
        raise DriftletError("The model's blob is damaged, or from another release; train or export it again.")
    return lib.host_monitor_ram(blob)


def known_answers(blob: bytes, concepts: int) -> bytes:
    """What the answers section of `blob` should hold."""
    size, answers = ram_needed(blob), ffi.new("uint32_t[]", concepts + 1)
    lib.host_monitor_start(ffi.new("uint64_t[]", size // 8), size, blob, 0, answers)
    return bytes(ffi.buffer(answers))


class CoreMonitor:
    """The caller vouches for the shapes and types of the arrays."""

    def __init__(self, blob: bytes, concept_id: int = 0) -> None:
        size = ram_needed(blob)
        self._blob, self._ram = blob, ffi.new("uint64_t[]", size // 8)
        if lib.host_monitor_start(self._ram, size, blob, concept_id, ffi.NULL):
            raise DriftletError("The core does not give the model's known answers; install driftlet again.")

    def resume(self) -> None:
        """Opens an episode, with no drift."""
        lib.host_monitor_resume(self._ram)

    def step(self, window: bytes) -> Any:
        """The core's own `driftlet_result_t`, good until the next call."""
        return lib.host_monitor_step(self._ram, window, len(window))

    def run(self, windows: np.ndarray) -> np.ndarray:
        """A `RESULT` for each window."""
        results, windows = np.empty(len(windows), RESULT), np.ascontiguousarray(windows)
        size = windows[:1].nbytes
        lib.host_monitor_run(self._ram, ffi.from_buffer(windows), size, len(windows), ffi.from_buffer(results))
        return results

    def observe(self, features: np.ndarray) -> np.ndarray:
        """A `RESULT` for each row of int16 features."""
        results, rows = np.empty(len(features), RESULT), ffi.from_buffer("int16_t[]", np.ascontiguousarray(features))
        lib.host_monitor_observe(self._ram, rows, features.shape[1], len(features), ffi.from_buffer(results))
        return results

"""The core's networks and features, over batches. The caller vouches for the arrays' shapes."""

import numpy as np

from driftlet.core._native import ffi, lib
from driftlet.errors import DriftletError


def run_network(packed: bytes, inputs: np.ndarray, width: int) -> np.ndarray:
    """Gives `width` int8 outputs for each row of int8 `inputs`."""
    outputs = np.empty((len(inputs), width), np.int8)
    source = ffi.from_buffer("int8_t[]", np.ascontiguousarray(inputs))
    if not lib.kernels_run_network(packed, len(packed), source, len(inputs), ffi.from_buffer("int8_t[]", outputs)):
        raise DriftletError("The core cannot run this network; train the model again.")
    return outputs


def run_features(packed: bytes, windows: np.ndarray, count: int) -> tuple[np.ndarray, np.ndarray]:
    """Gives `count` int16 features and one fault for each window."""
    features, faults = np.empty((len(windows), count), np.int16), np.empty(len(windows), np.uint8)
    source = ffi.from_buffer(np.ascontiguousarray(windows))
    results = ffi.from_buffer("int16_t[]", features), ffi.from_buffer("uint8_t[]", faults)
    if not lib.kernels_run_features(packed, len(packed), source, len(windows), *results):
        raise DriftletError("The core cannot use these feature settings; train the model again.")
    return features, faults

"""The detector's own arithmetic, laid open so that limits can be calibrated on it."""

from dataclasses import dataclass

import numpy as np

from driftlet.core._native import ffi, lib


def padded(rows: np.ndarray) -> np.ndarray:
    """As int16, with zeros after the last feature up to a multiple of 8."""
    out = np.zeros((*rows.shape[:-1], rows.shape[-1] + -rows.shape[-1] % 8), "<i2")
    out[..., : rows.shape[-1]] = rows
    return out


def _halfwords(array: np.ndarray) -> object:
    return ffi.from_buffer("int16_t[]", array)


def scale(rows: np.ndarray, centre: np.ndarray, gain: np.ndarray) -> np.ndarray:
    """int8 `(rows - centre) * gain / 2**14`."""
    source = padded(rows)
    out = np.empty_like(source)
    vectors = _halfwords(padded(centre)), _halfwords(padded(gain))
    lib.host_scale(_halfwords(source), len(rows), *vectors, source.shape[1], _halfwords(out))
    return out[:, : rows.shape[1]].astype(np.int8)


@dataclass(frozen=True)
class Trace:
    """What one mode made of each of a run of windows."""

    slack: np.ndarray
    """What was left of the mode's, in nats."""
    energy: np.ndarray
    """The whitened residual's squared length, unclipped."""
    shift: np.ndarray
    """The shift check's evidence, in nats."""
    wear_rms: np.ndarray
    wear_peak: np.ndarray
    """How far the moving centroid had gone, in feature units."""
    residuals: np.ndarray
    """Whitened and clipped, in sigmas."""


def trace(mode: bytes, rows: np.ndarray, follow: bool) -> Trace:
    """Holds `rows` against a mode's packed sections. The moving centroid stays on the stored one unless `follow`."""
    source = padded(rows)
    residuals, measures = np.empty_like(source), np.empty((len(rows), 5), np.int32)
    ram = ffi.new("uint32_t[]", 64 + 4 * source.shape[1])
    out = ffi.from_buffer("int32_t[]", measures), _halfwords(residuals)
    lib.host_trace(mode, _halfwords(source), len(rows), rows.shape[1], follow, ram, *out)
    slack, energy, shift, mean_square, peak = measures.T
    sigmas = residuals[:, : rows.shape[1]] / np.float32(128)
    return Trace(slack / 256, energy / 64, shift / 256, np.sqrt(mean_square), np.abs(peak), sigmas)

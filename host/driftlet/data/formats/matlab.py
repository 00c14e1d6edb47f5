"""MATLAB files: a matrix, or vectors of one length, with the rate and the labels beside them."""

import math
import re
import zlib
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from scipy.io import loadmat, whosmat
from scipy.io.matlab import MatReadError

from driftlet.data.formats.arrays import array_source, in_memory
from driftlet.data.formats.tabular import table_source
from driftlet.data.limits import check_table
from driftlet.data.options import Options
from driftlet.data.plurals import listing
from driftlet.data.source import Source
from driftlet.data.table.raw import Raw, distinct
from driftlet.data.units import name_key
from driftlet.errors import DriftletError

LARGEST_MAT = 1 << 29
"""Bytes. These files can only be loaded whole."""
_RATE_NAMES = ("fs", "sr", "samplerate", "samplingrate", "samplingfrequency", "samplefrequency", "ratehz", "rate")
_MOST_CHANNELS = 32
_ROWS = 1 << 16


def _variables(struct: dict[str, Any]) -> Iterator[tuple[str, np.ndarray]]:
    for name, value in struct.items():
        if isinstance(value, dict):
            yield from _variables(value)
        elif not name.startswith("__"):
            # The Case Western bearing files put their own number before each name: X097_DE_time.
            yield re.sub(r"^X\d+_", "", name), np.asarray(value, object if isinstance(value, list) else None)


def _unpacked_size(path: Path) -> int:
    """Of the arrays at the top level. A struct does not say what it holds."""
    numeric = (variable for variable in whosmat(path) if re.fullmatch(r"double|single|u?int\d+", variable[2]))
    return sum(math.prod(shape) * np.dtype(kind).itemsize for _, shape, kind in numeric)


def open_matlab(path: Path, options: Options) -> Source:
    try:
        if path.stat().st_size > LARGEST_MAT or _unpacked_size(path) > LARGEST_MAT:
            raise DriftletError(f"{path} holds over {LARGEST_MAT >> 20} MB: split it, or save it as WAV or .npy")
        found = list(_variables(loadmat(path, simplify_cells=True)))
    except NotImplementedError as error:
        raise DriftletError(f"{path} is in MATLAB's 7.3 format: save it with save(name, '-v7')") from error
    except (MatReadError, ValueError, TypeError, IndexError, OSError, zlib.error) as error:
        raise DriftletError(f"{path} is cut short, damaged or not a MATLAB file: save it again") from error
    variables = dict(zip(distinct([name for name, _ in found]), (value for _, value in found), strict=True))
    numeric = {name: value for name, value in variables.items() if value.dtype.kind in "biuf"}
    scalars = {name_key(name): float(value) for name, value in numeric.items() if not value.ndim}
    rate_hz = next((scalars[key] for key in _RATE_NAMES if 0 < scalars.get(key, 0) < np.inf), None)
    largest = max(numeric.values(), key=np.size, default=np.empty(0))
    if largest.size < 2:
        raise DriftletError(f"{path} holds no array of numbers, only {listing(list(variables)) or 'nothing'}")
    rivals = [name for name, value in numeric.items() if value.ndim > 1 and value.shape == largest.shape]
    if len(rivals) > 1:
        raise DriftletError(f"{path} holds several matrices ({listing(rivals)}): save each in a file of its own")
    if largest.ndim == 2 and len(largest) <= _MOST_CHANNELS and largest.shape[1] > 8 * _MOST_CHANNELS:
        is_labelled = any(
            value.shape == (len(largest),) for name, value in variables.items() if name in ("y", "labels")
        )
        largest = largest if is_labelled else largest.T
    vectors = {name: value for name, value in variables.items() if value.shape == (len(largest),)}
    if largest.ndim > 1:
        vectors = {"label" if name.lower() == "y" else name: value for name, value in vectors.items()}
    if largest.ndim > 2:
        labels = vectors.get("label", vectors.get("labels"))
        source = array_source(str(path), "MATLAB", in_memory(largest), None if labels is None else in_memory(labels))
        return replace(source, rate_hz=rate_hz)
    check_table(path, largest[0].size)
    matrix = {f"ch{index + 1}": column for index, column in enumerate(largest.T)} if largest.ndim == 2 else {}
    table = pd.DataFrame({**matrix, **vectors}, range(1, len(largest) + 1), copy=False)
    frames = (table.iloc[at : at + _ROWS] for at in range(0, len(table), _ROWS))
    source = table_source(
        str(path), Raw("MATLAB", frames, is_named=len(vectors) > (largest.ndim == 1), rate_hz=rate_hz), options
    )
    return (
        replace(source, form="stream") if largest.ndim == 1 and len(vectors) <= 3 and not source.is_labelled else source
    )

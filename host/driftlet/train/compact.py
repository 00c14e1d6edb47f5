"""Making a compact summary of labelled rows, within a budget of bytes."""

from dataclasses import replace

import numpy as np

from driftlet.errors import DriftletError
from driftlet.model.columns import SIGMA
from driftlet.model.compact import METHODS, Labelled, Summary
from driftlet.model.compact.methods import BY_CLASS
from driftlet.model.compact.summary import MATRIX_OVERHEAD, matrix_count
from driftlet.model.model import check_class_names


def compress(data: Labelled, method: str = "ecg", size: int | None = None, bits: int = 16, seed: int = 0) -> Summary:
    """A summary of at most `size` bytes, or the method's smallest. It holds just what its bytes do.

    By default `size` is a twentieth of the rows' own.

    >>> rows = np.random.default_rng(0).normal(0, 256, (1000, 4)).astype(np.int16)
    >>> sent = compress(Labelled(rows, np.full(1000, "ok")), "ecg", size=200).to_bytes()
    >>> len(sent), Summary.from_bytes(sent).restore().rows.shape
    (198, (1000, 4))
    """
    if method not in METHODS or bits not in (8, 16):
        raise DriftletError(f"A summary is one of {', '.join(METHODS)}, at 8 or 16 bits; not {method} at {bits}.")
    if not len(data):
        raise DriftletError("There are no labelled rows to sum up; label some first.")
    names, classes, counts = np.unique(data.labels.astype(str), return_inverse=True, return_counts=True)
    check_class_names(tuple(names))
    rows, target = data.rows.astype(float), None
    if data.targets is not None:
        unit = max(data.targets.std() / SIGMA, np.ptp(data.targets) / 2**15, abs(data.targets.mean()) * 2**-30) or 1
        target = float(np.float32(data.targets.mean())), float(np.float32(unit))
        rows = np.column_stack([rows, (data.targets - target[0]) / target[1]])
    empty = Summary(
        method, bits, data.rows.shape[1], dict(zip(names.tolist(), counts.tolist(), strict=True)), (), target
    )
    size = rows.size * bits // 8 // 20 if size is None else size
    values = (size - len(empty.to_bytes()) - MATRIX_OVERHEAD * matrix_count(method, len(names))) * 8 // bits
    if method == "cvae":
        from driftlet.train.cvae import fit_decoder

        matrices = fit_decoder(rows, classes, values, seed)
    else:
        fit, random, each = BY_CLASS[method].fit, np.random.default_rng(seed), values // len(names)
        matrices = [matrix for index in range(len(names)) for matrix in fit(rows[classes == index], each, random)]
    return Summary.from_bytes(replace(empty, matrices=tuple(matrices)).to_bytes())

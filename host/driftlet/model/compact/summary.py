"""A summary, and its bytes."""

import io
import struct
import zlib
from dataclasses import dataclass
from typing import Self

import numpy as np

from driftlet.errors import DriftletError
from driftlet.model.compact.labelled import Labelled, to_features
from driftlet.model.compact.methods import BY_CLASS, decode
from driftlet.model.features import MAX_FEATURES
from driftlet.model.model import MAX_CLASSES

MAGIC, VERSION = b"DS", 1
METHODS = ("raw", "random", "cg", "ecg", "md", "pca", "dct", "cvae")
"""In the order of their numbers in the byte form."""
MOST_ROWS = 4096
"""Of a class, that a summary is turned back into."""

_HEADER, _CLASS, _TARGET, _MATRIX = map(struct.Struct, ("<2s5BH", "<IB", "<2f", "<IH2e"))
MATRIX_OVERHEAD = _MATRIX.size
_LARGEST = 65_000
"""That a half float holds, with room to round up."""


def matrix_count(method: str, classes: int) -> int:
    return 3 if method == "cvae" else BY_CLASS[method].matrices * classes


def _pack_matrix(matrix: np.ndarray, bits: int) -> bytes:
    matrix = matrix.clip(-_LARGEST, _LARGEST)
    ends = np.array([matrix.min(), matrix.max()] if matrix.size else [0, 0], np.float16)
    low, high = np.nextafter(ends, np.array([-np.inf, np.inf], np.float16)).tolist()
    steps = np.rint((matrix - low) / (high - low) * (2**bits - 1))
    return _MATRIX.pack(*matrix.shape, low, high) + steps.astype(f"<u{bits // 8}").tobytes()


def _read_matrix(source: io.BytesIO, bits: int, widest: int) -> np.ndarray:
    rows, columns, low, high = _MATRIX.unpack(source.read(_MATRIX.size))
    if not (rows and np.isfinite([low, high]).all() and columns <= widest and (columns or rows == 1)):
        raise ValueError
    steps = np.frombuffer(source.read(rows * columns * bits // 8), f"<u{bits // 8}").reshape(rows, columns)
    return low + steps * ((high - low) / (2**bits - 1))


@dataclass(frozen=True, eq=False)
class Summary:
    """Stands for labelled rows. `driftlet.train.compact.compress` makes one."""

    method: str
    bits: int
    """Of every value in the matrices: 8 or 16."""
    features: int
    counts: dict[str, int]
    """The rows that each class had."""
    matrices: tuple[np.ndarray, ...]
    target: tuple[float, float] | None = None
    """In a regression, the target is one more column: its centre, and the size of one unit."""

    def restore(self, seed: int = 0, most: int = MOST_ROWS) -> Labelled:
        """Rows to learn from: as many as there were, but fewer of every class if one had more than `most`."""
        random, parts = np.random.default_rng(seed), []
        share = min(1, most / max(self.counts.values()))
        for index, (name, had) in enumerate(self.counts.items()):
            count = max(1, round(share * had))
            if self.method == "cvae":
                rows = decode(self.matrices, index, len(self.counts), count, random)
            else:
                each, _, draw = BY_CLASS[self.method]
                rows = draw(self.matrices[each * index :][:each], count, random)
            rows = rows.reshape(count, self.features + bool(self.target))
            targets = self.target[0] + self.target[1] * rows[:, -1] if self.target else None
            parts.append(Labelled(to_features(rows[:, : self.features]), np.full(count, name), targets))
        return Labelled.join(parts)

    def to_bytes(self) -> bytes:
        shape = (METHODS.index(self.method), self.bits, bool(self.target), len(self.counts), self.features)
        parts = [_HEADER.pack(MAGIC, VERSION, *shape), _TARGET.pack(*self.target) if self.target else b""]
        parts += [_CLASS.pack(count, len(name.encode())) + name.encode() for name, count in self.counts.items()]
        body = b"".join([*parts, *(_pack_matrix(matrix, self.bits) for matrix in self.matrices)])
        return body + struct.pack("<I", zlib.crc32(body))

    @classmethod
    def from_bytes(cls, data: bytes) -> Self:
        if data[:2] != MAGIC or data[-4:] != struct.pack("<I", zlib.crc32(data[:-4])):
            raise DriftletError("The summary is damaged, or is not driftlet's; have it sent again.")
        if data[2] > VERSION:
            raise DriftletError("The summary is from a later release; upgrade driftlet.")
        try:
            summary = cls._read(io.BytesIO(data[:-4]))
            summary.restore(most=1)  # its matrices must fit together
        except (ValueError, IndexError, struct.error) as error:
            raise DriftletError("The summary is malformed; have it made again.") from error
        return summary

    @classmethod
    def _read(cls, source: io.BytesIO) -> Self:
        _, _, number, bits, has_target, classes, features = _HEADER.unpack(source.read(_HEADER.size))
        if bits not in (8, 16) or not 0 < features <= MAX_FEATURES or not 0 < classes <= MAX_CLASSES:
            raise ValueError
        target, counts = _TARGET.unpack(source.read(_TARGET.size)) if has_target else None, {}
        for _ in range(classes):
            count, length = _CLASS.unpack(source.read(_CLASS.size))
            counts[source.read(length).decode()] = count
        method = METHODS[number]
        matrices = tuple(_read_matrix(source, bits, MAX_FEATURES + 1) for _ in range(matrix_count(method, classes)))
        if source.read(1) or len(counts) < classes or 0 in counts.values() or not np.isfinite(target or 0).all():
            raise ValueError
        return cls(method, bits, features, counts, matrices, target)

"""NumPy arrays: in memory, in .npy and in .npz. Files are read piece by piece, and never unpickled."""

import io
import math
import shutil
import tempfile
import tokenize
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import IO

import numpy as np

from driftlet.data.limits import check_label, check_table, check_unpacked
from driftlet.data.plurals import listing
from driftlet.data.source import CHUNK_VALUES, Chunk, Source, as_labels, fits_int16, numbered_channels
from driftlet.errors import DriftletError

MOST_ROWS = 1 << 16
"""In a chunk, since each row may carry a label."""
LARGEST_WINDOW = 1 << 22
"""Values, of all channels."""


@dataclass(frozen=True)
class Array:
    """An array that gives a number of rows at a time."""

    shape: tuple[int, ...]
    dtype: np.dtype
    pieces: Callable[[int], Iterator[np.ndarray]]


def in_memory(array: np.ndarray) -> Array:
    return Array(array.shape, array.dtype, lambda rows: (array[at : at + rows] for at in range(0, len(array), rows)))


@contextmanager
def _explained(path: Path) -> Iterator[None]:
    try:
        yield
    except (ValueError, EOFError, zipfile.BadZipFile, zlib.error, tokenize.TokenError, NotImplementedError) as error:
        raise DriftletError(f"{path} is cut short, damaged or not a NumPy file: save it again") from error


@contextmanager
def _opened(path: Path, member: zipfile.ZipInfo | None) -> Iterator[IO[bytes]]:
    with _explained(path):
        if member is None:
            with path.open("rb") as file:
                yield file
        else:
            with zipfile.ZipFile(path) as archive, archive.open(member) as stream:
                yield stream


def _header(file: IO[bytes]) -> tuple[tuple[int, ...], bool, np.dtype]:
    head = io.BytesIO(file.read(1 << 14))  # or NumPy reads as much as the header claims to need
    is_first_version = np.lib.format.read_magic(head) == (1, 0)
    header = (np.lib.format.read_array_header_1_0 if is_first_version else np.lib.format.read_array_header_2_0)(head)
    file.seek(head.tell())
    return header


def _on_disk(path: Path, member: zipfile.ZipInfo | None = None) -> Array:
    with _opened(path, member) as file:
        shape, is_column_major, dtype = _header(file)
        size = (member.file_size if member else path.stat().st_size) - file.tell()
    if dtype.hasobject:
        raise DriftletError(
            f"{path} holds pickled objects, which are unsafe to load: save x.astype(float) and y.astype(str)"
        )

    if size < math.prod(shape) * dtype.itemsize:
        raise DriftletError(f"{path} is cut short: save or copy it again")

    def pieces(rows: int) -> Iterator[np.ndarray]:
        with _opened(path, member) as file:
            _header(file)
            if is_column_major:
                with tempfile.TemporaryFile() as copy:
                    shutil.copyfileobj(file, copy)
                    copy.flush()
                    for start in range(0, shape[0], rows):  # mapped anew each time, so that its pages are let go
                        yield np.memmap(copy, dtype, "r", shape=shape, order="F")[start : start + rows].copy()
                return
            for start in range(0, shape[0], rows):
                size = (min(rows, shape[0] - start), *shape[1:])
                yield np.frombuffer(bytearray(file.read(math.prod(size) * dtype.itemsize)), dtype).reshape(size)

    return Array(shape, dtype, pieces)


def open_numpy(path: Path) -> Source:
    if path.suffix.lower() == ".npy":
        return array_source(str(path), "NumPy array", _on_disk(path), None)
    with _explained(path), zipfile.ZipFile(path) as archive:
        members = {info.filename.lower().removesuffix(".npy"): info for info in archive.infolist()}
    labels = next((members.pop(key) for key in ("y", "labels", "label") if key in members), None)
    if "x" not in members and len(members) != 1:
        raise DriftletError(f"{path} has no array named x, only {listing(list(members))}: use np.savez(file, x=x, y=y)")
    x = _on_disk(path, members.get("x") or next(iter(members.values())))
    check_unpacked(path, math.prod(x.shape) * x.dtype.itemsize)
    return array_source(str(path), "NumPy archive", x, _on_disk(path, labels) if labels else None)


def array_source(name: str, format: str, x: Array, y: Array | None) -> Source:
    """`x` is (windows, readings, channels), (rows, columns) or (readings,); `y` has a label for each of the first."""
    if x.dtype.kind not in "biuf":
        raise DriftletError(f"{name}: x holds {x.dtype}, and must hold real numbers")
    if not 1 <= len(x.shape) <= 3 or min(x.shape) < 1:
        raise DriftletError(
            f"{name}: x has shape {x.shape}, and must be (windows, readings, channels) or (rows, features), none empty"
        )
    if y and y.shape not in (x.shape[:1], (x.shape[0], 1)):
        raise DriftletError(
            f"{name}: y has shape {y.shape}, and must hold one label for each of x's {x.shape[0]:,} rows"
        )
    check_table(name, x.shape[-1] if len(x.shape) > 1 else 1)
    if math.prod(x.shape[1:]) > LARGEST_WINDOW:
        raise DriftletError(f"{name}: x has windows of over {LARGEST_WINDOW:,} values: save it as (readings, channels)")
    if y and y.dtype.kind in "SU":
        check_label(name, y.dtype.itemsize // np.dtype((y.dtype.type, 1)).itemsize)
    rows = min(MOST_ROWS, max(1, CHUNK_VALUES // math.prod(x.shape[1:])))

    def chunks() -> Iterator[Chunk]:
        labels = y.pieces(rows) if y else None
        for values in x.pieces(rows):
            yield Chunk(
                values[:, None] if values.ndim == 1 else values, as_labels(next(labels).ravel()) if labels else None
            )

    is_counts = x.dtype.kind == "i" and x.dtype.itemsize == 2
    return Source(
        name=name,
        format=format,
        form="windows" if len(x.shape) == 3 else "rows" if len(x.shape) == 2 else "stream",
        channels=numbered_channels(x.shape[-1] if len(x.shape) > 1 else 1),
        rows=x.shape[0],
        chunks=chunks,
        numbers="counts" if is_counts else "whole" if all(map(fits_int16, x.pieces(rows))) else "real",
        window=x.shape[1] if len(x.shape) == 3 else None,
        is_labelled=y is not None,
    )

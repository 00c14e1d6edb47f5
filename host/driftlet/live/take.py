"""One recording's file. It is whole and readable at every moment."""

import csv
import io
import itertools
import os
import re
from datetime import datetime
from pathlib import Path

import numpy as np

from driftlet.data.table.stamp import COUNTER, VERSION
from driftlet.errors import DriftletError
from driftlet.live.source import Block, Shape
from driftlet.model.model import check_class_names

_STAMP_WIDTH = 128
"""The first line is padded, so that it can be written again as the rate gets better known."""
_FOLDER_NAME = re.compile(r"(?!(con|prn|aux|nul|com\d|lpt\d)$)[^\W_]([\w .,+=()%°-]*[\w)%°])?", re.IGNORECASE)


def class_folder(folder: Path, label: str) -> Path:
    """Where a class's recordings go. A label that differs from an earlier one only in letter case joins it."""
    check_class_names((label,))
    if not _FOLDER_NAME.fullmatch(label):
        raise DriftletError(f"The label {label!r} cannot name a folder; use letters, digits, spaces and dashes.")
    folder.mkdir(parents=True, exist_ok=True)
    if not os.access(folder, os.W_OK):
        raise DriftletError(f"{folder} cannot be written to; name another folder with -o.")
    same = (path for path in sorted(folder.iterdir()) if path.is_dir() and path.name.casefold() == label.casefold())
    return next(same, folder / label)


def _heading(name: str, unit: str | None) -> str:
    """A spreadsheet would run a cell that starts with one of these."""
    return (name.lstrip("=+-@") or "value") + (f" ({unit})" if unit else "")


class Take:
    """A new file in `folder`, named after the time."""

    def __init__(self, folder: Path, shape: Shape) -> None:
        self.readings = self.gaps = self.longest = self._stretch = 0
        """`longest` is the most readings between two gaps."""
        self._shape = shape
        folder.mkdir(exist_ok=True)
        stem = f"{datetime.now():%Y-%m-%d_%H%M%S}"
        for number in itertools.count(1):
            self.path = folder / (f"{stem}.csv" if number == 1 else f"{stem}_{number}.csv")
            try:
                self._file = self.path.open("xb", buffering=0)
                break
            except FileExistsError:
                continue
        header = io.StringIO()
        csv.writer(header, lineterminator="\n").writerow(
            [COUNTER, *map(_heading, shape.channels, shape.units, strict=True)]
        )
        self._append(self._stamp(None) + header.getvalue().encode())

    def _stamp(self, rate_hz: float | None) -> bytes:
        shape = self._shape
        settings = {
            "input": shape.kind,
            "rate_hz": rate_hz and f"{rate_hz:.6g}",
            "counts_per_unit": shape.counts_per_unit and str(np.float32(shape.counts_per_unit)),
            "device": shape.device_id,
        }
        parts = [f"# driftlet recording {VERSION}", *(f"{key}={value}" for key, value in settings.items() if value)]
        return "; ".join(parts).ljust(_STAMP_WIDTH).encode() + b"\n"

    def _append(self, data: bytes) -> None:
        end = self._file.seek(0, os.SEEK_END)
        try:
            while data:
                data = data[self._file.write(data) :]
        except OSError as error:
            self._file.truncate(end)  # half a row would be read as a wrong number
            raise DriftletError(f"cannot write to {self.path}: {error.strerror}") from error

    def add(self, block: Block) -> None:
        """A gap is a skip in the readings' numbers."""
        gap = block.gap and self.readings > 0
        rows = enumerate(block.values.tolist(), self.readings + self.gaps + gap)
        pattern = "%d" + (",%.9g" if self._shape.kind else ",%.15g") * len(self._shape.channels) + "\n"
        self._append("".join(pattern % (number, *row) for number, row in rows).encode())
        self.readings, self.gaps = self.readings + len(block.values), self.gaps + gap
        self._stretch = len(block.values) + (0 if gap else self._stretch)
        self.longest = max(self.longest, self._stretch)

    def sync(self, rate_hz: float | None) -> None:
        """Notes the rate, and waits for the disk."""
        self._file.seek(0)
        self._file.write(self._stamp(rate_hz))
        os.fsync(self._file.fileno())

    def close(self, rate_hz: float | None) -> None:
        with self._file:
            self.sync(rate_hz)
        if not self.readings:
            self.path.unlink()

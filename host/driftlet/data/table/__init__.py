"""Any table as people save it: named columns of numbers, text and times."""

import os
from dataclasses import dataclass
from pathlib import Path
from typing import Unpack

import numpy as np

from driftlet.data.left_out import LeftOut
from driftlet.data.options import Options
from driftlet.data.table.files import open_raw
from driftlet.data.table.scan import Scan
from driftlet.data.table.times import Times

__all__ = ["Table", "Times", "read_table"]


@dataclass(frozen=True)
class Table:
    """A whole table in memory. Rows and columns are in the file's order; row counters and empty columns are gone."""

    format: str
    lines: np.ndarray
    """The line of the file on which each row starts, for messages."""
    numbers: dict[str, np.ndarray]
    """float64, NaN where missing."""
    strays: dict[str, np.ndarray]
    """For each of `numbers`, where a cell held something else, such as a word."""
    text: dict[str, np.ndarray]
    """str objects, empty where missing. The label column is here even if it holds numbers."""
    times: dict[str, Times]
    units: dict[str, str]
    time_column: str | None
    """The one of `times` that says when each row was taken. Rows that lack it are left out."""
    label_column: str | None
    counters: tuple[str, ...]
    """The names of the row counters."""
    left_out: LeftOut
    notes: tuple[str, ...]

    @property
    def time(self) -> Times | None:
        return self.times[self.time_column] if self.time_column else None


def read_table(path: str | os.PathLike[str], **options: Unpack[Options]) -> Table:
    """Read separated text, serial text, JSON, JSON Lines, Parquet or a spreadsheet."""
    with open_raw(Path(path), options) as raw:
        scan = Scan(str(path), raw, options, needs_dates=True)
    blocks = list(scan.blocks())
    numbers = [name for name in scan.names if name in scan.numbers and name not in scan.counters]
    return Table(
        format=raw.format,
        lines=np.concatenate([block.lines for block in blocks]),
        numbers={name: np.concatenate([scan.values(block, name) for block in blocks]) for name in numbers},
        strays={
            name: np.concatenate([block.strays.get(name, np.zeros(len(block.lines), bool)) for block in blocks])
            for name in numbers
        },
        text={name: np.concatenate([scan.cells(block, name) for block in blocks]) for name in scan.text},
        times={
            name: Times(np.concatenate([scan.seconds(block, name) for block in blocks]), column.is_date, column.is_utc)
            for name, column in scan.times.items()
            if any(name in block.times for block in blocks)
        },
        units={name: unit for name in numbers if (unit := scan.numbers[name].unit)},
        time_column=scan.time_column,
        label_column=scan.label_column,
        counters=tuple(scan.counters),
        left_out=raw.left_out,
        notes=tuple(scan.notes()),
    )

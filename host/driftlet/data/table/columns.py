"""Columns of numbers and of text, from whatever cells they hold."""

import unicodedata

import numpy as np
import pandas as pd

from driftlet.data.plurals import counted
from driftlet.data.source import LARGEST_VALUE
from driftlet.data.table.cells import ambiguity, decimal_mark, is_absent, is_ambiguous, is_time, number
from driftlet.data.units import conversion


def is_numeric(column: pd.Series) -> bool:
    return column.dtype.kind in "iuf"


def as_text(column: pd.Series) -> list[str]:
    """Each cell without its surrounding spaces; empty where there is none."""
    cells = [str(cell).strip() for cell in column.to_numpy(object, na_value="")]
    return cells if "".join(cells).isascii() else [unicodedata.normalize("NFC", cell) for cell in cells]


def kind_of(column: pd.Series) -> str | None:
    """Whether most cells are "numbers", "times" or "text"; None if all are empty."""
    if column.dtype.kind in "iufM":
        return None if pd.isna(column.to_numpy()).all() else "numbers" if is_numeric(column) else "times"
    present = column.dropna()
    cells = [cell for cell in as_text(present.iloc[:: max(1, len(present) // 200)]) if not is_absent(cell)]
    if not cells:
        return None
    if 2 * sum(map(is_time, cells)) > len(cells):
        return "times"
    return "numbers" if 2 * sum(not np.isnan(number(cell)[0]) for cell in cells) > len(cells) else "text"


def _sane(values: np.ndarray) -> np.ndarray:
    return np.where(np.abs(values) <= LARGEST_VALUE, values, np.nan)


class NumberColumn:
    """Reads one column block by block. A cell that is no number becomes NaN, and is counted."""

    def __init__(self, file: str, name: str, unit: str | None, decimal: str | None) -> None:
        self.name, self.unit = name, unit
        self._file, self._decimal = file, decimal
        self._strays, self._first_stray = 0, ""

    def read(self, column: pd.Series) -> tuple[np.ndarray, np.ndarray | None]:
        """The values, and which cells held something else, if any may have."""
        if is_numeric(column):
            return _sane(column.to_numpy(float, na_value=np.nan)), None
        places, distinct = pd.factorize(np.array(as_text(column), object))
        cells = distinct.tolist()
        decimal = decimal_mark(cells[:500]) or self._decimal or decimal_mark(cells)
        for at, cell in enumerate([] if decimal else cells):
            if is_ambiguous(cell, ","):
                raise ambiguity(self._file, column.index[int(np.argmax(places == at))], cell)
        self._decimal = decimal
        values = _sane(np.array([self._value(cell) for cell in cells], float))
        strays = np.isnan(values) & ~np.array([is_absent(cell) for cell in cells], bool)
        return values[places], strays[places]

    def _value(self, cell: str) -> float:
        value, unit = number(cell, self._decimal or ".")
        if not unit:
            return value
        self.unit = self.unit or unit
        gain, offset = conversion(unit, self.unit) or (np.nan, 0)
        return value * gain + offset

    def count_strays(self, cells: pd.Series) -> None:
        if len(cells):
            self._strays += len(cells)
            self._first_stray = self._first_stray or f"{str(cells.iloc[0])[:30]!r} on line {cells.index[0]}"

    def notes(self) -> list[str]:
        note = (
            f"{self.name} has no number in {counted(self._strays, 'cell')}, taken as missing; first {self._first_stray}"
        )
        return [note] if self._strays else []

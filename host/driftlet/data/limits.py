"""Sizes past which a file is refused, before it can take much time or memory."""

from pathlib import Path

from driftlet.errors import DriftletError

MOST_COLUMNS = 1 << 14
"""As in a spreadsheet. It is more than a model's features, since a row may hold a whole window."""
MOST_CELLS = 1 << 25
"""Of a table that must be held whole, empty ones included."""
LONGEST_LABEL = 1000
_ALWAYS_UNPACKED = 1 << 26
_MOST_PACKING = 200
"""Readings pack about 5 to 1, and those of a stuck sensor with their times about 20 to 1."""


def check_table(name: object, columns: int, rows: int = 1) -> None:
    if columns > MOST_COLUMNS:
        raise DriftletError(f"{name} has over {MOST_COLUMNS:,} columns: save one reading a row, not one a column")
    if columns * rows > MOST_CELLS:
        raise DriftletError(
            f"{name} spans over {MOST_CELLS:,} cells ({rows:,} rows of {columns:,}): "
            "delete any stray cells, or save it as CSV"
        )


def check_label(name: object, length: int) -> None:
    if length > LONGEST_LABEL:
        raise DriftletError(f"{name} has a label of {length:,} characters: keep to the name of a class")


def check_unpacked(path: Path, size: int, packed: int | None = None) -> None:
    """`size` is what a compressed file gives, from its first `packed` bytes or from all."""
    if size > _ALWAYS_UNPACKED and size > _MOST_PACKING * (packed or path.stat().st_size):
        raise DriftletError(
            f"{path} unpacks to over {_MOST_PACKING} times its size, which no readings do: "
            "if it is right all the same, save it without compression"
        )

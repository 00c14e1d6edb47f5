"""What each kind of table file gives, before its columns are understood."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field

import pandas as pd

from driftlet.data.left_out import LeftOut
from driftlet.data.table.stamp import Stamp
from driftlet.data.units import split_unit

RESTART = "\0restart"
"""A frame's optional column of bools: readings were lost, or the logger started again, just before this row."""
PREFIX_TIME = "monitor time"
"""The column of the times that a terminal put before each line."""


@dataclass
class Raw:
    format: str
    frames: Iterator[pd.DataFrame]
    """Cells as numbers, dates or text, under their headings, indexed by line number."""
    left_out: LeftOut = field(default_factory=LeftOut)
    is_named: bool = True
    decimal: str | None = None
    rate_hz: float | None = None
    stamp: Stamp | None = None


def names_and_units(headings: Iterable[object]) -> list[tuple[str, str | None]]:
    """Distinct names. Headings that differ only in their brackets keep them."""
    plain = [" ".join(str(heading).split()) for heading in headings]
    split = [split_unit(heading) for heading in plain]
    names = [name for name, _ in split]
    whole = [
        heading if unit and names.count(name) > 1 else name for heading, (name, unit) in zip(plain, split, strict=True)
    ]
    return list(zip(distinct(whole), (unit for _, unit in split), strict=True))


def distinct(names: Sequence[str]) -> list[str]:
    seen: dict[str, None] = {}
    numbers: dict[str, int] = {}
    for name in names:
        candidate = name
        while candidate in seen:
            numbers[name] = numbers.get(name, 1) + 1
            candidate = f"{name} {numbers[name]}"
        seen[candidate] = None
    return list(seen)

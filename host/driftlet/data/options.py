"""What a user can say about files that do not say it themselves."""

from collections.abc import Sequence
from typing import Literal, TypedDict


class Options(TypedDict, total=False):
    """Keyword arguments of the readers. None is the same as leaving one out."""

    rate_hz: float | None
    """Readings a second, whatever the file says."""
    channels: Sequence[str] | None
    """The columns to read, in the model's order."""
    unit: str | None
    """Of the channels that name none."""
    scale: float | None
    """Multiplies every reading."""
    label_column: str | None
    target: str | None
    """A column of numbers that become the labels. A table without it has no labels."""
    time_column: str | None
    time_unit: Literal["s", "ms", "us", "ns"] | None
    date_order: Literal["dmy", "mdy", "ymd"] | None
    decimal: Literal[".", ","] | None
    encoding: str | None

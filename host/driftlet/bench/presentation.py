"""What the comparisons' tables and plots share."""

from collections.abc import Callable
from pathlib import Path

from matplotlib.figure import Figure

from driftlet.report.style import drawing

Table = tuple[list[str], list[list[str]]]
"""Headings and rows."""


def rounded(value: float) -> str:
    """To about three digits.

    >>> [rounded(value) for value in (0.654, 12.34, 4567.8)]
    ['0.65', '12.3', '4,568']
    """
    return f"{value:,.{2 if value < 10 else 1 if value < 100 else 0}f}"


def size_words(size: float) -> str:
    return f"{size / 1000:,.{1 if size < 100_000 else 0}f} kB"


def or_dash(value: float | None, form: str) -> str:
    return "-" if value is None else format(value, form)


def save_picture(draw: Callable[[Figure], object], height: float, path: Path) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    with drawing(height=height) as figure:
        draw(figure)
        figure.savefig(path, dpi=130)

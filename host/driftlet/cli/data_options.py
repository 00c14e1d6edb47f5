"""The options of every command that reads data."""

import functools
from collections.abc import Callable
from typing import Any

import click


def _names(context: click.Context, parameter: click.Parameter, text: str | None) -> list[str] | None:
    return [name.strip() for name in text.split(",")] if text else None


_OPTIONS: dict[str, tuple[str, dict[str, Any]]] = {
    "window": (
        "--window",
        {"type": click.IntRange(min=1), "metavar": "N", "help": "Readings in a window; 1 takes each row by itself."},
    ),
    "rate_hz": ("--rate", {"type": float, "metavar": "HZ", "help": "Readings a second, whatever the file says."}),
    "channels": ("--channels", {"callback": _names, "metavar": "A,B", "help": "The columns to read, in order."}),
    "unit": ("--unit", {"metavar": "UNIT", "help": "The unit of channels that name none, such as g."}),
    "scale": ("--scale", {"type": float, "metavar": "FACTOR", "help": "Multiply every reading."}),
    "label_column": ("--label-column", {"metavar": "NAME", "help": "The column of classes, or none."}),
    "time_column": ("--time-column", {"metavar": "NAME", "help": "The column of times, or none."}),
    "time_unit": ("--time-unit", {"type": click.Choice(["s", "ms", "us", "ns"]), "help": "Of times that are numbers."}),
    "date_order": ("--date-order", {"type": click.Choice(["dmy", "mdy", "ymd"]), "help": "How to read 01/02/03."}),
    "decimal": ("--decimal", {"type": click.Choice([".", ","]), "help": "The decimal mark, where it is in doubt."}),
    "encoding": ("--encoding", {"metavar": "NAME", "help": "Of text that is not UTF-8, such as cp1252."}),
}
_TABLE_OPTIONS = ("time_column", "time_unit", "date_order", "decimal", "encoding")


def _with_options(function: Callable[..., Any], names: tuple[str, ...]) -> Callable[..., Any]:
    @functools.wraps(function)
    def gather(*arguments: Any, **values: Any) -> Any:
        reading = {name: value for name in names if (value := values.pop(name)) is not None}
        return function(*arguments, reading=reading, **values)

    for name in reversed(names):
        flag, settings = _OPTIONS[name]
        click.option(flag, name, **settings)(gather)
    return gather


def data_options(function: Callable[..., Any]) -> Callable[..., Any]:
    """Give a command one argument, `reading`, for `driftlet.data.read(paths, **reading)`."""
    return _with_options(function, tuple(_OPTIONS))


def table_options(function: Callable[..., Any]) -> Callable[..., Any]:
    """Give a command one argument, `reading`, for `driftlet.data.table.read_table(path, **reading)`."""
    return _with_options(function, _TABLE_OPTIONS)

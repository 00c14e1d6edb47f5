"""Options that mean the same in several commands."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import click

type Handler = Callable[..., Any]
"""A command's function, as click's decorators take it."""


def _file_option(flag: str, suffixes: tuple[str, ...], words: str) -> Callable[[Handler], Handler]:
    def checked(context: click.Context, parameter: click.Parameter, path: Path | None) -> Path | None:
        """Refuses before the work starts. The suffix keeps a slip from writing over a recording."""
        if path and path.suffix.lower() not in suffixes:
            raise click.BadParameter(f"{path} does not end in {' or '.join(suffixes)}.")
        return path

    kind = click.Path(dir_okay=False, writable=True, path_type=Path)
    return click.option(flag, type=kind, callback=checked, metavar=f"FILE{suffixes[0]}", help=words)


def report_option(function: Handler) -> Handler:
    return _file_option("--report", (".html", ".htm"), "Also write one self-contained page, with plots.")(function)


def plot_option(function: Handler) -> Handler:
    return _file_option("--plot", (".png", ".svg", ".pdf"), "Also draw the results, as PNG, SVG or PDF.")(function)


seed_option = click.option(
    "--seed", type=click.IntRange(0, 2**32 - 1), default=0, metavar="N", help="The same seed gives the same result."
)
budget_option = click.option(
    "--budget", type=click.IntRange(min=0), metavar="N", help="The most labels that the agent may ask for, a device."
)
false_alarms_option = click.option(
    "--false-alarms", metavar="RATE", help="How rare they should be: 1/day, 2/month, 1/100000 windows."
)
labels_option = click.option(
    "--labels", type=click.Path(dir_okay=False, path_type=Path), help="Answer from a file of time ranges."
)

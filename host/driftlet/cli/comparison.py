"""How every `bench` command ends."""

from collections.abc import Callable
from pathlib import Path
from types import ModuleType
from typing import Any

import click

from driftlet.cli.output import echo_json


def present(
    result: Any,
    shown: ModuleType,
    echo_tables: Callable[[], None],
    as_json: bool,
    plot: Path | None,
    report: Path | None,
) -> None:
    """Prints `result`, and writes the files asked for. `shown` has its `explanation`, `save_plot` and `page`."""
    if as_json:
        echo_json(result.to_json())
    else:
        echo_tables()
        for line in shown.explanation(result):
            click.echo(click.wrap_text(line, 100))
    if plot:
        shown.save_plot(result, plot)
    if report:
        shown.page(result).save(report)

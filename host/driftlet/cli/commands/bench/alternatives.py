from pathlib import Path
from typing import Any

import click

from driftlet.cli.comparison import present
from driftlet.cli.data_options import data_options
from driftlet.cli.options import budget_option, plot_option, report_option, seed_option
from driftlet.cli.output import echo_notes, echo_table, json_option, stages


@click.command("alternatives")
@click.argument("data", nargs=-1, required=True, type=Path)
@click.option("--train", type=click.IntRange(min=1), metavar="N", help="Of one table: learn from the first N rows.")
@click.option(
    "--most", type=click.IntRange(min=100), default=8000, metavar="N", help="Windows to stream.", show_default=True
)
@budget_option
@seed_option
@plot_option
@report_option
@json_option
@data_options
def command(
    data: tuple[Path, ...],
    train: int | None,
    most: int,
    budget: int | None,
    seed: int,
    plot: Path | None,
    report: Path | None,
    as_json: bool,
    reading: dict[str, Any],
) -> None:
    """Compare accuracy and labels with ordinary classifiers and online learners.

    DATA is one labelled table, or a folder of them, which is streamed in its own order. Or it is recordings of
    conditions, as for `detectors`, and the stream visits each of them twice.
    """
    from driftlet.bench import alternatives_report as shown
    from driftlet.bench.alternatives import compare_alternatives
    from driftlet.bench.course import read_course

    course = read_course(data, train, most, seed, **reading)
    echo_notes(course.notes)
    with stages() as progress:
        standings = compare_alternatives(course, budget, seed, progress)
    present(standings, shown, lambda: echo_table(*shown.table(standings)), as_json, plot, report)

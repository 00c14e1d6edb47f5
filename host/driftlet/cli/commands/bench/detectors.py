from pathlib import Path
from typing import Any

import click

from driftlet.cli.comparison import present
from driftlet.cli.data_options import data_options
from driftlet.cli.options import plot_option, report_option, seed_option
from driftlet.cli.output import echo_notes, echo_table, json_option, stages


@click.command("detectors")
@click.argument("data", nargs=-1, required=True, type=Path)
@click.option(
    "--pairs",
    type=click.IntRange(min=1),
    default=3,
    metavar="N",
    help="Pairs of conditions, at most.",
    show_default=True,
)
@click.option(
    "--trials",
    type=click.IntRange(min=1),
    default=20,
    metavar="N",
    help="Trials of tuning, for each detector.",
    show_default=True,
)
@seed_option
@plot_option
@report_option
@json_option
@data_options
def command(
    data: tuple[Path, ...],
    plot: Path | None,
    report: Path | None,
    as_json: bool,
    reading: dict[str, Any],
    **effort: Any,
) -> None:
    """Compare drift detectors on sudden, gradual, incremental and recurring changes.

    DATA is a folder of CONDITION/CLASS.wav, or one path for each condition. With only one condition, the changes are
    simulated from it.
    """
    from driftlet.bench import detectors_report as shown
    from driftlet.bench.conditions import read_conditions
    from driftlet.bench.detectors import compare_detectors

    conditions = read_conditions(data, **reading)
    echo_notes(conditions.notes)
    with stages() as progress:
        comparison = compare_detectors(conditions, progress=progress, **effort)

    def echo_tables() -> None:
        echo_table(*shown.totals(comparison.results))
        click.echo("By kind of stream, as MTD (missed, false):")
        echo_table(*shown.kinds(comparison.results))

    present(comparison, shown, echo_tables, as_json, plot, report)

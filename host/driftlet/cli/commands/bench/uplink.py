from pathlib import Path
from typing import Any

import click

from driftlet.cli.comparison import present
from driftlet.cli.data_options import data_options
from driftlet.cli.options import plot_option, report_option, seed_option
from driftlet.cli.output import echo_notes, echo_table, json_option, stages

_SUMMARIES = ("cg", "ecg", "md", "pca", "dct", "cvae")


@click.command("uplink")
@click.argument("data", nargs=-1, required=True, type=Path)
@click.option("--method", type=click.Choice(_SUMMARIES), multiple=True, default=_SUMMARIES, help="Only these.")
@click.option(
    "--percent",
    type=click.FloatRange(0.01, 100),
    multiple=True,
    metavar="P",
    help="A budget, as a percentage of the raw rows' bytes (1, 2, 5 and 20).",
)
@click.option("--bits", type=click.Choice([8, 16]), default=16, help="Of every value that is sent.", show_default=True)
@click.option("--repeats", type=click.IntRange(1, 100), default=1, metavar="N", help="Average over N seeds.")
@seed_option
@plot_option
@report_option
@json_option
@data_options
def command(
    data: tuple[Path, ...],
    method: tuple[str, ...],
    percent: tuple[float, ...],
    bits: int,
    repeats: int,
    seed: int,
    plot: Path | None,
    report: Path | None,
    as_json: bool,
    reading: dict[str, Any],
) -> None:
    """Compare compact summaries with raw rows: accuracy against bytes sent.

    DATA is labelled, as for `train`.
    """
    from driftlet.bench import uplink_report as shown
    from driftlet.bench.uplink import SHARES, compare_uplinks
    from driftlet.data import read

    shares = [each / 100 for each in percent] or SHARES
    with stages() as progress:
        uplinks = compare_uplinks(read(data, **reading), method, shares, bits, repeats, seed, progress)
    echo_notes(uplinks.notes)
    present(uplinks, shown, lambda: echo_table(*shown.table(uplinks)), as_json, plot, report)

"""What `train` and `demo` say of a new model."""

from typing import TYPE_CHECKING

import click

from driftlet.cli.output import echo_notes, plain

if TYPE_CHECKING:
    from driftlet.data import Sensor
    from driftlet.train.summary import Summary


def echo_summary(summary: Summary, sensor: Sensor) -> None:
    from driftlet.train.summary import span_words

    unit, width = summary.unit, max(len("class"), *(len(plain(mode.label)) for mode in summary.modes))
    click.echo(f"\n  mode  {'class':{width}}  windows  {'level':>11}  smallest change it detects")
    for number, mode in enumerate(summary.modes):
        click.echo(
            f"  {number:4}  {plain(mode.label):{width}}  {mode.windows:7,}  {f'{mode.level:+} {unit}':>11}  "
            f"{mode.smallest_change} {unit}{' (machine at rest)' * mode.idle}"
        )
    accuracy = "does not apply to one class"
    if summary.float_accuracy is not None and summary.int8_accuracy is not None:
        accuracy = (
            f"{summary.float_accuracy:.1%} float, {summary.int8_accuracy:.1%} int8, "
            f"on the last {summary.held_out:,} windows"
        )
    silhouette = "does not apply to one mode"
    if summary.silhouette is not None:
        silhouette = f"{summary.silhouette:.2f} (1: the modes lie far apart; 0: they overlap)"
    if summary.target:
        error = f"{summary.rmse:.3g} on the last {summary.held_out:,} windows"
        click.echo(f"\n  RMSE          {error}; always giving the mean scores {summary.guessing_rmse:.3g}")
    else:
        click.echo(f"\n  accuracy      {accuracy}")
    click.echo(f"  silhouette    {silhouette}")
    click.echo(f"  size          {summary.flash_bytes:,} B of flash, {summary.ram_bytes:,} B of RAM")
    click.echo(f"  false alarms  set for one in {span_words(summary.quiet_windows, sensor)}")
    click.echo(
        f"                this much data can vouch for one in {span_words(summary.vouched_windows, sensor)}; "
        "beyond that, the machine must go on as recorded\n"
    )
    echo_notes(summary.warnings, "Warning: ")

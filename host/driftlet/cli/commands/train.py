from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from driftlet.cli.data_options import data_options
from driftlet.cli.limit_options import echo_search, limit_options
from driftlet.cli.options import false_alarms_option, report_option, seed_option
from driftlet.cli.output import echo_json, echo_notes, json_option, stages
from driftlet.cli.training_summary import echo_summary
from driftlet.shell import command_line

if TYPE_CHECKING:
    from driftlet.budget.limits import Limits


@click.command("train")
@click.argument("data", nargs=-1, required=True, type=Path)
@click.option("-o", "--output", required=True, type=Path, metavar="MODEL", help="The model folder to write.")
@click.option("--target", metavar="NAME", help="Predict this column's number, in place of a class.")
@false_alarms_option
@click.option(
    "--autoencoder",
    type=click.Choice(["orthogonal", "plain", "beta-vae"]),
    default="orthogonal",
    show_default=True,
    help="How the encoder is trained.",
)
@click.option("--hidden", type=int, multiple=True, metavar="N", help="Add a hidden layer to the encoder.")
@click.option("--latent", type=int, default=8, show_default=True, metavar="N", help="Dimensions of the latent.")
@click.option("--bands", type=int, metavar="N", help="Frequency bands a channel.")
@click.option("--means", is_flag=True, help="Watch each channel's mean too. Not for vibration: any tilt is a change.")
@seed_option
@report_option
@json_option
@limit_options
@data_options
def command(
    data: tuple[Path, ...],
    output: Path,
    target: str | None,
    false_alarms: str | None,
    bands: int | None,
    means: bool,
    report: Path | None,
    as_json: bool,
    limits: Limits | None,
    reading: dict[str, Any],
    **recipe: Any,
) -> None:
    """Train a model on recordings of your machine.

    DATA is a folder of CLASS.wav or CLASS/*.csv, a table with a label column, or an .npz. Without labels, all of it is
    taken as normal.
    """
    from dataclasses import asdict

    from driftlet.data import read
    from driftlet.model import Recipe, Settings
    from driftlet.model.features import fit_features
    from driftlet.model.folder import check_writable
    from driftlet.train.first import train_first
    from driftlet.train.front import search_record
    from driftlet.train.search import search
    from driftlet.train.summary import summarise

    check_writable(output)
    if target and limits:
        raise click.UsageError("The search for a model that fits a board is for classifiers; leave out its limits.")
    recording = read(data, target=target, **reading)
    settings = Settings.from_false_alarms(false_alarms, recording.sensor) if false_alarms else None
    features = fit_features(recording, bands=bands, means=means)
    with stages() as progress:
        found = search(recording, limits, Recipe(**recipe), settings, features, progress) if limits else None
        training = (
            found.best if found else train_first(recording, Recipe(**recipe), settings, features, progress, target)
        )
        summary = summarise(training)
    version = training.model.save(output)
    echo_notes([*recording.notes, *summary.notes])
    if as_json:
        echo_json({**asdict(summary), "version": version, **({"search": search_record(found)} if found else {})})
    else:
        if found:
            echo_search(found)
        echo_summary(summary, recording.sensor)
        click.echo(f"Saved as version {version} in {output}. Try it: driftlet replay {command_line(output)} STREAM")
    if report:
        from driftlet.report.search import add_search
        from driftlet.report.training import training_page

        page = training_page(training, summary, f"{output.resolve().name}, version {version}", recording.notes)
        if found:
            add_search(page, found)
        page.save(report)
        echo_notes([f"Wrote {report}."])

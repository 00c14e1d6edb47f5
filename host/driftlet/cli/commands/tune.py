from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from driftlet.cli.data_options import data_options
from driftlet.cli.options import false_alarms_option, seed_option
from driftlet.cli.output import echo_json, echo_notes, echo_table, json_option, stages

if TYPE_CHECKING:
    from driftlet.bench.tuning import Tuning


def _echo_tuning(tuning: Tuning) -> None:
    from driftlet.bench import tuning_report as shown
    from driftlet.bench.detectors_report import totals

    if tuning.autoencoder:
        click.echo(f"The best autoencoders of {len(tuning.autoencoder.trials)}, and the default (* is chosen):")
        echo_table(*shown.autoencoders(tuning.autoencoder), names=2)
    if tuning.detector:
        click.echo(f"The detector's Pareto front, of {len(tuning.detector.trials)} trials (* is chosen):")
        echo_table(*shown.front(tuning.detector, tuning.sensor))
    click.echo("The whole loop, on later windows that tuning never saw:")
    echo_table(*totals(tuning.check))


@click.command("tune")
@click.argument("data", nargs=-1, required=True, type=Path)
@click.option("-o", "--output", type=Path, metavar="MODEL", help="Write the tuned model of the first condition.")
@click.option("--only", type=click.Choice(["autoencoder", "detector"]), help="Leave the other at its defaults.")
@click.option(
    "--detector", type=click.Choice(["driftlet", "paper"]), default="driftlet", help="paper: Algorithm 1 as published."
)
@click.option(
    "--trials",
    type=click.IntRange(min=1),
    default=30,
    metavar="N",
    help="Trials of tuning, in each study.",
    show_default=True,
)
@false_alarms_option
@click.option("--pick", type=click.IntRange(min=0), metavar="TRIAL", help="Take this trial of the detector's study.")
@click.option(
    "--study",
    envvar="DRIFTLET_STUDY",
    show_envvar=True,
    metavar="FILE|URL",
    help="Keep the trials in this database, to resume them or to share them among machines.",
)
@click.option("--name", default="driftlet", metavar="NAME", help="Of the study, where a database holds several.")
@seed_option
@json_option
@data_options
def command(data: tuple[Path, ...], output: Path | None, as_json: bool, reading: dict[str, Any], **plan: Any) -> None:
    """Search for the autoencoder and the detector settings that suit your recordings.

    DATA is a folder of CONDITION/CLASS.wav, or one path for each condition. The model is of the first condition, and
    the others are the changes that it must find. With only one, the changes are simulated from it.
    """
    from driftlet.bench.conditions import read_conditions
    from driftlet.bench.tuning import Plan, tune
    from driftlet.model.folder import check_writable
    from driftlet.train.first import train_first

    if output:
        check_writable(output)
    conditions = read_conditions(data, **reading)
    echo_notes(conditions.notes)
    version = None
    with stages() as progress:
        tuning = tune(conditions, Plan(**plan), progress)
        if output:
            training = train_first(conditions.first, tuning.recipe, tuning.settings, progress=progress)
            version = training.model.save(output)
    if as_json:
        echo_json({**tuning.to_json(), "version": version})
    else:
        _echo_tuning(tuning)
    echo_notes(tuning.notes)
    if not as_json:
        click.echo(f"Saved as version {version} in {output}." if output else "Add -o MODEL to write the tuned model.")

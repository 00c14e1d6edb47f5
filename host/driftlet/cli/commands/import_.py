from pathlib import Path
from typing import Any

import click

from driftlet.cli.data_options import data_options
from driftlet.cli.options import false_alarms_option
from driftlet.cli.output import echo_json, echo_notes, json_option, plain, stages
from driftlet.cli.training_summary import echo_summary
from driftlet.shell import command_line


@click.command("import")
@click.argument("network", type=Path)
@click.argument("data", nargs=-1, required=True, type=Path)
@click.option("-o", "--output", required=True, type=Path, metavar="MODEL", help="The model folder to write.")
@click.option("--classes", metavar="A,B", help="The network's outputs, in order.  [default: found from the labels]")
@false_alarms_option
@json_option
@data_options
def command(
    network: Path,
    data: tuple[Path, ...],
    output: Path,
    classes: str | None,
    false_alarms: str | None,
    as_json: bool,
    reading: dict[str, Any],
) -> None:
    """Give drift detection to a dense classifier of your own.

    NETWORK is an int8 .tflite, or a Keras model. DATA is a table in time order, whose rows are the network's input as
    floats, after any scaling of your own. Labels may be absent.
    """
    from dataclasses import asdict

    from driftlet.data import read
    from driftlet.model import Settings
    from driftlet.model.folder import check_writable
    from driftlet.train.adopt import adopt, read_network
    from driftlet.train.summary import summarise

    check_writable(output)
    recording = read(data, **{"window": 1, **reading})
    settings = Settings.from_false_alarms(false_alarms, recording.sensor) if false_alarms else None
    names = [name.strip() for name in classes.split(",")] if classes else None
    with stages() as progress:
        progress("Reading the network")
        training = adopt(read_network(network, recording), recording, names, settings, progress)
        summary = summarise(training)
    version = training.model.save(output)
    echo_notes([*recording.notes, *summary.notes])
    if as_json:
        echo_json({**asdict(summary), "classes": training.model.classes, "version": version})
    else:
        echo_summary(summary, recording.sensor)
        click.echo(f"The network's outputs are, in order: {plain(', '.join(training.model.classes))}.")
        click.echo(f"Saved as version {version} in {output}. Try it: driftlet replay {command_line(output)} STREAM")

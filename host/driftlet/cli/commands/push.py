from pathlib import Path
from typing import Any

import click

from driftlet.cli.output import json_result
from driftlet.cli.ports import info_record, port_options, running


@click.command("push")
@click.argument("model_path", metavar="MODEL", type=click.Path(path_type=Path))
@port_options
@click.option("--concept", type=int, metavar="N", help="The concept to start at.  [default: the last one used]")
@json_result
def command(model_path: Path, port: str, baud: int, concept: int | None) -> dict[str, Any]:
    """Give a device a new model over its cable, with no reflash."""
    from rich.console import Console
    from rich.progress import Progress

    from driftlet.device import Device
    from driftlet.model import Model

    model = Model.load(model_path)
    if concept is not None and concept not in model.resident:
        raise click.BadParameter(f"the model has concepts {sorted(model.resident)}.", param_hint="--concept")
    console = Console(stderr=True)
    with (
        Device.open(port, baud) as device,
        Progress(console=console, transient=True, disable=not console.is_terminal) as bar,
    ):
        task = bar.add_task("Sending", total=1)
        info = device.push(
            model.blob(),
            model.resident[-1] if concept is None else concept,
            progress=lambda done: bar.update(task, completed=done),
        )
    click.echo(f"{running(info)} `driftlet rollback` undoes this.")
    return info_record(info)

from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from driftlet.cli.output import json_result
from driftlet.cli.ports import info_record, port_options, running

if TYPE_CHECKING:
    from driftlet.device import Device
    from driftlet.model import Model


def _knows_more(device: Device, model: Model) -> bool:
    """Whether it has learnt something that the model lacks. What is read here need not be sent again."""
    from driftlet.train.learnt import ForeignBlobError, adopt_learnt, holds_lessons

    if not device.info().source.startswith("slot") or not holds_lessons(blob := device.read_blob()):
        return False
    try:
        return bool(adopt_learnt(model, blob).learnt)
    except ForeignBlobError:
        return True


@click.command("push")
@click.argument("model_path", metavar="MODEL", type=click.Path(path_type=Path))
@port_options
@click.option("--concept", type=int, metavar="N", help="The concept to start at.  [default: the last one used]")
@click.option("--replace-learnt", is_flag=True, help="Drop what the device has learnt by itself, and MODEL lacks.")
@json_result
def command(model_path: Path, port: str, baud: int, concept: int | None, replace_learnt: bool) -> dict[str, Any]:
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
        if not replace_learnt and _knows_more(device, model):
            raise click.ClickException(
                f"The device has learnt something that {model_path} lacks. Keep it with `driftlet pull`, or drop it "
                "with --replace-learnt."
            )
        task = bar.add_task("Sending", total=1)
        info = device.push(
            model.blob(),
            model.resident[-1] if concept is None else concept,
            progress=lambda done: bar.update(task, completed=done),
        )
    click.echo(f"{running(info)} `driftlet rollback` undoes this.")
    return info_record(info)

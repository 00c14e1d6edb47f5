from pathlib import Path

import click

from driftlet.cli.ports import port_options


@click.command("pull")
@click.argument("model_path", metavar="MODEL", type=click.Path(path_type=Path, exists=True, file_okay=False))
@port_options
def command(model_path: Path, port: str, baud: int) -> None:
    """Add to a model what a device has learnt by itself."""
    from driftlet.device import Device
    from driftlet.model import Model
    from driftlet.train.learnt import adopt_learnt

    model = Model.load(model_path)
    with Device.open(port, baud) as device:
        adoption = adopt_learnt(model, device.read_blob())
    if adoption.learnt:
        click.echo(f"Saved version {adoption.model.save(model_path)} of {model_path}: {adoption.summary}.")
    else:
        click.echo(f"The device knows nothing that {model_path} does not.")

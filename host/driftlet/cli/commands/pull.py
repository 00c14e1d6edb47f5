from pathlib import Path
from typing import Any

import click

from driftlet.cli.output import json_result
from driftlet.cli.ports import port_options


@click.command("pull")
@click.argument("model_path", metavar="MODEL", type=click.Path(path_type=Path, exists=True, file_okay=False))
@port_options
@json_result
def command(model_path: Path, port: str, baud: int) -> dict[str, Any]:
    """Add to a model what a device has learnt by itself."""
    from driftlet.device import Device
    from driftlet.model import Model
    from driftlet.train.learnt import adopt_learnt

    model = Model.load(model_path)
    with Device.open(port, baud) as device:
        adoption = adopt_learnt(model, device.read_blob())
    version = adoption.model.save(model_path) if adoption.learnt else None
    if version:
        click.echo(f"Saved version {version} of {model_path}: {adoption.summary}.")
    else:
        click.echo(f"The device knows nothing that {model_path} does not.")
    return {"learnt": list(adoption.learnt), "version": version}

from pathlib import Path
from typing import Any

import click

from driftlet.cli.broker_options import secret_option
from driftlet.cli.output import json_result
from driftlet.cli.ports import PORT_HELP, baud_option


@click.command("key")
@click.option("--port", metavar="URL", help=f"{PORT_HELP} The board there gives its id.")
@baud_option
@click.option("--device", metavar="NAME", help="Or give the device's id, in hex.")
@click.option("-o", "--output", type=click.Path(file_okay=False, path_type=Path), help="The sketch's folder.")
@secret_option
@json_result
def command(
    port: str | None, baud: int, device: str | None, output: Path | None, secret: Path | None
) -> dict[str, Any]:
    """Make a device's key, for updates over a network.

    It writes driftlet_key.h. The first use makes the fleet's secret, from which every key follows.
    """
    import contextlib

    from driftlet.device.transport import SerialTransport
    from driftlet.fleet.gateway import identify
    from driftlet.fleet.keys import Keys, device_id

    if (port and device) or bool(port or device) != bool(output):
        raise click.UsageError("Give -o SKETCH_FOLDER, and either --port or --device.")
    if port:
        with contextlib.closing(SerialTransport(port, baud)) as transport:
            device, _ = identify(transport)
    device = device and device_id(device)
    keys = Keys(secret, create=True)
    if keys.new:
        click.echo(f"Made the fleet's secret, {keys.path}. Back it up, and copy it to each agent's computer.")
    header = str(keys.write_header(device, output)) if device and output else None
    if header:
        click.echo(f"Wrote {header}, for device {device} only. Keep it private.")
    elif not keys.new:
        click.echo(f"The fleet's secret is {keys.path}.")
    return {"secret_file": str(keys.path), "new": keys.new, "device": device, "file": header}

from pathlib import Path

import click

from driftlet.cli.broker_options import secret_option


@click.command("key")
@click.option("--port", metavar="URL", help="Ask the board on this port for its id.")
@click.option("--baud", type=click.IntRange(300), default=115200, show_default=True, metavar="RATE")
@click.option("--device", metavar="ID", help="Or give the id, in hex.")
@click.option("-o", "--output", type=click.Path(file_okay=False, path_type=Path), help="The sketch's folder.")
@secret_option
def command(port: str | None, baud: int, device: str | None, output: Path | None, secret: Path | None) -> None:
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
    if device and output:
        click.echo(f"Wrote {keys.write_header(device, output)}, for device {device} only. Keep it private.")
    elif not keys.new:
        click.echo(f"The fleet's secret is {keys.path}.")

import click

from driftlet.cli.ports import port_options, running


@click.command("rollback")
@port_options
def command(port: str, baud: int) -> None:
    """Undo a device's last model update."""
    from driftlet.device import Device

    with Device.open(port, baud) as device:
        click.echo(running(device.rollback()))

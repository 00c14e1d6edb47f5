from typing import Any

import click

from driftlet.cli.output import json_result
from driftlet.cli.ports import info_record, port_options, running


@click.command("rollback")
@port_options
@json_result
def command(port: str, baud: int) -> dict[str, Any]:
    """Undo a device's last model update."""
    from driftlet.device import Device

    with Device.open(port, baud) as device:
        click.echo(running(info := device.rollback()))
    return info_record(info)

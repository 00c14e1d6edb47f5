from pathlib import Path

import click

from driftlet.cli.broker_options import broker_options
from driftlet.cli.ports import PORT_HELP, baud_option


@click.command("gateway")
@click.option("--port", "ports", multiple=True, required=True, metavar="URL", help=f"{PORT_HELP} Repeatable.")
@baud_option
@broker_options
@click.option("--update-keyless", is_flag=True, help="Let boards with no key take the updates that this has checked.")
@click.option("--wait", is_flag=True, help="Start even if the broker cannot be reached yet.")
def command(
    ports: tuple[str, ...],
    baud: int,
    broker: str | None,
    broker_ca: Path | None,
    broker_cert: Path | None,
    secret: Path | None,
    update_keyless: bool,
    wait: bool,
) -> None:
    """Bridge serial devices to an MQTT broker, for agents elsewhere.

    It runs until it is stopped, and reconnects by itself on both sides.
    """
    import contextlib
    import logging
    import time
    from functools import partial

    from driftlet.device.transport import SerialTransport
    from driftlet.fleet.broker import Broker, log
    from driftlet.fleet.gateway import Gateway
    from driftlet.fleet.keys import Keys

    if not broker:
        raise click.UsageError("Give --broker URL.")
    log.addHandler(logging.StreamHandler())
    log.setLevel(logging.INFO)
    openers = {port: partial(SerialTransport, port, baud) for port in ports}
    with (
        contextlib.closing(Broker(broker, broker_ca, broker_cert).open(wait)) as connection,
        contextlib.closing(Gateway(connection, openers, partial(Keys, secret), update_keyless)),
        contextlib.suppress(KeyboardInterrupt),
    ):
        click.echo(f"Bridging {', '.join(ports)} to {connection.name}. Ctrl-C stops.", err=True)
        while True:
            time.sleep(3600)

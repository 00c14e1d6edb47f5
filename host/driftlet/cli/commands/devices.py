from pathlib import Path

import click

from driftlet.cli.output import echo_json, json_option, plain
from driftlet.cli.store_options import device_option, store_options


@click.command("devices")
@store_options
@device_option
@click.option("--rename", metavar="NAME", help="Give the device a name, for alerts and questions.")
@json_option
def command(folder: Path, place: str | None, device: str | None, rename: str | None, as_json: bool) -> None:
    """List the devices that the agent knows, or name one."""
    from dataclasses import asdict

    from driftlet.agent.local_time import clock_time, iso
    from driftlet.agent.store import Store

    with Store(place or folder) as store:
        if rename is not None:
            store.devices.rename(device := store.devices.find(device).id, rename)
        found = [store.devices.find(device)] if device else store.devices.all()
    if as_json:
        echo_json({"devices": [asdict(one) | {"last_seen": iso(one.last_seen)} for one in found]})
        return
    for one in found:
        name = one.id if one.name == one.id else f"{one.name} ({one.id})"
        state = f"{one.state}, last heard {clock_time(one.last_seen)}" if one.stale else one.state
        version = f", version {one.version}" if one.version else ""
        click.echo(plain(f"{name} on {one.port}: {state}{version}. {one.problem}".strip()))
    if not found:
        click.echo("No device has been seen yet.")

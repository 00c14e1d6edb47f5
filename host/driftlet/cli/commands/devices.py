from pathlib import Path

import click

from driftlet.cli.output import echo_json, json_option, plain
from driftlet.cli.store_options import device_option, store_options


@click.command("devices")
@store_options
@device_option
@click.option("--rename", metavar="NAME", help="Give the device a name, for alerts and questions.")
@click.option("--forget", is_flag=True, help="Delete a retired device, with its records and what it has learnt.")
@click.option("--yes", is_flag=True, help="Forget it without asking.")
@json_option
def command(
    folder: Path, place: str | None, device: str | None, rename: str | None, forget: bool, yes: bool, as_json: bool
) -> None:
    """List the devices that the agent knows, or name or forget one."""
    from dataclasses import asdict

    from driftlet.agent.local_time import clock_time, iso
    from driftlet.agent.store import Store

    if forget and rename is not None:
        raise click.UsageError("Give --rename or --forget, not both.")
    with Store(place or folder) as store:
        if forget:
            chosen, device = store.devices.find(device), None
            if not yes:
                click.confirm(f"Delete {plain(chosen.name)}, with its records and versions?", abort=True, err=True)
            store.devices.forget(chosen.id)
            click.echo(f"Forgot {plain(chosen.name)}.", err=True)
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
        click.echo("The agent knows no device.")

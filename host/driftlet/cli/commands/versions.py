from pathlib import Path

import click

from driftlet.cli.output import echo_json, json_option, plain, text_aside
from driftlet.cli.store_options import await_request, device_option, store_options


@click.command("versions")
@store_options
@device_option
@click.option(
    "--rollback", "roll_back", is_flag=True, help="Go back to the version from which the running one was made."
)
@click.option("--deploy", metavar="N|current", help="Put version N on the device, or MODEL's current one.")
@click.option("-o", "--output", type=Path, metavar="MODEL", help="Save what the device has learnt, as a model folder.")
@click.option("--number", type=int, metavar="N", help="The version to save.  [default: the running one]")
@json_option
def command(
    folder: Path,
    place: str | None,
    device: str | None,
    roll_back: bool,
    deploy: str | None,
    output: Path | None,
    number: int | None,
    as_json: bool,
) -> None:
    """List a device's models, save one, or have the agent deploy one."""
    from dataclasses import asdict

    from driftlet.agent.local_time import clock_time, iso
    from driftlet.agent.store import Store
    from driftlet.model import Model

    if roll_back + bool(deploy) + bool(output) > 1 or (number is not None and not output):
        raise click.UsageError("Give one of --rollback, --deploy and --output; --number goes with --output.")
    if deploy and not (deploy == "current" or deploy.isdecimal()):
        raise click.BadParameter("give a version's number, or the word current.", param_hint="--deploy")
    with Store(place or folder) as store, text_aside(as_json):
        chosen, versions = store.devices.find(device), store.versions
        if output:
            versions.model(chosen.id, number).save(output)
            click.echo(f"Saved version {number or chosen.version} in {output}, for `driftlet export` or `push`.")
        elif roll_back:
            await_request(store, versions.roll_back(chosen.id))
        elif deploy == "current":
            added = versions.add(chosen.id, Model.load(folder), f"taken from {folder.resolve().name}", chosen.version)
            await_request(store, versions.deploy(chosen.id, added))
        elif deploy:
            await_request(store, versions.deploy(chosen.id, int(deploy)))
        elif not as_json:
            for version in versions.read(chosen.id):
                state = "withdrawn" if version.withdrawn else "" if version.deployed else "not deployed"
                made = clock_time(version.time)
                state = "running" if version.number == chosen.version else state
                click.echo(plain(f"{version.number:4}  {made}  {version.crc:08x}  {state:12}  {version.reason}"))
        records = [
            asdict(version) | {"time": iso(version.time), "deployed": version.deployed and iso(version.deployed)}
            for version in versions.read(chosen.id)
        ]
        running = store.devices.get(chosen.id).version
    if as_json:
        echo_json({"device": chosen.id, "running": running, "versions": records})

from pathlib import Path
from typing import Any

import click

from driftlet.cli.output import json_result
from driftlet.cli.ports import PORT_HELP, info_record, running


@click.command("micropython")
@click.argument("model_path", metavar="[MODEL]", required=False, type=Path)
@click.option("--port", metavar="URL", help=f"{PORT_HELP}  [default: the only USB serial port]")
@click.option("--sensor", type=Path, metavar="FILE", help="A module with a function `read`, to copy as sensor.py.")
@click.option(
    "--sources",
    type=Path,
    metavar="DIR",
    envvar="MPY_DIR",
    show_envvar=True,
    help="MicroPython's sources, with which to build the native module.",
)
@click.option("--module", type=Path, metavar="FILE", help="A _driftlet.mpy that is built already.")
@click.option("--replace-main", is_flag=True, help="Overwrite a main.py of your own.")
@json_result
def command(
    model_path: Path | None,
    port: str | None,
    sensor: Path | None,
    sources: Path | None,
    module: Path | None,
    replace_main: bool,
) -> dict[str, Any]:
    """Install driftlet and a model on a MicroPython board."""
    from driftlet.device.micropython import install
    from driftlet.device.usb import find_port
    from driftlet.model import Model

    model = Model.load(model_path) if model_path else None
    port = port or find_port("MicroPython board").name
    done = install(
        port, model, sensor=sensor, module=module, sources=sources, replace_main=replace_main, say=click.echo
    )
    if done.info is None:
        click.echo("The board keeps its own main.py. Use driftlet.Device() in it, or add --replace-main.")
        return info_record(None)
    click.echo(running(done.info))
    if model and done.info.source != "built-in":
        click.echo("That is an update to the model that you gave; `driftlet rollback` undoes it.")
    if done.info.slot_size < done.info.model_size:
        click.echo("The board has too little RAM to take updates; docs/micropython.md says how to free some.")
    if not done.has_sensor:
        click.echo("It reads no sensor yet: give one with --sensor (docs/micropython.md has an example).")
    return info_record(done.info)

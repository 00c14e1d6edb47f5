from pathlib import Path
from typing import Any

import click

from driftlet.cli.output import echo_notes, json_result
from driftlet.cli.ports import PORT_HELP, info_record, running

BOARD_NAMES = ("nano33ble", "esp32", "esp32c3", "esp32s3")
TOOL_NAMES = ("arduino-cli", "platformio", "idf.py")


@click.command("flash")
@click.argument("model_path", metavar="[MODEL]", required=False, type=Path)
@click.option(
    "--board",
    "board_name",
    required=True,
    type=click.Choice(BOARD_NAMES, case_sensitive=False),
    metavar="BOARD",
    help=f"{', '.join(BOARD_NAMES)}.",
)
@click.option("--port", "port_name", metavar="URL", help=f"{PORT_HELP}  [default: found by USB id]")
@click.option("--tool", type=click.Choice(TOOL_NAMES), help="What to build with.  [default: the first installed]")
@click.option("-o", "--output", type=Path, metavar="DIR", help="The project's folder.  [default: driftlet-BOARD]")
@click.option("--only", type=click.Choice(["write", "build"]), help="Stop after this step. It needs no board.")
@click.option("--rate", type=click.FloatRange(1, 1e6), metavar="HZ", help="Readings a second.  [default: the model's]")
@click.option("--axes", metavar="XYZ", help="The axis of each channel, such as z.  [default: by their names]")
@click.option("--unit", metavar="UNIT", help="Of the model's data, if that named none: g, m/s2, mg or counts.")
@click.option("--usb/--uart", default=None, help="How an ESP32-C3 or S3 is plugged in.  [default: as found, or USB]")
@json_result
def command(
    model_path: Path | None,
    board_name: str,
    port_name: str | None,
    tool: str | None,
    output: Path | None,
    only: str | None,
    rate: float | None,
    axes: str | None,
    unit: str | None,
    usb: bool | None,
) -> dict[str, Any]:
    """Put driftlet on a board that has an accelerometer, and check it.

    Without MODEL, the board records for `driftlet record`, and takes its model later from `driftlet push`.
    """
    from driftlet.device.first_boot import check_first_boot
    from driftlet.device.hardware import BOARDS, ESPRESSIF_USB
    from driftlet.device.toolchains import IDF, Toolchain, choose_tool
    from driftlet.device.usb import find_port, named_port
    from driftlet.errors import DriftletError
    from driftlet.export.project import write_project
    from driftlet.export.sampling import plan_sampling
    from driftlet.model import Model

    board, model = BOARDS[board_name], Model.load(model_path) if model_path else None
    sampling = plan_sampling(board, model, rate, axes, unit)
    echo_notes(sampling.notes)
    port = named_port(port_name) if port_name else None if only else find_port(board.title, board.usb_ids)
    if usb is None:
        usb = not (port and port.usb_id) or port.usb_id == ESPRESSIF_USB
    toolchain = Toolchain(tool or choose_tool(board), board, usb and ESPRESSIF_USB in board.usb_ids)

    folder = output or Path(f"driftlet-{board.name}{'-idf' * (toolchain.tool == IDF)}")
    kept = write_project(folder, toolchain, model, sampling)
    echo_notes(f"Kept your changes to {name}." for name in kept)
    click.echo(f"Wrote the project {folder}.")
    project = {"project": str(folder)} | info_record(None)
    if only == "write":
        steps = [*toolchain.build_steps(folder), toolchain.upload_step(folder, port.name if port else "PORT")]
        click.echo("\n  ".join(["To build and upload it:", *map(toolchain.spelt, steps)]))
        return project
    if problem := toolchain.problem():
        raise DriftletError(f"{problem}.")
    toolchain.build(folder)
    if only or not port:
        return project
    toolchain.upload(folder, port.name)
    boot = check_first_boot(port, model.blob() if model else None)
    if boot.undone:
        click.echo("The board had kept an update from before, which is now undone.")
    if model:
        click.echo(f"{running(boot.info)} It gives the known answers, and its sensor works.")
        click.echo(f"Watch it: driftlet monitor --port {boot.port}")
    else:
        click.echo(f"Device {boot.info.device_id} reads its sensor at {boot.info.rate_hz or 0:.1f} Hz.")
        click.echo(f"Record with it: driftlet record --port {boot.port} --label healthy")
    return project | info_record(boot.info)

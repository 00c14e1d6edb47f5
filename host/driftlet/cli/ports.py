"""What the commands that talk to one device share."""

from typing import TYPE_CHECKING, Any

import click

from driftlet.cli.options import Handler

if TYPE_CHECKING:
    from driftlet.device import Info

PORT_HELP = "The device's port, such as /dev/ttyACM0 or COM3."
baud_option = click.option(
    "--baud", type=click.IntRange(300), default=115200, show_default=True, metavar="N", help="The port's bits a second."
)


def port_options(function: Handler) -> Handler:
    return click.option("--port", required=True, metavar="URL", help=PORT_HELP)(baud_option(function))


def running(info: Info) -> str:
    """What a device runs, in a sentence."""
    if info.source == "none":
        return f"Device {info.device_id} now has no model, and watches nothing."
    which = "its built-in model" if info.source == "built-in" else "model"
    return f"Device {info.device_id} now runs {which} {info.model_crc:08x}, at concept {info.concept_id}."


def info_record(info: Info | None) -> dict[str, Any]:
    """What a device runs, for JSON."""
    from dataclasses import asdict

    return {"device": asdict(info) if info else None}

"""What the commands that talk to one device share."""

from collections.abc import Callable
from typing import TYPE_CHECKING, TypeVar

import click

if TYPE_CHECKING:
    from driftlet.device import Info

Function = TypeVar("Function", bound=Callable[..., None])


def port_options(function: Function) -> Function:
    port = click.option(
        "--port", required=True, metavar="URL", help="Such as /dev/ttyACM0, COM3 or socket://HOST:PORT."
    )
    baud = click.option("--baud", type=click.IntRange(300), default=115200, show_default=True, metavar="RATE")
    return port(baud(function))


def running(info: "Info") -> str:
    """What a device runs, in a sentence."""
    if info.source == "none":
        return f"Device {info.device_id} now has no model, and watches nothing."
    which = "its built-in model" if info.source == "built-in" else "model"
    return f"Device {info.device_id} now runs {which} {info.model_crc:08x}, at concept {info.concept_id}."

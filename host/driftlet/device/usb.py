"""Finding a board among the USB serial ports."""

from collections.abc import Collection
from dataclasses import dataclass
from pathlib import Path

from serial.tools import list_ports

from driftlet.errors import DriftletError


@dataclass(frozen=True)
class Port:
    name: str
    usb_id: tuple[int, int] | None = None
    """Vendor and product."""
    socket: str | None = None
    """Which USB socket of the computer, where the system tells."""


def usb_ports() -> list[Port]:
    found = (port for port in list_ports.comports() if port.vid is not None and port.pid is not None)
    return sorted(
        (Port(port.device, (port.vid or 0, port.pid or 0), port.location) for port in found), key=lambda p: p.name
    )


def named_port(name: str) -> Port:
    """With what is known of it. A link, such as one in /dev/serial/by-id, is followed."""
    same = (
        port for port in usb_ports() if port.name.lower() == name.lower() or Path(port.name) == Path(name).resolve()
    )
    return next(same, Port(name))


def find_port(what: str, usb_ids: Collection[tuple[int, int]] | None = None) -> Port:
    """The only USB serial port that has one of `usb_ids`, or the only one of all. It never chooses among several."""
    ports = usb_ports()
    fitting = [port for port in ports if usb_ids is None or port.usb_id in usb_ids]
    if len(fitting) == 1:
        return fitting[0]
    names = ", ".join(port.name for port in fitting or ports)
    if fitting:
        raise DriftletError(f"Several ports could be the {what}: {names}. Choose one with --port.")
    advice = f"If it is on {names}, say so with --port." if ports else "Plug it in, with a cable that carries data."
    raise DriftletError(f"No {what} was found. {advice}")


def present_name(port: Port) -> str:
    """A board may come back from its bootloader under another name, but in the same socket."""
    moved = [now.name for now in usb_ports() if port.socket and now.socket == port.socket]
    return moved[0] if len(moved) == 1 else port.name

"""What carries the bytes."""

import contextlib
import errno
import re
import socket
import time
from collections.abc import Iterator
from typing import Protocol

import serial
from serial.urlhandler import protocol_socket

from driftlet.device.errors import LinkError
from driftlet.errors import DriftletError

BAUD = 115200
BOOTLOADER_BAUD = 1200
WRITE_TIMEOUT = 5.0
READ_STEP = 0.02
"""Seconds. Changing a port's timeout reconfigures it, which disturbs some USB drivers, so waits are made of these."""

ADVICE = {
    errno.ENOENT: "there is no such port; `python -m serial.tools.list_ports` lists them",
    errno.EACCES: "permission denied; close other programs that use it, and on Linux join the dialout group",
    errno.EAGAIN: "another program holds it; close any serial monitor or other agent",
    errno.EBUSY: "another program holds it; close any serial monitor or other agent",
    errno.ECONNREFUSED: "nothing listens there; start the device first",
}


class Transport(Protocol):
    """A byte stream that may lose, repeat or damage what it carries. Failures raise `LinkError`."""

    name: str

    def write(self, data: bytes) -> None: ...

    def read(self, timeout: float) -> bytes:
        """What has arrived, after waiting up to `timeout` seconds for the first byte."""

    def clock(self) -> float:
        """Seconds, as `timeout` counts them."""

    def close(self) -> None: ...


def _socket(port: serial.Serial) -> socket.socket | None:
    """The connection behind a socket:// URL, which pyserial handles too slowly for short exchanges."""
    return getattr(port, "_socket", None) if isinstance(port, protocol_socket.Serial) else None


def _errno(error: Exception) -> int:
    """On Windows, pyserial keeps only the text of the system's error.

    >>> _errno(serial.SerialException("could not open port 'COM3': PermissionError(13, 'Zugriff verweigert', None, 5)"))
    13
    """
    if written := re.search(r": \w+Error\((\d+), ", str(error)):
        return int(written[1])
    return getattr(error, "errno", None) or getattr(error.__context__, "errno", 0)


class SerialTransport:
    """A pyserial URL, held exclusively. After a failure, the next use opens it again."""

    def __init__(self, url: str, baud: int = BAUD) -> None:
        if baud == BOOTLOADER_BAUD:
            raise DriftletError(f"{baud} baud sends an Arduino to its bootloader; use {BAUD}")
        self.name, self._baud = url, baud
        self._port: serial.Serial | None = self._open()

    def _open(self) -> serial.Serial:
        # pyserial asserts DTR and RTS, and they stay so: a Nano 33 BLE is mute without DTR.
        try:
            port = serial.serial_for_url(self.name, self._baud, timeout=READ_STEP, exclusive=True, do_not_open=True)
            if not self.name.startswith("rfc2217:"):  # which has no write timeout
                port.write_timeout = WRITE_TIMEOUT
            port.open()
        except (OSError, ValueError) as error:
            raise LinkError(f"cannot open {self.name}: {ADVICE.get(_errno(error), error)}") from error
        if tcp := _socket(port):
            tcp.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        return port

    @contextlib.contextmanager
    def _opened(self) -> Iterator[serial.Serial]:
        self._port = self._port or self._open()
        try:
            yield self._port
        except OSError as error:
            self.close()
            raise LinkError(f"lost {self.name} ({error}); check the cable") from error

    def write(self, data: bytes) -> None:
        with self._opened() as port:
            port.write(data)

    def read(self, timeout: float) -> bytes:
        deadline = self.clock() + timeout
        with self._opened() as port:
            received = b""
            while not received and self.clock() < deadline:
                received = port.read(1)
            if waiting := port.in_waiting:
                # For socket://, pyserial counts any amount as 1, and would hand it over a byte at a time.
                tcp = _socket(port)
                received += (tcp.recv(1 << 16) or port.read(1)) if tcp else port.read(waiting)
            return received

    def clock(self) -> float:
        return time.monotonic()

    def close(self) -> None:
        port, self._port = self._port, None
        if port:
            with contextlib.suppress(OSError):
                if tcp := _socket(port):
                    port.is_open = False  # or pyserial sleeps for 0.3 s
                    tcp.close()
                port.close()

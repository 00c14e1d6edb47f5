"""Builds of the firmware that can run here, each behind a serial URL.

To add one, add a module to this folder with a list `TARGETS`. The hardware-in-the-loop suite then runs on it.
"""

import contextlib
import importlib
import pkgutil
import socket
import subprocess
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Protocol


class Target(Protocol):
    name: str

    def missing(self) -> list[str]:
        """The programs that it needs, and that are not installed."""

    def start(self, blob: bytes, folder: Path) -> contextlib.AbstractContextManager[str]:
        """Builds in `folder`, runs with `blob` built in and two flash slots, and yields the URL."""


def registry() -> dict[str, Target]:
    modules = [importlib.import_module(f"{__name__}.{module.name}") for module in pkgutil.iter_modules(__path__)]
    return {target.name: target for module in modules for target in module.TARGETS}


QEMU_SERIAL = ["-chardev", "socket,id=uart,fd=0,server=on,wait=on,nodelay=on", "-serial", "chardev:uart"]


@contextlib.contextmanager
def serve(command: Sequence[str], environment: dict[str, str] | None = None) -> Iterator[str]:
    """Runs `command` with a listening loopback socket as its standard input, and yields that socket's URL."""
    with socket.create_server(("127.0.0.1", 0)) as listener:
        listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        url = f"socket://127.0.0.1:{listener.getsockname()[1]}"
        process = subprocess.Popen(command, stdin=listener, env=environment)
    try:
        yield url
        assert process.poll() is None, f"{command[0]} ended by itself, with status {process.returncode}"
    finally:
        process.kill()
        process.wait()

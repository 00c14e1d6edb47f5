"""A board's files and REPL, through mpremote."""

import ast
import base64
import hashlib
import subprocess
import sys
import tempfile
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from importlib.util import find_spec
from pathlib import Path

from driftlet.device.errors import LinkError
from driftlet.device.transport import SerialTransport, Transport
from driftlet.errors import DriftletError
from driftlet.shell import install_line

REPL_TIMEOUT = 40.0
"""Seconds. mpremote itself waits 10 for each of its first steps, but has no limit after those."""
SLOWEST_COPY = 200
"""Bytes a second."""
BOOT_TIMEOUT = 20.0
CHUNK = 3072
"""Bytes in one step of a copy. `mpremote cp` takes a step for each 256, and spells most bytes with four characters."""
SPARE_BLOCKS = 2
"""For the folders."""

DIGEST = """
import hashlib, os, sys
def digest(name):
    try:
        with open(name, 'rb') as file:
            total = hashlib.sha256()
            while data := file.read(256):
                total.update(data)
            return total.digest()
    except OSError:
        return None
"""

SURVEY = """
sys.path.clear()
try:
    built_in = bool(__import__('_driftlet'))
except ImportError:
    built_in = False
disk = os.statvfs('.')
print((getattr(sys.implementation, '_mpy', 0), built_in, disk[1], disk[4], {name: digest(name) for name in NAMES}))
"""

MAKE_FOLDERS = """
import os
from binascii import a2b_base64
for name in NAMES:
    if name not in os.listdir():
        os.mkdir(name)
"""

PUT_IN_PLACE = """
if all(digest(name + '.new') == expected for name, expected in DIGESTS):
    for name, _ in DIGESTS:
        os.rename(name + '.new', name)
    print(True)
else:
    print(False)
"""


def digest(data: bytes) -> bytes:
    return hashlib.sha256(data).digest()


@dataclass(frozen=True)
class Survey:
    abi: int
    """`sys.implementation._mpy`: the .mpy version and the CPU."""
    built_in: bool
    """The firmware has driftlet's user C module."""
    block_size: int
    free_blocks: int
    digests: dict[str, bytes | None]
    """Of the files that were asked about; None for one that is not there."""


def _mpremote(port: str, *commands: str, timeout: float = REPL_TIMEOUT) -> str:
    """The last line of its output."""
    command = [sys.executable, "-m", "mpremote", "connect", f"port:{port}", *commands]
    try:
        done = subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, timeout=timeout)
    except subprocess.TimeoutExpired:
        raise LinkError(f"MicroPython on {port} stopped answering; reset the board, and try again") from None
    last = ["", *(done.stdout + done.stderr).decode(errors="replace").strip().splitlines()][-1]
    if done.returncode and "raw repl" in last:
        raise LinkError(f"no MicroPython answers on {port}; flash it first, or use `driftlet flash` for C firmware")
    if done.returncode:
        raise LinkError(f"mpremote failed on {port} ({last}); reset the board, and try again")
    return last


def require(port: str) -> None:
    """Fails at once, and with advice, if mpremote or the port is not to be had."""
    if not find_spec("mpremote"):
        raise DriftletError(f"this needs mpremote: `{install_line('micropython')}`")
    SerialTransport(port).close()


def survey(port: str, names: Iterable[str]) -> Survey:
    """Stops the board's program."""
    return Survey(*ast.literal_eval(_mpremote(port, "exec", f"NAMES = {list(names)}{DIGEST}{SURVEY}")))


def copy(port: str, files: Mapping[str, bytes], board: Survey) -> None:
    """No file is replaced until all have arrived whole. They are replaced in order."""
    blocks = SPARE_BLOCKS + sum(len(data) // board.block_size + 1 for data in files.values())
    if blocks > board.free_blocks:
        short = (blocks - board.free_blocks) * board.block_size
        raise DriftletError(f"the board needs {short:,} B more for its files; remove some with `mpremote rm`")
    folders = sorted({name.rpartition("/")[0] for name in files} - {""})
    scripts = [f"NAMES = {folders}{MAKE_FOLDERS}"]
    for name, data in files.items():
        chunks = (base64.b64encode(data[start : start + CHUNK]) for start in range(0, len(data), CHUNK))
        writes = (f"file.write(a2b_base64({chunk!r}))" for chunk in chunks)
        scripts += [f"file = open('{name}.new', 'wb')", *writes, "file.close()"]
    scripts.append(f"DIGESTS = {[(name, digest(data)) for name, data in files.items()]}{DIGEST}{PUT_IN_PLACE}")
    with tempfile.TemporaryDirectory() as folder:
        commands = []
        for number, script in enumerate(scripts):
            Path(folder, str(number)).write_text(script)
            commands += ["run", str(Path(folder, str(number)))]
        timeout = REPL_TIMEOUT + sum(map(len, files.values())) / SLOWEST_COPY
        if _mpremote(port, *commands, timeout=timeout) != "True":
            raise LinkError(f"a file was damaged on its way to {port}, so none was replaced; check the cable")


def restart(transport: Transport, until_running: bool) -> None:
    """Resets the board from its REPL, softly, so that a USB port stays. If main.py fails to run, that says why."""
    transport.write(b"\x03\x02\x04")
    heard, deadline = "", transport.clock() + BOOT_TIMEOUT
    while transport.clock() < deadline:
        heard += transport.read(0.1).decode(errors="replace")
        _, reset, since = heard.partition("soft reboot")
        if reset and (not until_running or " boot protocol=" in since):
            return
        if since.endswith(">>> "):
            lines = ["no error", *since.rpartition("\nMicroPython ")[0].strip().splitlines()]
            raise DriftletError(f"the files are on the board, but main.py stopped: {lines[-1]}")
    raise LinkError("the files are on the board, but it did not start; look at it with `mpremote repl`")

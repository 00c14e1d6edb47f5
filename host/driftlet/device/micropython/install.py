"""What goes onto the board."""

import contextlib
import json
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from driftlet.device.client import Device
from driftlet.device.messages import Info
from driftlet.device.micropython import native, remote
from driftlet.device.sources import firmware_root
from driftlet.device.transport import SerialTransport
from driftlet.errors import DriftletError
from driftlet.model import Model

FOLDER_FORMAT = 1
MODULE, MAIN, SENSOR = "lib/_driftlet.mpy", "main.py", "sensor.py"
BLOB, SETTINGS = "driftlet_data/model.bin", "driftlet_data/settings.json"


@dataclass(frozen=True)
class Installation:
    info: Info | None
    """What the board runs; None if it has a main.py of its own, which was left alone."""
    has_sensor: bool


def _read(path: Path) -> bytes:
    try:
        return path.read_bytes()
    except OSError as error:
        raise DriftletError(f"cannot read {path}: {error.strerror}") from error


def install(
    port: str,
    model: Model | None = None,
    *,
    sensor: Path | None = None,
    module: Path | None = None,
    sources: Path | None = None,
    replace_main: bool = False,
    say: Callable[[str], object] = lambda text: None,
) -> Installation:
    """Copies what the board lacks, restarts it, and has it check the model's known answers.

    Unless the firmware has the user C module, it takes the native `module`, or else builds one with MicroPython's
    `sources`.
    """
    folder = firmware_root() / "micropython"
    files = {"lib/driftlet.py": _read(folder / "lib" / "driftlet.py")}
    if model:
        files[BLOB] = model.blob()
        files[SETTINGS] = json.dumps({"format": FOLDER_FORMAT, "concept": model.resident[-1]}).encode()
    if sensor:
        files[SENSOR] = _read(sensor)
    files[MAIN] = _read(folder / MAIN)
    compiled = _read(module) if module else None

    remote.require(port)
    board = remote.survey(port, [*files, MODULE, SENSOR])
    own_main = board.digests[MAIN] not in (None, remote.digest(files[MAIN])) and not replace_main
    if own_main:
        del files[MAIN]
    try:
        if not board.built_in:
            if compiled is None:
                target = native.architecture(board.abi)
                say(f"Building the module for {target}")
                compiled = native.build(target, sources)
            native.check(compiled, board.abi, str(module or "the module"))
            files = {MODULE: compiled} | files
        if changed := {name: data for name, data in files.items() if remote.digest(data) != board.digests[name]}:
            say(f"Copying {', '.join(changed)} ({sum(map(len, changed.values())):,} B)")
            remote.copy(port, changed, board)
    except DriftletError:
        # mpremote has stopped the board's program, which may have been watching a machine.
        with contextlib.suppress(DriftletError), contextlib.closing(SerialTransport(port)) as transport:
            remote.restart(transport, until_running=False)
        raise

    has_sensor = bool(sensor or board.digests[SENSOR])
    with contextlib.closing(SerialTransport(port)) as transport:
        remote.restart(transport, until_running=not own_main)
        if own_main:
            return Installation(None, has_sensor)
        with Device(transport) as device:
            if device.info().source != "none":
                device.check()
            return Installation(device.info(), has_sensor)

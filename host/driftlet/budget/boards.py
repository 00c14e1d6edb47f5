"""A board, as far as a budget needs to know it."""

import math
import tomllib
from dataclasses import dataclass, fields, replace
from pathlib import Path
from typing import Any

from driftlet.budget.costs import cpus
from driftlet.budget.quantities import parse_bytes
from driftlet.device import hardware
from driftlet.device.hardware import KB, SLOT_SIZE
from driftlet.device.transport import BAUD
from driftlet.errors import DriftletError

_SIZES = ("ram", "flash", "slot", "spare_ram")
_NEEDED = ("cpu", "clock_mhz", "ram", "flash", "active_ma", "sleep_ma")


@dataclass(frozen=True)
class Board:
    """Sizes are in bytes."""

    name: str
    cpu: str
    clock_mhz: float
    ram: int
    flash: int
    """For the program and its built-in model, beside the slots."""
    active_ma: float
    sleep_ma: float
    """With the RAM kept."""
    slot: int = SLOT_SIZE
    """Each of the two that hold updates."""
    spare_ram: int | None = None
    """The most that the application can give to driftlet, if that is less than the rule allows."""
    cycles_per_instruction: float | None = None
    """By default, the CPU's."""
    volts: float = 3.3
    baud: float = BAUD
    source: str = "round figures for the chip alone, with its radio off; not measured"
    """Of the currents."""


def _flashable(name: str, active_ma: float, sleep_ma: float) -> Board:
    own = hardware.BOARDS[name]
    return Board(
        name, own.cpu, own.clock_hz / 1e6, own.ram, own.app_flash, active_ma, sleep_ma, spare_ram=own.spare_ram
    )


BOARDS = {
    board.name: board
    for board in (
        _flashable("nano33ble", 6, 0.005),
        _flashable("esp32", 50, 0.8),
        _flashable("esp32c3", 27, 0.35),
        _flashable("esp32s3", 50, 0.25),
        Board("rp2040", "cortex-m0plus", 125, 264 * KB, 2048 * KB - 2 * SLOT_SIZE, 22, 1.5),
    )
}
_OTHER_NAMES = {"nano": "nano33ble", "nano33": "nano33ble", "nano33blesense": "nano33ble", "pico": "rp2040"}


def _known(name: str) -> Board | None:
    bare = "".join(filter(str.isalnum, name.lower())).removeprefix("arduino")
    return BOARDS.get(_OTHER_NAMES.get(bare, bare))


def _checked(key: str, value: Any) -> Any:
    keys = [field.name for field in fields(Board)]
    if key not in keys:
        raise DriftletError(f"{key!r} is no key of a board; use like, {', '.join(keys)}.")
    if key == "cpu" and str(value) not in cpus():
        raise DriftletError(f"the cpu {value!r} is unknown; use {', '.join(cpus())}.")
    if key in _SIZES:
        return parse_bytes(str(value))
    if key in ("name", "cpu", "source"):
        return str(value)
    if type(value) not in (int, float) or not 0 < value < math.inf:
        raise DriftletError(f"{key} must be a number above 0, not {value!r}.")
    return value


def _read(path: Path) -> Board:
    stated = {key.lower(): value for key, value in tomllib.loads(path.read_text("utf-8-sig")).items()}
    like = stated.pop("like", None)
    values: dict[str, Any] = {"name": path.stem} | {key: _checked(key, value) for key, value in stated.items()}
    if {"active_ma", "sleep_ma"} & set(values):
        values.setdefault("source", f"as in {path.name}")
    if like is None:
        if missing := [key for key in _NEEDED if key not in values]:
            raise DriftletError(f'it lacks {", ".join(missing)}; add them, or start from a board with like = "esp32".')
        return Board(**values)
    if not (base := _known(str(like))):
        raise DriftletError(f"there is no board {like!r} to be like; use {', '.join(BOARDS)}.")
    if "ram" in values:
        values.setdefault("spare_ram", None)
    return replace(base, **values)


def find_board(name: str) -> Board:
    """By its name, or from a TOML file.

    >>> find_board("ESP32-C3").cpu
    'rv32'
    """
    if board := _known(name):
        return board
    if not Path(name).is_file():
        raise DriftletError(f"There is no board {name!r}; use {', '.join(BOARDS)}, or a .toml file that describes one.")
    try:
        return _read(Path(name))
    except DriftletError as error:
        raise DriftletError(f"{name}: {error}") from error
    except ValueError as error:
        raise DriftletError(f"{name} is not TOML in UTF-8 ({error}); write lines such as clock_mhz = 64.") from error

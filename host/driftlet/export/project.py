"""A complete project for one board: the example, its settings, the model and the library."""

import hashlib
import json
from pathlib import Path

from driftlet.device.sources import firmware_root
from driftlet.device.toolchains import IDF, Toolchain
from driftlet.errors import DriftletError
from driftlet.export.header import to_header
from driftlet.export.sampling import Sampling
from driftlet.model import Model
from driftlet.model.folder import write_atomically

RECORD = ".driftlet-project.json"
"""What was written last time, so that the user's own changes can be told from it."""
_VERSION = 1
_LIBRARY = ("src/**/*.[ch]", "library.properties", "library.json", "CMakeLists.txt")
_EXAMPLE = ("*.ino", "*.csv", "sdkconfig.defaults", "CMakeLists.txt", "main/*.cpp", "main/CMakeLists.txt")


def _copies(source: Path, patterns: tuple[str, ...], target: str) -> dict[str, bytes]:
    paths = (path for pattern in patterns for path in source.glob(pattern))
    return {target + path.relative_to(source).as_posix(): path.read_bytes() for path in paths}


def _settings(model: Model | None, sampling: Sampling) -> str:
    include = '#include "driftlet_model.h"\n\n' if model else ""
    return f"""\
// Written by `driftlet flash`. To change it, run that again.
{include}const DriftletModel MODEL = {"DRIFTLET_MODEL" if model else "{}"};
const DriftletSampling SAMPLING = {{{sampling.rate_hz:#.7g}F, "{sampling.axes}", {sampling.units_per_g:#.7g}F}};
const uint32_t RAM_BYTES = {sampling.ram};
"""


def _platformio(toolchain: Toolchain) -> str:
    board = toolchain.board
    lines = ["[platformio]", f"src_dir = {board.example}", "lib_dir = libraries", "", f"[env:{board.name}]"]
    lines += [f"platform = {board.platformio[0]}", f"board = {board.platformio[1]}", "framework = arduino"]
    lines += ["monitor_speed = 115200"]
    if board.arduino_libraries:
        lines.append("lib_deps = " + ", ".join(f"arduino-libraries/{name}" for name in board.arduino_libraries))
    if board.idf_target:
        lines.append(f"board_build.partitions = {board.example}/partitions.csv")
    if toolchain.native_usb:
        lines.append("build_flags = -DARDUINO_USB_MODE=1 -DARDUINO_USB_CDC_ON_BOOT=1")
    return "\n".join(lines) + "\n"


def project_files(toolchain: Toolchain, model: Model | None, sampling: Sampling) -> dict[str, bytes]:
    """An ESP-IDF app; or else one folder that is both an Arduino sketchbook and a PlatformIO project."""
    root, example = firmware_root(), toolchain.board.example
    if toolchain.tool == IDF:
        files = _copies(root / "examples/esp-idf", _EXAMPLE, "") | _copies(root, _LIBRARY, "components/driftlet/")
        files["sdkconfig.defaults"] += b"CONFIG_ESP_CONSOLE_USB_SERIAL_JTAG=y\n" * toolchain.native_usb
        example = "main"
    else:
        files = _copies(root / "examples" / example, _EXAMPLE, f"{example}/")
        files |= _copies(root, _LIBRARY, "libraries/driftlet/")
        files["platformio.ini"] = _platformio(toolchain).encode()
    files[f"{example}/settings.h"] = _settings(model, sampling).encode()
    if model:
        files[f"{example}/driftlet_model.h"] = to_header(model).encode()
    return files


def _digest(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()


def _last_written(folder: Path, kind: str) -> dict[str, str]:
    if not (folder / RECORD).exists():
        if folder.exists() and any(not path.name.startswith(".") for path in folder.iterdir()):
            raise DriftletError(f"{folder} holds other files; give a new folder with -o.")
        return {}
    try:
        record = json.loads((folder / RECORD).read_bytes())
        version, was, written = record["version"], record["kind"], dict(record["files"])
    except KeyError, TypeError, ValueError:
        raise DriftletError(f"{folder / RECORD} is damaged; give a new folder with -o.") from None
    if version != _VERSION or was != kind:
        raise DriftletError(f"{folder} is a project for another board, tool or version; give a new folder with -o.")
    return written


def write_project(folder: Path, toolchain: Toolchain, model: Model | None, sampling: Sampling) -> list[str]:
    """Writes or updates the project. Files that the user has changed are never overwritten; it returns their names."""
    kind = toolchain.board.name
    if toolchain.tool == IDF:  # its sdkconfig keeps the console that it was first given
        kind += f", ESP-IDF, {'USB' if toolchain.native_usb else 'UART'}"
    files, written = project_files(toolchain, model, sampling), _last_written(folder, kind)
    wanted = {name: _digest(data) for name, data in files.items()}
    present = {name: _digest((folder / name).read_bytes()) for name in files if (folder / name).exists()}
    changed = [name for name in present if present[name] not in (written.get(name), wanted[name])]
    if clashes := [name for name in changed if wanted[name] != written.get(name)]:
        raise DriftletError(
            f"You have changed {folder / clashes[0]}, which needs writing again. Move it away, or give a new folder "
            "with -o."
        )

    def remember(digests: dict[str, str]) -> None:
        write_atomically(folder / RECORD, json.dumps({"version": _VERSION, "kind": kind, "files": digests}).encode())

    folder.mkdir(parents=True, exist_ok=True)
    remember(written)  # so that a run that is cut short can be run again
    for name, data in files.items():
        if name not in changed and present.get(name) != wanted[name]:
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            write_atomically(folder / name, data)
    for name, digest in written.items():
        stale = (folder / name).resolve()
        ours = name not in files and stale.is_relative_to(folder.resolve()) and stale.is_file()
        if ours and _digest(stale.read_bytes()) == digest:
            stale.unlink()
    remember(wanted)
    return changed

"""Building and uploading a project with the user's own arduino-cli, PlatformIO or idf.py."""

import os
import shutil
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

from driftlet.device.hardware import Hardware
from driftlet.errors import DriftletError
from driftlet.shell import command_line

_NOTES = 2
"""Standard error, where a tool's messages go."""
ARDUINO, PLATFORMIO, IDF = TOOLS = ("arduino-cli", "platformio", "idf.py")
_ESP32_INDEX = "https://espressif.github.io/arduino-esp32/package_esp32_index.json"
_INSTALL = {
    ARDUINO: "`brew install arduino-cli` (on Windows, `winget install ArduinoSA.CLI`)",
    PLATFORMIO: "`pipx install platformio`",
    IDF: "`git clone --recursive https://github.com/espressif/esp-idf`, and in that folder `./install.sh` and "
    "`. ./export.sh`",
}


def _program(tool: str) -> list[str] | None:
    if tool == IDF and (python := os.environ.get("IDF_PYTHON_ENV_PATH")) and (root := os.environ.get("IDF_PATH")):
        # Its first line would find whichever Python comes first, which may be ours.
        inside = "Scripts/python.exe" if sys.platform == "win32" else "bin/python"
        return [str(Path(python, inside)), str(Path(root, "tools", IDF))]
    path = shutil.which(tool)
    if tool == PLATFORMIO and not path:  # where its editor extension keeps it
        path = shutil.which(tool, path=os.pathsep.join(map(str, Path.home().glob(".platformio/penv/*"))))
    return [path] if path else None


def tools_for(board: Hardware) -> tuple[str, ...]:
    return TOOLS if board.idf_target else (ARDUINO, PLATFORMIO)


@dataclass(frozen=True)
class Toolchain:
    tool: str
    board: Hardware
    native_usb: bool = False
    """An ESP32 talks over its own USB port, and not over a UART."""

    def __post_init__(self) -> None:
        if self.tool not in tools_for(self.board):
            usable = " or ".join(tools_for(self.board))
            raise DriftletError(f"{self.tool} does not build for the {self.board.title}; use {usable}.")

    def build_steps(self, project: Path) -> list[list[str]]:
        """The arguments of each run of the tool."""
        if self.tool == ARDUINO:
            library = project / "libraries" / "driftlet"
            return [["compile", *self._fqbn(), "--library", str(library), str(project / self.board.example)]]
        if self.tool == PLATFORMIO:
            return [["run", "--project-dir", str(project)]]
        # Only once: set-target throws away sdkconfig, with whatever the user has set there.
        first = [["-C", str(project), "set-target", self.board.name]] * (not (project / "sdkconfig").exists())
        return [*first, ["-C", str(project), "build"]]

    def upload_step(self, project: Path, port: str) -> list[str]:
        if self.tool == ARDUINO:
            return ["upload", *self._fqbn(), "--port", port, str(project / self.board.example)]
        if self.tool == PLATFORMIO:
            return ["run", "--project-dir", str(project), "--target", "upload", "--upload-port", port]
        return ["-C", str(project), "--port", port, "flash"]

    def _fqbn(self) -> list[str]:
        return ["--fqbn", self.board.fqbn + ":CDCOnBoot=cdc" * self.native_usb]

    def spelt(self, arguments: list[str]) -> str:
        return command_line(self.tool, *arguments)

    def problem(self) -> str | None:
        """What is not installed, and how to install it."""
        program = _program(self.tool)
        if not program:
            return f"{self.tool} is not installed; install it with {_INSTALL[self.tool]}"
        if self.tool != ARDUINO:
            return None
        core, needed = self.board.fqbn.rpartition(":")[0], []
        if core not in _output([*program, "core", "list"]).split():
            index = f" --additional-urls {_ESP32_INDEX}" * bool(self.board.idf_target)
            needed += [f"{ARDUINO} core update-index{index}", f"{ARDUINO} core install {core}{index}"]
        for library in self.board.arduino_libraries:
            if library not in _output([*program, "lib", "list"]).split():
                needed.append(f"{ARDUINO} lib install {library}")
        return f"{ARDUINO} needs more for this board; run `{' && '.join(needed)}`" if needed else None

    def build(self, project: Path) -> None:
        for step in self.build_steps(project):
            self._run(step, "Its messages are above.")

    def upload(self, project: Path, port: str) -> None:
        button = "hold BOOT while it connects" if self.board.idf_target else "press its reset button twice"
        self._run(self.upload_step(project, port), f"Close any program that has {port} open, {button}, and try again.")

    def _run(self, arguments: list[str], advice: str) -> None:
        if subprocess.run([*(_program(self.tool) or [self.tool]), *arguments], stdout=_NOTES, check=False).returncode:
            raise DriftletError(f"`{self.spelt(arguments)}` failed. {advice}")


def _output(command: list[str]) -> str:
    return subprocess.run(command, capture_output=True, text=True, errors="replace", check=False).stdout


def choose_tool(board: Hardware) -> str:
    """The first that is ready for the board, or else the first that is installed, or else the easiest to install."""
    installed = [tool for tool in tools_for(board) if _program(tool)]
    return next((tool for tool in installed if not Toolchain(tool, board).problem()), [*installed, PLATFORMIO][0])

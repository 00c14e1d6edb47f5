"""MicroPython with driftlet, as a process and on emulated boards. `make micropython-tools` gets what they need."""

import contextlib
import fcntl
import functools
import os
import shutil
import subprocess
import sys
import tty
from dataclasses import dataclass
from importlib.util import find_spec
from pathlib import Path

import pytest

from support.cpus import CPUS, ROOT
from support.targets import QEMU_SERIAL, serve

BUILD = ROOT / "build/micropython"
MPY_DIR = Path(os.environ.get("MPY_DIR", BUILD / "source"))
INTERPRETER = Path(os.environ.get("MICROPYTHON", BUILD / "unix/bin/micropython"))
FIRMWARE = ROOT / "firmware/micropython"
MODEL = "driftlet_data/model.bin"
SCRIPTS = ROOT / "tests/micropython/scripts"
SCRIPT_ROOM = 1 << 13


@functools.cache
def make(target):
    """Brings one of tools/micropython.mk's targets up to date with the sources."""
    BUILD.mkdir(parents=True, exist_ok=True)
    with (BUILD / "lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        command = ["make", "-s", target, f"MICROPYTHON_PYTHON={sys.executable}"]
        subprocess.run(command, cwd=ROOT, check=True, stdout=subprocess.DEVNULL)


def module(architecture):
    make(f"micropython-module-{architecture}")
    return BUILD / architecture / "_driftlet.mpy"


@dataclass(frozen=True)
class Machine:
    name: str
    architecture: str | None
    """Of the native module; None if the firmware has the user C module."""

    def missing(self):
        tools = [] if MPY_DIR.is_dir() else ["MicroPython's sources (make micropython-tools)"]
        tools += [f"the Python package {name}" for name in ("elftools", "ar") if not find_spec(name)]
        return tools + [program for program in ("make", "gcc") if not shutil.which(program)]

    def installed(self, blob):
        """The files of a board that has driftlet."""
        files = {
            "main.py": (FIRMWARE / "main.py").read_bytes(),
            "lib/driftlet.py": (FIRMWARE / "lib/driftlet.py").read_bytes(),
            MODEL: blob,
        }
        return files | ({"lib/_driftlet.mpy": module(self.architecture).read_bytes()} if self.architecture else {})

    def start(self, blob, folder):
        return self.boot(self.installed(blob), folder)


@dataclass(frozen=True)
class Unix(Machine):
    """Its files are in `folder`, and its console is a pseudo-terminal."""

    def missing(self):
        return super().missing() + ([] if INTERPRETER.exists() else ["micropython (make micropython-tools)"])

    def _prepare(self, files, folder):
        for name, data in files.items():
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            (folder / name).write_bytes(data)
        return {"args": [INTERPRETER, "main.py"], "cwd": folder, "env": {"MICROPYPATH": "lib"}}

    @contextlib.contextmanager
    def boot(self, files, folder):
        console, port = os.openpty()
        tty.setraw(port)
        process = subprocess.Popen(**self._prepare(files, folder), stdin=console, stdout=console)
        try:
            yield os.ttyname(port)
        finally:
            process.kill()
            process.wait()
            os.close(console)
            os.close(port)

    def run(self, files, folder):
        """What main.py prints."""
        done = subprocess.run(**self._prepare(files, folder), input="", capture_output=True, text=True, timeout=60)
        if done.returncode:
            raise RuntimeError(f"main.py ended with status {done.returncode}:\n{done.stdout}{done.stderr}")
        return done.stdout


@dataclass(frozen=True)
class Emulated(Machine):
    """Its files are on littlefs, in memory that outlasts a soft reset."""

    board: str
    cpu_name: str

    @property
    def cpu(self):
        return CPUS[self.cpu_name]

    def missing(self):
        return super().missing() + self.cpu.missing()

    def image(self, files, folder):
        """The firmware, and the port's file: a script that mounts the disk, and the files for its first boot."""
        make(f"micropython-board-{self.board}")
        sizes = [(name, len(data)) for name, data in files.items()]
        script = f"START, FILES = {self.cpu.files_address + SCRIPT_ROOM}, {sizes}\n"
        script += (SCRIPTS / "mount.py").read_text()
        file = folder / f"{self.name}.bin"
        file.write_bytes(script.encode().ljust(SCRIPT_ROOM, b"\0") + b"".join(files.values()))
        return BUILD / self.board / "firmware.elf", file

    def boot(self, files, folder):
        return serve([*self.cpu.emulator(*self.image(files, folder)), *QEMU_SERIAL])

    def run(self, files, folder):
        """What main.py prints, with the instruction counter on. An exception raises RuntimeError."""
        main = "import sys\ntry:\n import script\n print('exit=0')\nexcept Exception as error:\n"
        main += " sys.print_exception(error)\n print('exit=1')"
        return self.cpu.run(*self.image(files | {"script.py": files["main.py"], "main.py": main.encode()}, folder))


UNIX = Unix("micropython-x64", "x64")
CORTEX_M4 = Emulated("micropython-armv7emsp", "armv7emsp", "cortex-m4", "cortex-m4")
RV32 = Emulated("micropython-rv32imc", "rv32imc", "rv32", "rv32")
BUILT_IN = Emulated("micropython-built-in", None, "built-in", "cortex-m4")
THUMB = Emulated("micropython-armv6m", "armv6m", "cortex-m4", "cortex-m4")
"""The RP2040's module, whose instructions the Cortex-M4F also has."""


def on(*machines):
    """Gives each to a test in turn, as the fixture `machine`."""
    return pytest.mark.parametrize("machine", machines, indirect=True, ids=lambda machine: machine.name)

"""The Arduino library and its Nano 33 BLE wrapper, built by arduino-builder, on QEMU's Cortex-M4F."""

import contextlib
import shutil
import struct
import subprocess
from collections.abc import Iterator
from pathlib import Path

from support.cpus import CPUS, PORTS, ROOT
from support.targets import QEMU_SERIAL, serve

SUPPORT, CPU = ROOT / "tests/support", CPUS["cortex-m4"]


class Arduino:
    name = "arduino"

    def missing(self) -> list[str]:
        programs = ("arduino-builder", "arduino-ctags", "arm-none-eabi-g++")
        return CPU.missing() + [program for program in programs if not shutil.which(program)]

    def build(self, sketch: Path, library: Path, folder: Path) -> Path:
        """`library` is installed as it is."""
        platform = folder / "hardware/driftlet/qemu"
        core = platform / "cores/arduino"
        shutil.copytree(SUPPORT / "vendors", core)
        for file in (SUPPORT / "arduino/main.cpp", PORTS / "cortex-m4/port.c", *PORTS.glob("[bp]*.[ch]")):
            shutil.copy(file, core)
        for file in (PORTS / "sections.ld", *SUPPORT.glob("arduino/*.txt"), SUPPORT / "arduino/constructors.ld"):
            shutil.copy(file, platform)
        shutil.copytree(library, folder / "libraries/driftlet")
        (build := folder / "build").mkdir()
        places = ["-hardware", "/usr/share/arduino-builder", "-hardware", folder / "hardware", "-tools", "/usr/bin"]
        places += ["-libraries", folder / "libraries", "-build-path", build]
        subprocess.run(["arduino-builder", *places, "-fqbn", "driftlet:qemu:an386", sketch], check=True)
        return build / "sketch.elf"

    @contextlib.contextmanager
    def start(self, blob: bytes, folder: Path) -> Iterator[str]:
        (folder / "Suite").mkdir()
        sketch = Path(shutil.copy(SUPPORT / "arduino/Suite.ino", folder / "Suite"))
        program = self.build(sketch, ROOT / "firmware", folder)
        (file := folder / "arduino.bin").write_bytes(struct.pack("<I", len(blob)) + blob)
        with serve([*CPU.emulator(program, file), *QEMU_SERIAL]) as url:
            yield url


TARGETS = [Arduino()]

"""firmware/ports/main.c, as a process with sanitizers and on each emulated CPU."""

import contextlib
import shutil
import struct
import subprocess
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from support.cpus import C_FLAGS, CORE, CPUS, PORTS, Cpu
from support.targets import QEMU_SERIAL, serve

SLOT_SIZE = 1 << 18
SANITIZERS = ["-fsanitize=address,undefined", "-fno-sanitize-recover=all"]
SOURCES = [PORTS / "main.c", *CORE]


@dataclass
class Port:
    name: str
    cpu: Cpu | None = None
    _program: Path | None = None

    def missing(self) -> list[str]:
        return self.cpu.missing() if self.cpu else [program for program in ["cc"] if not shutil.which(program)]

    def build(self, folder: Path) -> Path:
        """Compiles once for each process."""
        if not (self._program and self._program.exists()):
            program = folder / f"{self.name}.elf"
            if self.cpu:
                self.cpu.build(SOURCES, program)
            else:
                sources = [*SOURCES, PORTS / "posix/port.c"]
                subprocess.run(["cc", *C_FLAGS, "-O1", *SANITIZERS, *sources, "-o", program], check=True)
            self._program = program
        return self._program

    @contextlib.contextmanager
    def start(self, blob: bytes, folder: Path, readings: np.ndarray | None = None, channels: int = 0) -> Iterator[str]:
        """The sensor gives `readings`, shaped (readings, channels), at the boot. An empty `blob` needs `channels`."""
        count, data = (0, b"") if readings is None else (len(readings), readings.tobytes())
        setup = struct.pack("<4I", SLOT_SIZE, len(blob), channels, count)
        (folder / f"{self.name}.bin").write_bytes(setup + bytes(2 * SLOT_SIZE) + blob + bytes(-len(blob) % 4) + data)
        with self.boot(folder) as url:
            yield url

    def boot(self, folder: Path) -> contextlib.AbstractContextManager[str]:
        """Runs on the file that `start` made. On posix, its flash is as the last run left it."""
        program, file = self.build(folder), folder / f"{self.name}.bin"
        if self.cpu:
            return serve([*self.cpu.emulator(program, file), *QEMU_SERIAL])
        return serve([str(program)], {"DRIFTLET_FILE": str(file)})


TARGETS = [Port("posix"), *(Port(name, cpu) for name, cpu in CPUS.items())]

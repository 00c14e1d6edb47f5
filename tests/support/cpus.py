"""How to compile for each emulated CPU, and run the result. Tests and benchmarks share it.

cpu = CPUS["cortex-m4"]
output = cpu.run(cpu.build([Path("main.c"), *CORE], Path("build/main.elf"), ["-O2"]))
"""

import atexit
import functools
import shutil
import subprocess
import tempfile
import threading
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from subprocess import DEVNULL, PIPE

ROOT = Path(__file__).resolve().parents[2]
SOURCE, PORTS = ROOT / "firmware/src", ROOT / "firmware/ports"
CORE = sorted(SOURCE.glob("*.c"))
C_FLAGS = ["-std=c99", "-g", "-Wall", "-Wextra", "-Werror", f"-I{SOURCE}", f"-I{PORTS}"]


@functools.cache
def _folder(command: tuple[str, ...]) -> str:
    atexit.register(shutil.rmtree, folder := tempfile.mkdtemp())
    return folder


@functools.cache
def _object(command: tuple[str, ...], source: Path) -> Path:
    path = Path(_folder(command), f"{source.stem}.o")
    subprocess.run([*command, "-c", source, "-o", path], check=True)
    return path


@dataclass(frozen=True)
class Cpu:
    name: str
    prefix: str
    """Of gcc, size, nm and objdump."""
    flags: str
    libraries: str
    machine: str
    origin: int
    """Where the image starts in RAM."""
    count_shift: int
    """QEMU's `-icount shift`, which the port's `port_count` assumes."""

    @property
    def files_address(self) -> int:
        """Of `port_files`: 3 MB that start-up leaves alone."""
        return self.origin + 0x100000

    def missing(self) -> list[str]:
        """The programs that are not installed."""
        return [program for program in (f"{self.prefix}gcc", self.machine.split()[0]) if not shutil.which(program)]

    def compiler(self) -> list[str]:
        sections = ["-ffunction-sections", "-fdata-sections"]
        return [f"{self.prefix}gcc", *self.flags.split(), *C_FLAGS, "-ffreestanding", *sections]

    def compiled(self, sources: Sequence[Path], flags: Sequence[str] = ("-Os",)) -> list[Path]:
        """`sources`, with object files for those of the core. Each is compiled once in a process."""
        command = (*self.compiler(), *flags)
        return [_object(command, source) if source in CORE else source for source in sources]

    def build(self, sources: Sequence[Path], elf: Path, flags: Sequence[str] = ("-Os",)) -> Path:
        """Compiles `sources`, one of which has `int main(void)`, with the port. Leaves a link map beside `elf`."""
        elf.parent.mkdir(parents=True, exist_ok=True)
        port = [PORTS / self.name / "port.c", PORTS / "bare.c", PORTS / "print.c"]
        linker = f"-Wl,--gc-sections,--defsym=port_origin={self.origin},-Map={elf.with_suffix('.map')}"
        link = ["-nostdlib", linker, "-Wl,--no-warn-rwx-segments", f"-T{PORTS / 'sections.ld'}"]
        subprocess.run(
            [
                *self.compiler(),
                *flags,
                *self.compiled(sources, flags),
                *port,
                *link,
                *self.libraries.split(),
                "-o",
                elf,
            ],
            check=True,
        )
        return elf

    def emulator(self, elf: Path, file: Path | None = None) -> list[str]:
        """QEMU's command line, without a serial port. `file` appears in memory at `port_files`."""
        loader = ["-device", f"loader,file={file},addr={self.files_address},force-raw=on"] if file else []
        bare = ["-display", "none", "-monitor", "none", "-nic", "none"]
        return [*self.machine.split(), *bare, "-kernel", str(elf), *loader]

    def run(self, elf: Path, file: Path | None = None, timeout: float = 60) -> str:
        """Runs main to its end with the instruction counter on, and returns what it printed."""
        command = [*self.emulator(elf, file), "-serial", "stdio", "-icount", f"shift={self.count_shift},sleep=off"]
        lines = []
        with subprocess.Popen(command, stdin=DEVNULL, stdout=PIPE, stderr=PIPE, text=True) as qemu:
            watchdog = threading.Timer(timeout, qemu.kill)
            watchdog.start()
            for line in qemu.stdout:
                lines.append(line)
                if line.startswith("exit="):
                    break
            watchdog.cancel()
            qemu.kill()
            complaints = qemu.stderr.read()
        if lines[-1:] != ["exit=0\n"]:
            raise RuntimeError(f"{elf.name} did not end well on {self.name}:\n{complaints}{''.join(lines[-20:])}")
        return "".join(lines[:-1])


CPUS = {
    cpu.name: cpu
    for cpu in (
        Cpu(
            name="cortex-m4",
            prefix="arm-none-eabi-",
            flags="-mcpu=cortex-m4 -mthumb -mfpu=fpv4-sp-d16 -mfloat-abi=softfp",
            libraries="-lc -lgcc",
            machine="qemu-system-arm -M mps2-an386",
            origin=0,
            count_shift=8,
        ),
        Cpu(
            name="xtensa",
            prefix="xtensa-lx106-elf-",
            flags="-mtext-section-literals",
            libraries="-lgcc",
            machine="qemu-system-xtensa -M lx60-nommu -cpu lx106",
            origin=0x60000000,
            count_shift=8,
        ),
        Cpu(
            name="rv32",
            prefix="riscv64-unknown-elf-",
            flags="-march=rv32imc -misa-spec=2.2 -mabi=ilp32",
            libraries="-lgcc",
            machine="qemu-system-riscv32 -M virt -bios none",
            origin=0x80000000,
            count_shift=0,
        ),
    )
}

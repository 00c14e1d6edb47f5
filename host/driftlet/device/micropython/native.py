"""The native module, `_driftlet.mpy`: which one a board needs, and how to build it."""

import os
import shutil
import subprocess
import sys
import tempfile
from importlib.util import find_spec
from pathlib import Path

from driftlet.device.sources import firmware_root
from driftlet.errors import DriftletError
from driftlet.shell import install_line

ARCHITECTURES = {
    2: "x64",
    4: "armv6m",
    5: "armv7m",
    6: "armv7m",
    7: "armv7emsp",
    8: "armv7emdp",
    10: "xtensawin",
    11: "rv32imc",
}
"""By MicroPython's number for the CPU."""
THUMB = range(4, 9)
"""Each of these runs the modules of those before it."""

ARM = ("arm-none-eabi-gcc", "on Debian or Ubuntu, `apt install gcc-arm-none-eabi libnewlib-arm-none-eabi`")
COMPILERS = {
    "x64": ("gcc", "on Debian or Ubuntu, `apt install gcc`"),
    "xtensawin": ("xtensa-esp32-elf-gcc", "install ESP-IDF, and run its export script"),
    "rv32imc": (
        "riscv64-unknown-elf-gcc",
        "on Debian or Ubuntu, `apt install gcc-riscv64-unknown-elf picolibc-riscv64-unknown-elf`",
    ),
}
BUILD_IN = "build driftlet into the firmware instead (docs/micropython.md)"


def architecture(abi: int) -> str:
    """Of a board whose `sys.implementation._mpy` is `abi`.

    >>> architecture(7942)
    'armv7emsp'
    """
    if (name := ARCHITECTURES.get(abi >> 10 & 15)) is None:
        raise DriftletError(f"this board's MicroPython can load none of driftlet's native modules; {BUILD_IN}")
    return name


def check(module: bytes, abi: int, name: str) -> None:
    """Refuses a module that the board would refuse."""
    if len(module) < 4 or module[:1] != b"M" or not module[2] >> 2 & 15:
        raise DriftletError(f"{name} is no native .mpy; leave out --module to build one")
    made, needed = module[2] >> 2 & 15, abi >> 10 & 15
    if made != needed and not (made in THUMB and needed in THUMB and made < needed):
        found = ARCHITECTURES.get(made, "another CPU")
        raise DriftletError(f"{name} is for {found}, and the board needs {architecture(abi)}; build it for that")
    if (module[1], module[2] & 3) != (abi & 255, abi >> 8 & 3):
        raise DriftletError(
            f"{name} has .mpy version {module[1]}.{module[2] & 3}, and the board takes {abi & 255}.{abi >> 8 & 3}; "
            "update the board's MicroPython, or build with the sources of its version"
        )


def build(target: str, sources: Path | None) -> bytes:
    """For the architecture `target`. `sources` is MicroPython's source folder."""
    if sources is None or not (sources / "py" / "dynruntime.mk").is_file():
        raise DriftletError(
            f"building the {target} module needs MicroPython's sources: "
            "`git clone --depth 1 https://github.com/micropython/micropython`, and give that folder as --sources"
        )
    for program, advice in (COMPILERS.get(target, ARM), ("make", "on Debian or Ubuntu, `apt install make`")):
        if not shutil.which(program):
            raise DriftletError(f"building the {target} module needs {program}: {advice}")
    if not all(find_spec(package) for package in ("elftools", "ar")):
        raise DriftletError(f"MicroPython's linker needs two more packages: `{install_line('micropython')}`")
    with tempfile.TemporaryDirectory() as name:
        # make cannot take a path with a space, so everything is reached from here.
        folder = Path(name)
        for part in ("src", "micropython"):
            shutil.copytree(firmware_root() / part, folder / part, ignore=shutil.ignore_patterns("build"))
        (folder / "sources").symlink_to(sources.resolve())
        settings = [f"ARCH={target}", "MPY_DIR=../sources", "OUT=../out", 'PYTHON="$$DRIFTLET_PYTHON"']
        done = subprocess.run(
            ["make", "-s", "-C", folder / "micropython", *settings],
            env={**os.environ, "DRIFTLET_PYTHON": sys.executable},
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
        )
        if done.returncode:
            errors = [line for line in done.stdout.splitlines() if "error" in line.lower()]
            cause = errors[0] if errors else f"make ended with status {done.returncode}"
            raise DriftletError(f"the {target} module did not build ({cause}); use MicroPython 1.25 or later")
        return (folder / "out" / "_driftlet.mpy").read_bytes()

"""The flash and the stack of everything that driftlet.h offers, on Cortex-M4."""

import re
import subprocess
from collections.abc import Sequence
from functools import cache
from pathlib import Path

from support.cpus import CORE, CPUS, SOURCE

_CPU = CPUS["cortex-m4"]
_PUBLIC = re.findall(r"^(?!static)\w[\w *]*\b(driftlet_\w+)\(", (SOURCE / "driftlet.h").read_text(), re.MULTILINE)


def link_library(elf: Path, flags: Sequence[str]) -> Path:
    """The core alone, with what it needs of the C library."""
    roots = [f"-Wl,--require-defined={name}" for name in _PUBLIC]
    link = ["-nostdlib", "-Wl,--gc-sections,--entry=driftlet_start", *roots, *_CPU.libraries.split()]
    subprocess.run([*_CPU.compiler(), *flags, *CORE, *link, "-o", elf], check=True)
    return elf


def flash_bytes(elf: Path) -> int:
    text, data = subprocess.check_output([f"{_CPU.prefix}size", elf], text=True).splitlines()[1].split()[:2]
    return int(text) + int(data)


def stack_bytes(elf: Path) -> int:
    """An upper bound: the deepest chain of calls, whether or not it can happen. The user's callbacks are left out."""
    listing = subprocess.check_output([f"{_CPU.prefix}objdump", "-d", "--no-show-raw-insn", elf], text=True)
    parts = re.split(r"^\w+ <(.+)>:$", listing, flags=re.MULTILINE)
    bodies: dict[str, str] = {}
    for name, body in zip(parts[1::2], parts[2::2], strict=True):
        bodies[name] = max(bodies.get(name, ""), body, key=_frame)  # static functions may share a name

    @cache
    def depth(name: str) -> int:
        callees = set(re.findall(r"\tb[a-z.]*\t\w+ <([^+>]+)>", bodies[name])) - {name}
        return _frame(bodies[name]) + max(map(depth, callees), default=0)

    return max(map(depth, _PUBLIC))


def _frame(body: str) -> int:
    pushed = re.findall(r"\t(?:push(?:\.w)?\t|stmdb\tsp!, )\{(.*)\}", body)
    taken = re.findall(r"\tsubw?(?:\.w)?\tsp, (?:sp, )?#(\d+)", body) + re.findall(r"\[sp, #-(\d+)\]!", body)
    doubles = re.findall(r"\tvpush\t\{d(\d+)(?:-d(\d+))?\}", body)
    taken += [8 * (int(last or first) - int(first) + 1) for first, last in doubles]
    return sum(4 * len(registers.split(",")) for registers in pushed) + sum(map(int, taken))

"""The flash and the stack of everything that driftlet.h offers; by default, on Cortex-M4."""

import re
import subprocess
from collections.abc import Sequence
from functools import cache
from pathlib import Path

from support.cpus import CORE, CPUS, PORTS, SOURCE, Cpu

_CPU = CPUS["cortex-m4"]
_PUBLIC = re.findall(r"^(?!static)\w[\w *]*\b(driftlet_\w+)\(", (SOURCE / "driftlet.h").read_text(), re.MULTILINE)


def link_library(elf: Path, flags: Sequence[str] = ("-Os",), cpu: Cpu = _CPU, more: Sequence[str] = ()) -> Path:
    """The core alone, with what it needs of the C library. `more` names functions to link besides."""
    roots = [f"-Wl,--require-defined={name}" for name in (*_PUBLIC, *more)]
    link = ["-nostdlib", "-Wl,--gc-sections,--entry=driftlet_start", *roots, *cpu.libraries.split()]
    subprocess.run(
        [*cpu.compiler(), *flags, *cpu.compiled(CORE, flags), PORTS / "bare.c", *link, "-o", elf], check=True
    )
    return elf


def flash_bytes(elf: Path, cpu: Cpu = _CPU) -> int:
    text, data = subprocess.check_output([f"{cpu.prefix}size", elf], text=True).splitlines()[1].split()[:2]
    return int(text) + int(data)


def stack_bytes(elf: Path, cpu: Cpu = _CPU, roots: Sequence[str] = _PUBLIC) -> int:
    """An upper bound: the deepest chain of calls, whether or not it can happen. The user's callbacks are left out."""
    listing = subprocess.check_output([f"{cpu.prefix}objdump", "-d", "--no-show-raw-insn", elf], text=True)
    parts = re.split(r"^\w+ <(.+)>:$", listing, flags=re.MULTILINE)
    bodies: dict[str, str] = {}
    for name, body in zip(parts[1::2], parts[2::2], strict=True):
        bodies[name] = max(body, bodies.get(name, ""), key=_frame)  # static functions may share a name

    @cache
    def depth(name: str) -> int:
        callees = set(re.findall(r"\t(?:b[a-z.]*|j\w*|call0)\t(?:\S+ # )?\w+ <([^+>]+)>", bodies[name])) - {name}
        return _frame(bodies[name]) + max(map(depth, callees), default=0)

    return max(map(depth, roots))


def _frame(body: str) -> int:
    pushed = re.findall(r"\t(?:push(?:\.w)?\t|stmdb\tsp!, )\{(.*)\}", body)
    taken = re.findall(r"\tsubw?(?:\.w)?\tsp, (?:sp, )?#(\d+)", body) + re.findall(r"\[sp, #-(\d+)\]!", body)
    taken += re.findall(r"\t(?:addi?\tsp,sp,|addm?i\ta1, a1, )-(\d+)", body)  # RV32 and Xtensa
    taken += re.findall(r"\tmovi(?:\.n)?\ta9, (\w+)\n(?:.*\n){0,3}?.*\tsub\ta1, a1, a9", body)
    doubles = re.findall(r"\tvpush\t\{d(\d+)(?:-d(\d+))?\}", body)
    taken += [8 * (int(last or first) - int(first) + 1) for first, last in doubles]
    return sum(4 * len(registers.split(",")) for registers in pushed) + sum(int(str(size), 0) for size in taken)

"""Cortex-M4 cycles, modelled from a trace, with the timings of Arm's reference manual and no flash wait states."""

import subprocess
from collections import Counter
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

import capstone
import unicorn as _unicorn

from support.cpus import CPUS

unicorn: Any = _unicorn  # it has no type annotations
_CPU = CPUS["cortex-m4"]
_REFILL = 2
"""Cycles to fill the pipeline after a jump: 1 to 3."""
_DIVIDE = 7
"""2 to 12."""


@dataclass(frozen=True)
class Span:
    """The code between two calls of `port_count`."""

    cycles: int
    instructions: Counter[str]
    """By function."""


def _cycles(code: list[capstone.CsInsn]) -> int:
    total, after_load = 0, False
    for instruction in code:
        name = instruction.mnemonic
        if name.startswith(("ldm", "stm", "push", "pop")):
            total += 2 + instruction.op_str.split("{")[1].count(",")
        elif name.startswith(("ldrd", "strd")):
            total += 3
        elif name.startswith("ldr"):
            total += 1 if after_load else 2  # neighbouring loads overlap
        elif name.startswith(("udiv", "sdiv")):
            total += _DIVIDE
        else:
            total += 2 if name.startswith(("mla", "mls")) else 1
        after_load = name.startswith("ldr") and not name.startswith("ldrd")
    return total


def trace(elf: Path, file: Path) -> list[Span]:
    """Runs `elf` as QEMU does, with `file` at `port_files`. Gives a span for each pair of calls of `port_count`."""
    image = elf.with_suffix(".bin")
    subprocess.run([f"{_CPU.prefix}objcopy", "-O", "binary", elf, image], check=True)
    symbols = [
        line.split() for line in subprocess.check_output([f"{_CPU.prefix}nm", "-n", elf], text=True).splitlines()
    ]
    addresses = {name: int(address, 16) & ~1 for address, _, name in symbols}
    code = image.read_bytes()
    disassembler = capstone.Cs(capstone.CS_ARCH_ARM, capstone.CS_MODE_THUMB | capstone.CS_MODE_MCLASS)

    @cache
    def cost(address: int, size: int) -> tuple[str, int, int]:
        block = list(disassembler.disasm(code[address : address + size], address))
        function = next(name for start, _, name in reversed(symbols) if int(start, 16) & ~1 <= address)
        return function, len(block), _cycles(block)

    spans: list[Span] = []
    functions: Counter[str] = Counter()
    counting, cycles, expected = False, 0, 0

    def enter(_machine: Any, address: int, size: int, _data: None) -> None:
        nonlocal counting, cycles, expected, functions
        if address == addresses["port_count"]:
            if counting:
                spans.append(Span(cycles, functions))
            counting, cycles, functions = not counting, 0, Counter()
        elif counting:
            function, instructions, block_cycles = cost(address, size)
            functions[function] += instructions
            cycles += block_cycles + _REFILL * (address != expected)
        expected = address + size

    machine = unicorn.Uc(unicorn.UC_ARCH_ARM, unicorn.UC_MODE_THUMB | unicorn.UC_MODE_MCLASS)
    machine.ctl_set_cpu_model(unicorn.arm_const.UC_CPU_ARM_CORTEX_M4)
    machine.mem_map(0, 0x400000)
    machine.mem_map(0x40000000, 0x10000)  # as plain memory, the UART is always ready and the timer stands still
    machine.mem_write(0, code)
    machine.mem_write(_CPU.files_address, file.read_bytes())
    machine.reg_write(unicorn.arm_const.UC_ARM_REG_SP, addresses["port_stack_top"])
    machine.reg_write(unicorn.arm_const.UC_ARM_REG_LR, addresses["port_fault"] | 1)
    machine.hook_add(unicorn.UC_HOOK_BLOCK, enter)
    machine.emu_start(addresses["main"] | 1, addresses["port_fault"])
    return spans


def between_counts(elf: Path, file: Path) -> list[int]:
    """The cycles of each span. The first is an empty one, which the mains use to measure their own overhead."""
    empty, *spans = trace(elf, file)
    return [span.cycles - empty.cycles for span in spans]

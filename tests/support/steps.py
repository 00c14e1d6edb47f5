"""What whole models take on the emulated CPUs, for `make costs` and for the tests of its result."""

import re
import struct
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from driftlet.model import Model
from support.cpus import CORE, CPUS, Cpu

BUDGET_CPUS = CPUS | {"cortex-m0plus": replace(CPUS["cortex-m4"], flags="-mcpu=cortex-m0plus -mthumb")}
"""The emulated Cortex-M4 runs the smaller CPU's code too."""
_FILE_SIZE = 3 << 20


@dataclass(frozen=True)
class Counts:
    state_bytes: int
    ram_bytes: int
    """That the config must give."""
    instructions: dict[str, float]
    """By case, for those that the windows showed."""


def build_steps(cpu: Cpu, folder: Path) -> Path:
    return cpu.build([Path(__file__).with_name("steps.c"), *CORE], folder / "steps.elf")


def _packed(model: Model, windows: np.ndarray) -> bytes:
    header = struct.pack("<3I", len(model.blob()), model.resident[-1], len(windows))
    return header + model.blob() + b"".join(window.tobytes() + bytes(-window.nbytes % 4) for window in windows)


def _counts(state: int, report: str, quiet_windows: int) -> Counts:
    lines = re.findall(r"(quiet|drifted)=(\d+)", report)
    quiet = [int(count) for kind, count in lines[:quiet_windows] if kind == "quiet"]
    drifted = [int(count) for kind, count in lines[quiet_windows:] if kind == "drifted"][1:]
    cases = {"mean": np.mean(quiet), "p95": np.quantile(quiet, 0.95)} if len(quiet) == quiet_windows else {}
    return Counts(state, int(report.split()[0]), cases | ({"drifted": np.mean(drifted)} if drifted else {}))


def count_steps(cpu: Cpu, elf: Path, jobs: Sequence[tuple[Model, np.ndarray, np.ndarray]]) -> list[Counts]:
    """A job is a model, windows that it takes as normal, and windows that raise drift."""
    files = [b""]
    for model, quiet, changed in jobs:
        job = _packed(model, np.concatenate([quiet, changed]))
        if len(files[-1]) + len(job) >= _FILE_SIZE:
            files.append(b"")
        files[-1] += job
    reports = []
    for data in files:
        elf.with_suffix(".jobs").write_bytes(data + bytes(4))
        state, *parts = cpu.run(elf, elf.with_suffix(".jobs")).split("ram=")
        reports += parts
    size = int(state.removeprefix("state="))
    return [_counts(size, report, len(job[1])) for report, job in zip(reports, jobs, strict=True)]

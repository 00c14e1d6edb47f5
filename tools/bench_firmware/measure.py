"""Builds for one CPU, and counts. Every run's output is checked against the host's."""

import struct
import zlib
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from bench_firmware import cycles, footprint, workloads
from driftlet.core.monitor import KINDS, CoreMonitor
from support.cpus import CORE, CPUS, ROOT, Cpu
from support.jobs import KERNELS, MAIN, run_jobs

BUILD = ROOT / "build/bench"
OPTIONAL = {
    "value": ["driftlet_blob_readout"],
    "summary": ["driftlet_summary_transmit"],
    "guard": ["driftlet_guard_start", "driftlet_guard_take", "driftlet_guard_challenge"],
}
"""The parts that a program links only if it calls them."""


@dataclass(frozen=True)
class Run:
    """Of a device over a stream."""

    instructions: np.ndarray
    results: np.ndarray
    ram: int
    """Without the stack."""
    file: Path


def run_device(cpu: Cpu, elf: Path, name: str, blob: bytes, windows: np.ndarray) -> Run:
    results = CoreMonitor(blob).run(windows)
    file = BUILD / f"{name}.stream"
    file.write_bytes(struct.pack("<2I", len(blob), len(windows)) + blob + windows.tobytes())
    ram, *numbers = (int(line.split("=")[1]) for line in cpu.run(elf, file).splitlines())
    if numbers[1::2] != [zlib.crc32(result.tobytes()) for result in results]:
        raise SystemExit(f"{cpu.name} does not give the host's results on the stream '{name}'.")
    return Run(np.array(numbers[::2]), results, ram, file)


def device_path(name: str, flag: str) -> Path:
    return BUILD / f"device-{name}{flag}.elf"


def _mean(counts: Sequence[int] | np.ndarray) -> int:
    return round(float(np.mean(counts)))


def measure(name: str, flag: str, with_cycles: bool) -> dict[str, int]:
    """Figures by dotted name. Lower is better for each."""
    cpu, jobs = CPUS[name], workloads.kernel_jobs()
    kernels = cpu.build([MAIN, *KERNELS], BUILD / f"kernels-{name}{flag}.elf", flag.split())
    counts = run_jobs(cpu, kernels, list(jobs.values()))
    figures = dict(zip(jobs, map(_mean, counts), strict=True))

    device = cpu.build([Path(__file__).with_name("device.c"), *CORE], device_path(name, flag), flag.split())
    one, full = workloads.ONE_CONCEPT.read_bytes(), workloads.FULL_TABLE.read_bytes()
    quiet, changing = workloads.quiet_stream(), workloads.changing_stream()
    usual = run_device(cpu, device, "usual", one, quiet)
    crowded = run_device(cpu, device, "crowded", full, quiet)
    drift = run_device(cpu, device, "drift", one, changing)
    recall = run_device(cpu, device, "recall", full, changing)
    if usual.results["drifted"].any() or KINDS.index("recall") not in recall.results["kind"]:
        raise SystemExit("The streams no longer give the events that are to be measured; see workloads.py.")
    searching = recall.results["drifted"] & drift.results["drifted"] & (recall.results["kind"] == 0)
    further = workloads.CONCEPTS - 1
    figures |= {
        "step": _mean(usual.instructions),
        "step_slowest": int(usual.instructions.max()),
        "step_full_table": _mean(crowded.instructions),
        "step_drifted": _mean(drift.instructions[searching]),
        "step_worst": int(recall.instructions.max()),
        "concept.instructions": _mean((recall.instructions - drift.instructions)[searching] / further),
    }
    if name == "cortex-m4":
        library = footprint.link_library(BUILD / f"library{flag}.elf", flag.split())
        stack = footprint.stack_bytes(library)
        figures |= {
            "code_bytes": footprint.flash_bytes(library),
            "ram_bytes": usual.ram + stack,
            "stack_bytes": stack,
            "model_bytes": len(one),
            "concept.ram_bytes": (recall.ram - usual.ram) // further,
            "concept.flash_bytes": (len(full) - len(one)) // further,
        }
        for part, calls in OPTIONAL.items():
            larger = footprint.link_library(BUILD / f"{part}{flag}.elf", flag.split(), more=calls)
            figures[f"optional.{part}_bytes"] = footprint.flash_bytes(larger) - figures["code_bytes"]
    if with_cycles:
        spans = iter(cycles.between_counts(kernels, kernels.with_suffix(".jobs")))
        for job, runs in zip(jobs, counts, strict=True):
            figures[f"cycles.{job}"] = _mean([next(spans) for _ in runs])
        figures["cycles.step"] = _mean(cycles.between_counts(device, usual.file))
        figures["cycles.step_worst"] = max(cycles.between_counts(device, recall.file))
    return figures

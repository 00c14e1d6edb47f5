"""Runs networks and features on an emulated CPU, through jobs.c."""

import struct
import zlib
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from driftlet.model.features import Features
from driftlet.model.network import Network
from support.cpus import SOURCE, Cpu

MAIN = Path(__file__).with_suffix(".c")
_MODULES = (
    "block columns crc dense dsp_block dsp_dense dsp_fft dsp_vector factor features fft health signal tables vector"
)
KERNELS = [SOURCE / f"driftlet_{name}.c" for name in _MODULES.split()]
_NETWORK, _FEATURES = 1, 2


@dataclass(frozen=True)
class Job:
    packed: bytes
    crcs: list[int]
    """Of what the host gives for each input."""


def _job(kind: int, packed: bytes, inputs: np.ndarray, crcs: list[int]) -> Job:
    rows = inputs.reshape(len(inputs), -1).view(np.uint8)
    rows = np.pad(rows, ((0, 0), (0, -rows.shape[1] % 4)), constant_values=0x5A)
    return Job(struct.pack("<4I", kind, len(packed), *rows.shape) + packed + rows.tobytes(), crcs)


def network_job(network: Network, inputs: np.ndarray) -> Job:
    crcs = [zlib.crc32(row.astype("<i2").tobytes()) for row in network.run(inputs)]
    return _job(_NETWORK, network.pack(), inputs.astype("<i2"), crcs)


def features_job(features: Features, windows: np.ndarray) -> Job:
    crcs = [zlib.crc32(row.tobytes(), int(fault)) for row, fault in zip(*features.extract(windows), strict=True)]
    return _job(_FEATURES, features.pack(), windows, crcs)


def run_jobs(cpu: Cpu, elf: Path, jobs: Sequence[Job]) -> list[list[int]]:
    """Each job's instructions for each input. Raises if an output is not the host's. Leaves the jobs beside `elf`."""
    file = elf.with_suffix(".jobs")
    file.write_bytes(b"".join(job.packed for job in jobs) + bytes(4))
    numbers = (int(line.split("=")[1]) for line in cpu.run(elf, file).splitlines())
    counts = []
    for index, job in enumerate(jobs):
        runs = [(next(numbers), next(numbers)) for _ in job.crcs]
        if [crc for _, crc in runs] != job.crcs:
            raise AssertionError(f"job {index} does not give the host's output on {cpu.name}")
        counts.append([count for count, _ in runs])
    return counts

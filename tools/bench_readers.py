"""Speed and peak memory of each reader, on made-up files of a given size.

python tools/bench_readers.py [--megabytes 20 200] [--only wav csv]
"""

import argparse
import subprocess
import sys
import tempfile
import zipfile
from collections.abc import Callable
from pathlib import Path

import numpy as np
import soundfile

ROWS = 50_000
COUNTS = np.random.default_rng(0).normal(0, 1000, (ROWS, 3)).astype(np.int16)
AXES = (COUNTS / 1000).tolist()
# VmHWM, because ru_maxrss starts from the parent's peak.
MEASURE = """
import pathlib, re, sys, time
from driftlet.data import read
for _ in read(sys.argv[1], window=500).batches():
    pass
print(time.process_time(), re.search(r"VmHWM:\\s*(\\d+)", pathlib.Path("/proc/self/status").read_text())[1])
"""


def wav(path: Path, size: int) -> None:
    with soundfile.SoundFile(path, "w", 20_000, 3, "PCM_16") as file:
        for _ in range(size // COUNTS.nbytes):
            file.write(COUNTS)


def npz(path: Path, size: int) -> None:
    block = (COUNTS / 1000).astype("<f4").tobytes()
    header = {"descr": "<f4", "fortran_order": False, "shape": (size // len(block) * ROWS // 500, 500, 3)}
    with zipfile.ZipFile(path, "w") as archive, archive.open("x.npy", "w", force_zip64=True) as file:
        np.lib.format.write_array_header_1_0(file, header)
        for _ in range(size // len(block)):
            file.write(block)


def text(header: str, template: str, is_dated: bool = False) -> Callable[[Path, int], None]:
    def write(path: Path, size: int) -> None:
        tails = [template.format(*axes) + "\n" for axes in AXES]
        with path.open("w") as file:
            file.write(header)
            start = 0
            while file.tell() < size:
                times = np.arange(start, start := start + ROWS)
                stamps = (np.datetime64("2024-01-01", "ms") + times if is_dated else times).astype(str).tolist()
                file.write("".join(map(str.__add__, stamps, tails) if header else tails))

    return write


WRITERS = {
    "wav": ("a.wav", wav),
    "npz": ("a.npz", npz),
    "csv": ("a.csv", text("millis,x,y,z\n", ",{},{},{}")),
    "csv-dated": ("a.csv", text("time,x,y,z,label\n", ",{},{},{},healthy", is_dated=True)),
    "serial-named": ("a.txt", text("", "x:{},y:{},z:{}")),
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--megabytes", type=int, nargs="+", default=[20, 200])
    parser.add_argument("--only", choices=WRITERS, nargs="+", default=list(WRITERS))
    arguments = parser.parse_args()
    for kind in arguments.only:
        name, write = WRITERS[kind]
        for megabytes in arguments.megabytes:
            with tempfile.TemporaryDirectory() as folder:
                write(Path(folder, name), megabytes * 10**6)
                seconds, peak = subprocess.check_output([sys.executable, "-c", MEASURE, Path(folder, name)]).split()
            print(f"{kind:13}{megabytes:6} MB {float(seconds):7.2f} s of CPU {int(peak) * 1024 / 1e6:6.0f} MB at peak")


if __name__ == "__main__":
    main()

"""Times the commands and the Python interface on simulated data, at a usual size and at ten times that.

python tools/bench_host.py [--long GIGABYTES]
"""

import argparse
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import numpy as np
import soundfile

import driftlet
from driftlet.data import join, simulate

SIZES = (3_000, 30_000)
"""In windows of 512 readings."""
# A child's peak memory starts at its parent's, so a small process in between starts the command.
LAUNCH = """
import os, subprocess, sys, time
start = time.perf_counter()
child = subprocess.Popen([sys.executable, "-m", "driftlet", *sys.argv[1:]], stdout=subprocess.DEVNULL)
_, status, usage = os.wait4(child.pid, 0)
print(time.perf_counter() - start, usage.ru_utime + usage.ru_stime, usage.ru_maxrss)
sys.exit(status != 0)
"""


def command(title: str, *arguments: object) -> None:
    launch = [sys.executable, "-c", LAUNCH, *map(str, arguments)]
    done = subprocess.run(launch, capture_output=True, text=True, env=os.environ | {"OMP_NUM_THREADS": "1"})
    if done.returncode:
        sys.exit(f"{title}: {done.stderr}")
    wall, cpu, peak = map(float, done.stdout.split())
    megabytes = peak / (1e6 if sys.platform == "darwin" else 1e3)
    print(f"{title:52} {wall:7.2f} s {cpu:7.2f} s of CPU {megabytes:6.0f} MB", flush=True)


def seconds(call: Callable[[], object]) -> float:
    """Of CPU: the least of three."""
    times = []
    for _ in range(3):
        start = time.process_time()
        call()
        times.append(time.process_time() - start)
    return min(times)


def commands(folder: Path, size: int) -> None:
    data, stream, model = folder / f"data{size}", folder / f"stream{size}.npz", folder / f"model{size}"
    data.mkdir()
    for name in simulate.CLASSES:
        soundfile.write(data / f"{name}.wav", simulate.rig(name, 14, size // 3, seed=41).ravel(), 10_000)
    batch = join(*(simulate.condition(speed, size // 4, 42 + at) for at, speed in enumerate((14, 23, 14, 23)))).load()
    np.savez(stream, x=batch.windows, y=batch.labels)
    print(f"{size:,} windows")
    command("  inspect", "inspect", data / "healthy.wav")
    command("  train", "train", data, "--window", 512, "-o", model)
    command("  train --report", "train", data, "--window", 512, "-o", model, "--report", folder / "page.html")
    command("  replay, with no change", "replay", model, data, "--json")
    command("  replay, retraining once", "replay", model, stream, "--json")
    command("  replay --report", "replay", model, stream, "--report", folder / "page.html")
    command("  export", "export", model, "-o", folder / "export")
    command("  budget", "budget", model, "--board", "nano33ble")


def library(model: driftlet.Model, size: int) -> None:
    windows = simulate.condition(14, size, seed=50).load().windows
    monitor = driftlet.Monitor(model)
    for title, call in (
        ("Monitor.run", lambda: monitor.run(windows)),
        ("Monitor.update", lambda: [monitor.update(window) for window in windows]),
        ("replay", lambda: driftlet.replay(model, windows)),
    ):
        each = seconds(call) / size
        print(f"{f'  driftlet.{title}':52} {1e6 * each:7.1f} us a window, {1 / each:,.0f} a second")


def long_replay(folder: Path, model: Path, gigabytes: float) -> None:
    piece = simulate.rig("healthy", 14, 10_000, seed=60).ravel()
    with soundfile.SoundFile(folder / "long.wav", "w", 10_000, 1, "PCM_16") as file:
        for _ in range(round(gigabytes * 1e9 / piece.nbytes)):
            file.write(piece)
    command(f"replay --json of a {gigabytes:g} GB recording", "replay", model, folder / "long.wav", "--json")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--long", type=float, default=2)
    gigabytes = parser.parse_args().long
    with tempfile.TemporaryDirectory() as scratch:
        command("--help", "--help")
        for size in SIZES:
            commands(Path(scratch), size)
            library(driftlet.load(Path(scratch, f"model{size}")), size)
        long_replay(Path(scratch), Path(scratch, f"model{SIZES[-1]}"), gigabytes)

"""The commands that take a model to a device, or listen to one. The device is a process of its own, and is not counted.

Over a real cable the baud rate sets the pace, so these figures say how much of a core is left.
"""

import json
import os
import signal
import subprocess
import sys
from dataclasses import replace

import numpy as np

import driftlet
from bench_host.timing import Bench, Cost
from driftlet.data import simulate
from driftlet.device import Device, virtual
from driftlet.model import Model
from driftlet.train.retrain import retrain
from support.benchtop import Loopback, Sketch
from support.lesson import Pupil
from support.micropython import CORTEX_M4, module

SECONDS = 5
"""Of listening."""


def _model(concepts: int) -> Model:
    model = driftlet.fit(simulate.condition(13, 600, seed=61))
    for seed, speed in enumerate(np.geomspace(13, 90, concepts)[1:].tolist(), 62):
        batch = simulate.condition(speed, 150, seed).load()
        classes = np.array([model.classes.index(label) for label in batch.labels])
        model = retrain(model, 0, model.features.extract(batch.windows)[0], classes, np.zeros(150, bool)).model
    return replace(model, resident=tuple(range(len(model.concepts))))


def _time_files(bench: Bench, model: Model, size: str) -> None:
    sensor = replace(model.sensor, channels=("z",), rate_hz=500, unit="g", counts_per_unit=4096)
    replace(model, features=replace(model.features, sensor=sensor)).save(bench.folder / "shaken")
    bench.command("export", size, "export", "model", "-o", "exported")
    bench.call("driftlet.export_model", size, lambda: driftlet.export_model(model, bench.folder / "exported"))
    bench.command("budget", size, "budget", "model")
    bench.command("flash --only write", size, "flash", "shaken", "--board", "esp32", "--only", "write")


def _time_updates(bench: Bench, model: Model, size: str) -> None:
    pupil, lesson = Pupil(model), simulate.condition(7, 99, seed=80).load()
    pupil.teach(lesson.windows, lesson.labels)
    with virtual.running(None, np.zeros((0, 1), np.int16), simulate.RATE_HZ) as url:
        bench.command("push", size, "push", "model", "--port", url)
        bench.command("rollback", size, "rollback", "--port", url)
        with Device.open(url) as device:
            device.push(pupil.device.read_blob(), 0)
        bench.command("pull", f"{size}, and a lesson", "pull", "model", "--port", url)


def _time_micropython(bench: Bench, model: Model, size: str) -> None:
    if missing := CORTEX_M4.missing():
        print(f"Timing `micropython` needs {' and '.join(missing)}.", file=sys.stderr)
    elif bench.scale == 1:  # the emulated board's heap holds no larger model
        model.save(bench.folder / "small")
        with CORTEX_M4.boot({}, bench.folder) as url:
            bench.command("micropython", size, "micropython", "small", "--port", url, "--module", module("armv7emsp"))


def _time_recording(bench: Bench) -> None:
    rate_hz = 1000 * bench.scale
    readings = np.random.default_rng(81).normal(0, 900, (2 * SECONDS * rate_hz, 3)).astype(np.int16)
    size, options = f"{SECONDS} s of 3 channels at {rate_hz:,} Hz", ("record", "--seconds", SECONDS, "--port")
    with virtual.running(None, readings, rate_hz) as url:
        bench.command("record", size, *options, url)
    lines = [f"{x:.3f},{y:.3f},{z:.3f}" for x, y, z in (readings / 4096).tolist()]
    with Loopback(Sketch(lines, rate_hz, stays=True)) as port:
        bench.command("record (a sketch's lines)", size, *options, port.url)


def _time_monitor(bench: Bench, model: Model) -> None:
    count = 100 * bench.scale
    readings = np.concatenate([simulate.rig("healthy", speed, count // 2, seed=82).reshape(-1, 1) for speed in (13, 7)])
    with virtual.running(model.blob(), readings, len(readings) / SECONDS) as url:
        command = [sys.executable, "-m", "driftlet", "monitor", "--port", url]
        with subprocess.Popen(command, stdout=subprocess.PIPE) as process:
            while process.stdout and json.loads(process.stdout.readline()).get("text") != virtual.END:
                pass
            process.send_signal(signal.SIGTERM)
            usage = os.wait4(process.pid, 0)[2]
    bench.note("monitor --json", Cost(f"{count:,} windows in {SECONDS} s", usage.ru_utime + usage.ru_stime))


def run(bench: Bench) -> None:
    model = _model(bench.scale)
    model.save(bench.folder / "model")
    size = f"a model of {len(model.blob()) / 1000:.0f} kB"
    _time_files(bench, model, size)
    _time_updates(bench, model, size)
    _time_micropython(bench, model, size)
    _time_recording(bench)
    _time_monitor(bench, model)

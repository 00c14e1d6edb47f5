"""Training, replay and the short Python interface, on the simulated rig at speeds that nothing was tuned on."""

import numpy as np
import soundfile

import driftlet
from bench_host.timing import Bench
from driftlet.data import join, simulate


def run(bench: Bench) -> None:
    count = 3_000 * bench.scale
    size = f"{count:,} windows"
    (bench.folder / "data").mkdir()
    for name in simulate.CLASSES:
        readings = simulate.rig(name, 14, count // 3, seed=41).ravel()
        soundfile.write(bench.folder / f"data/{name}.wav", readings, 10_000)
    batch = join(*(simulate.condition(speed, count // 4, 42 + at) for at, speed in enumerate((14, 23, 14, 23)))).load()
    np.savez(bench.folder / "stream.npz", x=batch.windows, y=batch.labels)

    bench.command("train", size, "train", "data", "--window", 512, "-o", "model")
    bench.command("replay --json", size, "replay", "model", "data", "--json")
    model = driftlet.load(bench.folder / "model")
    windows = simulate.condition(14, count, seed=50).load().windows
    bench.call("driftlet.replay", size, lambda: driftlet.replay(model, windows))

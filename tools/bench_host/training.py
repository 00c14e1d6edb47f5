"""Training, replay and the short Python interface, on the simulated rig at speeds that nothing was tuned on."""

import numpy as np
import pandas as pd
import soundfile

import driftlet
from bench_host.timing import Bench
from driftlet.data import join, simulate
from driftlet.export.tflite import to_tflite
from driftlet.train.quantise import quantise

_SPEEDS = (14, 23)
_COLUMNS = 32


def _signals(bench: Bench) -> None:
    count = 3_000 * bench.scale
    size = f"{count:,} windows"
    for speed in _SPEEDS:
        (folder := bench.folder / f"rig/{speed}").mkdir(parents=True)
        for name in simulate.CLASSES:
            soundfile.write(folder / f"{name}.wav", simulate.rig(name, speed, count // 3, seed=41).ravel(), 10_000)
    batch = join(*(simulate.condition(speed, count // 4, 42 + at) for at, speed in enumerate(_SPEEDS * 2))).load()
    np.savez(bench.folder / "stream.npz", x=batch.windows, y=batch.labels)

    train = ("train", f"rig/{_SPEEDS[0]}", "--window", 512, "-o")
    bench.command("train", size, *train, "model")
    bench.command("train --report", size, *train, "model", "--report", "page.html")
    bench.command("train --max-flash 3000", size, *train, "small", "--max-flash", 3000)
    bench.command("tune --trials 5", f"2 x {size}", "tune", "rig", "--window", 512, "--trials", 5)
    bench.command("replay (no change)", size, "replay", "model", f"rig/{_SPEEDS[0]}", "--json")
    bench.command("replay (retrains once)", size, "replay", "model", "stream.npz", "--json")
    bench.command("replay --report (likewise)", size, "replay", "model", "stream.npz", "--report", "page.html")

    model, steady = driftlet.load(bench.folder / "model"), simulate.condition(_SPEEDS[0], count, seed=50).load()
    windows, monitor = steady.windows, driftlet.Monitor(model)
    bench.call("driftlet.fit", size, lambda: driftlet.fit(windows, steady.labels), repeats=2)
    bench.call("driftlet.replay (no change)", size, lambda: driftlet.replay(model, windows))
    bench.call("Monitor.run", size, lambda: monitor.run(windows))
    bench.call("Monitor.update, for each", size, lambda: [monitor.update(window) for window in windows])


def _tables(bench: Bench) -> None:
    count, random = 10_000 * bench.scale, np.random.default_rng(70)
    size, centres = f"{count:,} rows of {_COLUMNS}", random.normal(0, 1, (4, _COLUMNS))
    classes = random.integers(len(centres), size=count)
    table = pd.DataFrame(centres[classes] + random.normal(0, 0.7, (count, _COLUMNS))).add_prefix("sensor ").round(4)
    table.assign(label=np.array(list("abcd"))[classes]).to_csv(bench.folder / "classes.csv", index=False)
    table.assign(load=table.iloc[:, :4].sum(axis=1)).to_csv(bench.folder / "values.csv", index=False)
    nearest = [(centres, -(centres**2).sum(axis=1) / 2, False)]
    network = quantise(nearest, np.rint(table.to_numpy() * 16).clip(-128, 127).astype(np.int8), 1 / 16, 0)
    (bench.folder / "own.tflite").write_bytes(to_tflite(network))
    bench.command("train (a table)", size, "train", "classes.csv", "-o", "table")
    bench.command("train --target", size, "train", "values.csv", "--target", "load", "-o", "values")
    bench.command("import", size, "import", "own.tflite", "classes.csv", "-o", "own")
    bench.command("replay (a table)", size, "replay", "table", "classes.csv", "--json")


def _concepts(bench: Bench) -> None:
    """A machine that runs at ever higher speeds, each of which is a new concept."""
    first = driftlet.fit(simulate.condition(_SPEEDS[0], 900, seed=80))
    spells = join(*(simulate.condition(_SPEEDS[0] * 1.18**at, 300, 80 + at) for at in range(1, 1 + 2 * bench.scale)))
    model = driftlet.replay(first, spells).model
    size = f"{len(model.concepts)} concepts"
    bench.call("driftlet.replay (retrains often)", size, lambda: driftlet.replay(first, spells), repeats=1)
    bench.call("Model.save", size, lambda: model.save(bench.folder / "many"))
    bench.call("driftlet.load", size, lambda: driftlet.load(bench.folder / "many"))


def _long_replay(bench: Bench) -> None:
    piece, megabytes = simulate.rig("healthy", _SPEEDS[0], 10_000, seed=60).ravel(), 200 * bench.scale
    with soundfile.SoundFile(bench.folder / "long.wav", "w", 10_000, 1, "PCM_16") as file:
        for _ in range(round(megabytes * 1e6 / piece.nbytes)):
            file.write(piece)
    bench.command("replay (long, no change)", f"{megabytes:,} MB", "replay", "model", "long.wav", "--json")
    changed = ("replay", "model", "long.wav", f"rig/{_SPEEDS[1]}", "--json")
    bench.command("replay (long, then retrains)", f"{megabytes:,} MB", *changed)


def run(bench: Bench) -> None:
    if bench.scale == 1:
        bench.command("--help", "", "--help")
        bench.command("demo", "", "demo")
    for part in (_signals, _tables, _concepts, _long_replay):
        part(bench)

"""The readers, health, foresee, bench and the reports, on simulated files."""

import json
import random
from collections.abc import Callable
from datetime import timedelta
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
import soundfile
from simulate_log import entries

import driftlet
from bench_host.timing import Bench
from driftlet import foresee, health
from driftlet.data import from_arrays, join, read, simulate
from driftlet.data.lines import LineParser
from driftlet.data.table import read_table
from driftlet.report.replaying import replay_page

_TEXTS = {
    "CSV": ("millis,x,y,z\n", "{0},{2},{3},{4}"),
    "dated CSV": ("time,x,y,z,label\n", '{1},{2},{3},{4},"healthy"'),
    "x:1 y:2": ("", "x:{2} y:{3} z:{4}"),
    "JSON Lines": ("", '{{"x": {2}, "y": {3}, "z": {4}}}'),
}
"""Each one's header, and its row: of the time in ms, the date and three axes."""


def _inspect(bench: Bench, kind: str, name: str, readings: int, write: Callable[[Path], object]) -> None:
    write(path := bench.folder / name)
    size = f"{readings:,} readings, {path.stat().st_size / 1e6:.0f} MB"
    bench.command(f"inspect ({kind})", size, "inspect", path, "--window", 500, "--json")


def _readers(bench: Bench) -> None:
    count, size = 100_000 * bench.scale, f"{100_000 * bench.scale:,} readings"
    counts = np.random.default_rng(7).normal(0, 1000, (count, 3)).astype(np.int16)
    axes, long = counts / 1000, np.tile(counts, (20, 1))
    windows = long.reshape(-1, 500, 3) / np.float32(1000)
    _inspect(bench, "WAV", "a.wav", len(long), lambda path: soundfile.write(path, long, 20_000))
    _inspect(bench, "NPZ of floats", "a.npz", len(long), lambda path: np.savez(path, x=windows))
    _inspect(bench, "Parquet", "a.parquet", count, pd.DataFrame(axes, columns=list("xyz")).to_parquet)
    dates = (np.datetime64("2024-01-01", "ms") + np.arange(count)).astype(str).tolist()
    rows = list(zip(range(count), dates, *axes.T.tolist(), strict=True))
    for kind, (header, row) in _TEXTS.items():
        text = header + "".join(row.format(*cells) + "\n" for cells in rows)
        _inspect(bench, kind, f"{kind.replace(':', '')}.txt", count, partial(Path.write_text, data=text))

    csv, parser = bench.folder / "CSV.txt", LineParser()
    slower = read(csv, window=500, rate_hz=400).sensor
    bench.call("read", size, lambda: read(csv, window=500).load(), 1)
    bench.call("read, resampling", size, lambda: read(csv, like=slower).load(), 1)
    bench.call("read_table", size, lambda: read_table(csv), 1)
    bench.call("from_arrays", size, lambda: from_arrays(axes, window=500).load())
    lines = [f"{x},{y},{z}" for *_, x, y, z in rows[: count // 10]]
    bench.call("LineParser.feed", f"{len(lines):,} lines", lambda: list(map(parser.feed, lines)), 1)
    bench.call("simulate.condition", f"{count // 100:,} windows", simulate.condition(17, count // 100).load, 1)


def _health(bench: Bench) -> None:
    chance, days = np.random.default_rng(8), 365 * bench.scale
    times = pd.date_range("2015-01-01", periods=24 * days, freq="h")
    cycle = 9 * np.sin(2 * np.pi * times.hour / 24) - 15 * (times.day_of_week > 4)
    columns = {name: (cycle + chance.normal(60, 2, len(times))).round(2) for name in ("load", "heat", "flow")}
    frame = pd.DataFrame({"time": times, **columns, "state": chance.choice(["on", "idle"], len(times))})
    frame.to_csv(path := bench.folder / "meter.csv", index=False)
    size, devices = f"{days:,} days by the hour, 4 columns", 10 * bench.scale
    bench.command("health", size, "health", path)
    bench.command("health --every 1h", size, "health", path, "--every", "1h")
    bench.command("health --method sarima", size, "health", path, "--method", "sarima")
    bench.command("health --report", size, "health", path, "--report", "health.html")
    pd.concat(frame[: 24 * 90].assign(device=f"d{at}") for at in range(devices)).to_csv(bench.folder / "fleet.csv")
    bench.command("health --by", f"{devices} devices, 90 days", "health", "fleet.csv", "--by", "device")
    bench.call("read_history", size, lambda: health.read_history(path), 1)
    history, daily = health.read_history(path)[0], frame.load.to_numpy()[12::24]
    bench.call("check", size, lambda: health.check(history), 1)
    bench.call("band_of", f"{days:,} values", lambda: health.band_of(daily))


def _foresee(bench: Bench) -> None:
    """The log goes on for longer. An order number makes each text new to the embedder."""
    chance = random.Random(9)
    rows = [
        {"time": str(time + at * timedelta(weeks=30)), "entry": f"{text}, order {chance.randrange(10**6)}"}
        for at in range(2 * bench.scale)
        for time, _, text in entries(seed=90 + at)
    ]
    (path := bench.folder / "log.jsonl").write_text("\n".join(map(json.dumps, rows)))
    size, arguments = f"{len(rows):,} texts", ("foresee", path, "--concept", "fluid leak")
    bench.command("foresee", size, *arguments)
    bench.command("foresee --report", size, *arguments, "--report", "stories.html")
    bench.call("read_corpus", size, lambda: foresee.read_corpus(path), 1)
    reader = foresee.Reader(foresee.read_corpus(path), foresee.Subject("power failure", foresee.Embedder()))
    bench.call("Reader.stories", size, lambda: list(reader.stories()), 1)


def _comparisons(bench: Bench) -> None:
    """With the least effort that they take, since their time is proportional to it."""
    count = 400 * bench.scale
    for speed in (14, 23):
        (folder := bench.folder / "rig" / str(speed)).mkdir(parents=True)
        for name in ("healthy", "misaligned"):
            soundfile.write(folder / f"{name}.wav", simulate.rig(name, speed, count, 43, 128).ravel(), 10_000)
    for title, data in (
        ("bench --pairs 1 --trials 2", "rig"),
        ("bench alternatives --most 400", "rig"),
        ("bench uplink --method cg --percent 5", "rig/14"),
    ):
        bench.command(title, f"{count:,} windows a class", *title.split(), data, "--window", 128)


def _reports(bench: Bench) -> None:
    driftlet.fit(simulate.condition(14, 900, 44, window=128)).save(bench.folder / "model")
    stays = [simulate.condition(speed, 1000, 45, window=128).load() for speed in (14, 23)]
    model = driftlet.load(bench.folder / "model")
    parts = [from_arrays(stay.windows, stay.labels, like=model.sensor) for stay in stays]
    stream = join(*(part for at in range(4 * bench.scale) for part in [parts[at % 2]] * 25))
    result = driftlet.replay(model, stream)
    size = f"{stream.length:,} windows"
    bench.call("replay's --report alone", size, lambda: replay_page(model, stream, result, "").html(), 1)
    size, training = f"{800 * bench.scale:,} windows", ("train", "rig/14", "--window", 128, "-o", "reported")
    bench.command("train --report", size, *training, "--report", "model.html")


def run(bench: Bench) -> None:
    for part in (_readers, _health, _foresee, _comparisons, _reports):
        part(bench)

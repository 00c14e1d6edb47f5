"""The detector's figures on public recordings: healthy-only modes, wear, and few labels. docs/figures.md says which.

python tools/bench_recordings.py FOLDER
"""

import argparse
import itertools
from pathlib import Path

import numpy as np

import driftlet


def windows(path: Path, window: int) -> np.ndarray:
    return driftlet.read(path, window=window).load().windows


def modes(folder: Path) -> None:
    speeds = sorted(path for path in folder.iterdir() if path.is_dir())
    parts = [np.split(x := windows(speed / "healthy.wav", 200), [int(0.4 * len(x))]) for speed in speeds]
    model = driftlet.fit(np.vstack([first for first, _ in parts]))
    rests = [rest for _, rest in parts]
    streams = [np.vstack(order) for order in itertools.permutations(rests)]
    streams.append(np.random.default_rng(0).permutation(streams[0]))
    false = sum(len(driftlet.replay(model, stream).indexes("drift")) for stream in streams)
    print(f"fan: {len(model.concepts[0].modes)} modes; {false} drifts in {len(streams)} orders of the healthy rest")
    for speed in speeds:
        drifts = driftlet.replay(model, windows(speed / "unbalanced.wav", 200)).indexes("drift")
        print(f"fan: unbalanced at {speed.name} speed raises drift at windows {drifts}")


def wear(path: Path) -> None:
    snapshots = windows(path, 1024)
    for event in driftlet.replay(driftlet.fit(snapshots[400:800]), snapshots[800:]).events:
        if event["kind"] != "anomaly":
            print(f"femto: {event['kind']} at snapshot {event['index'] + 800}, {event.get('severity')} dB")


def few_labels(folder: Path, seeds: int) -> None:
    first, *later = sorted(folder.iterdir())
    for seed in range(seeds):
        result = driftlet.replay(driftlet.fit(first, recipe=driftlet.Recipe(seed=seed)), later)
        print(f"gas, seed {seed}: {result.accuracy:.1%} with {len(result.labelled)} labels")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--seeds", type=int, default=7)
    arguments = parser.parse_args()
    modes(arguments.folder / "fan")
    wear(arguments.folder / "femto/bearing1_1.wav")
    few_labels(arguments.folder / "gas", arguments.seeds)

"""Learning on the device against retraining on the host, and what it costs. docs/figures.md gives the method.

PYTHONPATH=tests:tools python tools/bench_learning.py [DATA]
"""

import sys
from collections import defaultdict
from dataclasses import replace
from pathlib import Path

import numpy as np
from bench_firmware import footprint

from driftlet.api import fit
from driftlet.core.monitor import KINDS, CoreMonitor
from driftlet.data import from_arrays, read
from driftlet.data.simulate import CLASSES, rig
from driftlet.model import Model
from driftlet.train.learnt import adopt_learnt
from driftlet.train.retrain import retrain
from support.cpus import CPUS
from support.lesson import SOURCES, Pupil, ram_for, reports, write_lesson

WINDOWS = {"uestc": 512, "cwru": 256, "fan": 200}
LABELS, EPISODE, TRAIN_SHARE, PATIENCE = 100, 256, 0.4, 300
MOST_BEHIND = 3.0
BUILD = Path("build/bench")

Piece = tuple[np.ndarray, np.ndarray]


def cut(condition: Piece, start: float, stop: float) -> Piece:
    """The same stretch of each class, mixed at random, with each class in time order."""
    windows, labels = condition
    classes = [np.flatnonzero(labels == name) for name in np.unique(labels)]
    rows = np.concatenate([own[int(start * len(own)) : int(stop * len(own))] for own in classes])
    mixed = np.random.default_rng(0).permutation(labels[rows])
    order = np.empty(len(rows), int)
    order[np.argsort(mixed, kind="stable")] = rows
    return windows[order], mixed


def follow(blob: bytes, concept_id: int, model: Model, old: Piece, new: Piece) -> dict[str, float]:
    """The rest of the new condition, then the old one, then the new one again."""
    monitor, (windows, labels) = CoreMonitor(blob, concept_id), cut(new, TRAIN_SHARE, 0.8)
    own, back, again = (monitor.run(part) for part in (windows, cut(old, TRAIN_SHARE, 1)[0], cut(new, 0.8, 1)[0]))
    given: np.ndarray = np.array(model.classes)[own["class_index"]]
    return {
        "accuracy": 100 * float(np.mean(given == labels)),
        "false alarms": own["kind"].tolist().count(KINDS.index("drift")),
        "delay": [*back["drifted"][:PATIENCE], True].index(True),
        "recalled": 100 * (0 in back["concept_id"] and again["concept_id"][-1] == concept_id),
    }


def compare(model: Model, old: Piece, new: Piece) -> dict[str, dict[str, float]]:
    """Both get the same labels, spread over an episode's windows. The host also learns from those between them."""
    windows, labels = (part[:EPISODE] for part in cut(new, 0, TRAIN_SHARE))
    chosen = np.linspace(0, len(labels) - 1, LABELS).round().astype(int)
    pupil = Pupil(model, LABELS)
    outcome = pupil.teach(windows[chosen], labels[chosen])
    blob, concept_id = pupil.device.read_blob(), pupil.device.info().concept_id
    classes = np.full(len(labels), -1)
    classes[chosen] = [model.classes.index(name) for name in labels[chosen]]
    host = retrain(model, 0, model.features.extract(windows)[0], classes, np.zeros(len(labels), bool))
    hosts = replace(host.model, resident=tuple({0, host.concept_id}))
    kept = 100.0 * (outcome in ("started", "extended"))
    return {
        "stale": {"accuracy": follow(model.blob(), 0, model, old, new)["accuracy"]},
        "host": follow(hosts.blob(), host.concept_id, model, old, new),
        "device": follow(blob, concept_id, model, old, new) | {"kept": kept, "started": 100.0 * (outcome == "started")},
        "adopted": follow(adopt_learnt(model, blob).model.blob(), concept_id, model, old, new),
    }


def score(folder: Path) -> float:
    """Prints the means over all ordered pairs of conditions. Returns by how many points the device is behind."""
    batches = [read(path, window=WINDOWS[folder.name]).load() for path in sorted(folder.iterdir())]
    conditions, scores = [(batch.windows, batch.labels) for batch in batches], defaultdict(list)
    for old in conditions:
        model = fit(from_arrays(*cut(old, 0, TRAIN_SHARE)))
        for new in conditions:
            for way, figures in compare(model, old, new).items() if new is not old else ():
                scores[way].append(figures)
    for way, runs in scores.items():
        means = (f"{name} {np.mean([run[name] for run in runs]):.2f}" for name in runs[0])
        worst = min(run["accuracy"] for run in runs)
        print(f"{folder.name:6} {way:8} {len(runs)} pairs: worst accuracy {worst:.1f}", *means, sep=", ", flush=True)
    host, device = (np.mean([run["accuracy"] for run in scores[way]]) for way in ("host", "device"))
    return float(host - device)


def print_costs() -> None:
    def simulated(speed: int, count: int) -> Piece:
        return np.concatenate([rig(name, speed=speed, windows=count) for name in CLASSES]), np.repeat(CLASSES, count)

    model = fit(*simulated(10, 200))
    BUILD.mkdir(parents=True, exist_ok=True)
    lesson = write_lesson(BUILD / "lesson", model, *simulated(30, LABELS // len(CLASSES)))
    for cpu in CPUS.values():
        print(cpu.name, reports(cpu.run(cpu.build(SOURCES, BUILD / "lesson.elf"), lesson)))
    calls = [f"driftlet_learn_{name}" for name in ("start", "label", "finish", "forget")]
    core = footprint.link_library(BUILD / "core.elf")
    both = footprint.link_library(BUILD / "learning.elf", more=calls)
    print("code bytes", footprint.flash_bytes(both) - footprint.flash_bytes(core))
    print("stack bytes", footprint.stack_bytes(both, roots=calls))
    print("RAM bytes", ram_for(model, LABELS))


def main() -> None:
    if len(sys.argv) < 2:
        print_costs()
        return
    behind = {name: score(Path(sys.argv[1], name)) for name in WINDOWS if Path(sys.argv[1], name).is_dir()}
    if not behind:
        sys.exit(f"{sys.argv[1]} holds none of {', '.join(WINDOWS)}; give the folder that does.")
    if behind.get("uestc", 0) > MOST_BEHIND:
        sys.exit(f"On uestc the device is {behind['uestc']:.1f} points behind the host; the target is {MOST_BEHIND}.")


if __name__ == "__main__":
    main()

"""A user's recordings, as the operating conditions that streams are built from."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from driftlet.data import UNLABELLED, Recording, Sensor, read
from driftlet.data.folders import is_export, labelled_files
from driftlet.data.plurals import listing
from driftlet.errors import DriftletError
from driftlet.train.examples import FEWEST_WINDOWS, ONLY_CLASS

Classes = dict[str, np.ndarray]
"""Each class's windows, in time order."""

FEWEST_IN_CONDITION = 600
_FEWEST_IN_CLASS = 3 * FEWEST_WINDOWS
_MOST_IN_CLASS = 4500
_CLASS_NAMES = {"healthy", "normal", "ok", "good"}


@dataclass(frozen=True)
class Condition:
    name: str
    classes: Classes
    simulated: bool = False


@dataclass(frozen=True)
class Conditions:
    """Two or more, with the same classes."""

    each: tuple[Condition, ...]
    first: Recording
    """All of the first one."""
    notes: tuple[str, ...]

    @property
    def sensor(self) -> Sensor:
        return self.first.sensor


def _class_names(folder: Path) -> set[str]:
    try:
        return {label for _, label in labelled_files(folder)[0]}
    except DriftletError:
        return set()


def condition_paths(paths: Sequence[Path]) -> list[Path]:
    """Each of several paths is a condition. One folder holds conditions if the same classes recur in its folders."""
    if len(paths) != 1 or not paths[0].is_dir() or is_export(paths[0]):
        return list(paths)
    folders = [path for path in paths[0].iterdir() if path.is_dir() and not path.name.startswith((".", "__"))]
    inside = {folder: names for folder in folders if not is_export(folder) and (names := _class_names(folder))}
    recurring = [name for name, count in Counter(n for names in inside.values() for n in names).items() if count > 1]
    # healthy/take1.csv and worn/take1.csv are classes.
    takes = len({re.sub(r"\d+", "", name) for name in recurring}) == 1 and re.search(r"\d", recurring[0])
    if not recurring or takes or any(folder.name.lower() in _CLASS_NAMES for folder in inside):
        return list(paths)
    return sorted(inside, key=lambda path: re.sub(r"\d+", lambda digits: digits[0].zfill(12), path.name.casefold()))


def _load(recording: Recording) -> Classes:
    """The start of each class, so that memory is bounded however long the recording is."""
    parts: dict[str, list[np.ndarray]] = {}
    for batch in recording.batches():
        for label in np.unique(batch.labels).tolist():
            kept = parts.setdefault(label, [])
            if (room := _MOST_IN_CLASS - sum(map(len, kept))) > 0:
                kept.append(batch.windows[(batch.labels == label) & ~batch.missing][:room])
    if set(parts) == {UNLABELLED}:
        return {ONLY_CLASS: np.concatenate(parts[UNLABELLED])}
    return {label: np.concatenate(kept) for label, kept in sorted(parts.items()) if label != UNLABELLED}


def as_windows(values: np.ndarray, like: np.ndarray) -> np.ndarray:
    """Floats, in the type of the windows that they were made from."""
    return (np.rint(values).clip(-32768, 32767) if like.dtype == np.int16 else values).astype(like.dtype)


def _simulated(real: Condition, sensor: Sensor) -> list[Condition]:
    from scipy.signal import lfilter, resample_poly

    def about_mean(change: Any) -> Any:
        return lambda x: (mean := x.mean(axis=1, keepdims=True, dtype=np.float32)) + change(x - mean)

    if sensor.kind == "signal":
        changes = {
            "9% slower": about_mean(lambda x: resample_poly(x, 11, 10, axis=1)[:, : sensor.window]),
            "3 dB louder": about_mean(lambda x: x * 2**0.5),
            "softer mount": about_mean(lambda x: lfilter([0.6], [1, -0.4], x, axis=1)),
        }
    else:
        sigma = np.nan_to_num(np.ma.masked_invalid(np.vstack(list(real.classes.values()))).std(axis=0).filled(0))
        column = np.arange(len(sigma))
        changes = {
            "all columns up 0.5 sigma": lambda x: x + sigma / 2,
            "every third column up 1 sigma": lambda x: x + sigma * (column % 3 == 0),
            "one column up 2 sigma": lambda x: x + 2 * sigma * (column == np.argmax(sigma > 0)),
        }
    return [
        Condition(name, {label: as_windows(change(x), x) for label, x in real.classes.items()}, simulated=True)
        for name, change in changes.items()
    ]


def conditions_of(recordings: Sequence[tuple[str, Recording]]) -> Conditions:
    """From named recordings of one sensor. With only one, the other conditions are simulated from it."""
    first, loaded = recordings[0][1], [(name, _load(recording)) for name, recording in recordings]
    notes = list(dict.fromkeys(note for _, recording in recordings for note in recording.notes))
    unit = "windows" if first.sensor.kind == "signal" else "rows"
    labels = sorted({label for _, classes in loaded for label in classes})
    shared = [label for label in labels if all(len(c.get(label, ())) >= _FEWEST_IN_CLASS for _, c in loaded)]
    if not shared:
        raise DriftletError(
            f"No class has {_FEWEST_IN_CLASS} {unit} in each of {listing([name for name, _ in loaded])}; record for "
            "longer, and give a class the same name in every condition."
        )
    if left_out := [label for label in labels if label not in shared]:
        notes.append(f"Left out {listing(left_out)}: a class needs {_FEWEST_IN_CLASS} {unit} in every condition.")
    each = [Condition(name, {label: classes[label] for label in shared}) for name, classes in loaded]
    for condition in each:
        if (count := sum(map(len, condition.classes.values()))) < FEWEST_IN_CONDITION:
            raise DriftletError(
                f"{condition.name} has {count} usable {unit}, and training, tuning and scoring need "
                f"{FEWEST_IN_CONDITION}; record for longer{', or give a shorter --window' * (unit == 'windows')}."
            )
    notes.append(f"Conditions: {listing([condition.name for condition in each])}. Classes: {listing(shared, 12)}.")
    if len(each) == 1:
        each += _simulated(each[0], first.sensor)
        notes.append(
            f"With only one condition, the changes are simulated from it: {listing([c.name for c in each[1:]])}. "
            "For real ones, record another speed, load or mounting, and name both."
        )
    return Conditions(tuple(each), first, tuple(notes))


def read_conditions(paths: Sequence[Path], **reading: Any) -> Conditions:
    """`reading` takes the options of `driftlet.read`."""
    found = condition_paths(paths)
    first = read(found[:1], **reading)
    recordings = [first, *(read(path, like=first.sensor, **reading) for path in found[1:])]
    names = [path.resolve().name for path in found]
    if len(set(names)) < len(names):
        names = [str(path) for path in found]
    return conditions_of(list(zip(names, recordings, strict=True)))

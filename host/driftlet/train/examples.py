"""A recording as the device would see it: the features and classes of its usable windows."""

from dataclasses import dataclass

import numpy as np

from driftlet.data import UNLABELLED, Recording
from driftlet.data.plurals import listing
from driftlet.errors import DriftletError
from driftlet.model.features import Fault, Features
from driftlet.model.model import check_class_names
from driftlet.model.readout import to_targets

FEWEST_WINDOWS = 16
ONLY_CLASS = "normal"
"""What the class is called when there are no labels."""


@dataclass(frozen=True)
class Examples:
    rows: np.ndarray
    """int16 features, in time order."""
    classes: np.ndarray
    """Indexes into `names`."""
    names: tuple[str, ...]
    notes: tuple[str, ...]
    """What was left out."""
    targets: np.ndarray | None = None
    """Each row's true value, in a regression."""


def read_examples(recording: Recording, features: Features, target: str | None = None) -> Examples:
    """Windows from a faulty sensor are left out, and so are unlabelled ones, unless there are no labels at all.

    With a `target`, the labels are its values, and there is one class of that name.
    """
    rows, codes, faults, targets = [], [], [], []
    seen = {UNLABELLED: 0}
    for batch in recording.batches():
        values, fault = features.extract(batch.windows)
        fault[batch.missing] = Fault.MISSING
        named = batch.labels
        if target:
            numbers = to_targets(named.tolist())
            named = np.where(np.isnan(numbers), UNLABELLED, target)
            targets.append(numbers[(fault == Fault.NONE) & ~np.isnan(numbers)])
        labels, inverse = np.unique(named, return_inverse=True)
        code = np.array([seen.setdefault(str(label), len(seen)) for label in labels], int)[inverse]
        check_class_names(tuple(seen)[1:])
        rows.append(values[fault == Fault.NONE])
        codes.append(code[fault == Fault.NONE])
        faults.append(fault)
    if target and len(seen) == 1:
        columns = listing(recording.sensor.channels, 10)
        raise DriftletError(f"The data has no numbers for the target {target}; name one of its columns: {columns}.")
    counts = np.bincount(np.concatenate(faults), minlength=len(Fault))
    notes = [
        f"Left out {counts[fault]:,} windows in which the sensor was {fault.name.lower()}."
        for fault in Fault
        if fault and counts[fault]
    ]
    names = tuple(sorted(seen)[1:]) or (ONLY_CLASS,)
    index = np.array([names.index(name) if name else -(len(seen) > 1) for name in seen])
    classes = index[np.concatenate(codes)]
    if unlabelled := int((classes < 0).sum()):
        notes.append(f"Left out {unlabelled:,} windows that have no label.")
    for name, count in zip(names, np.bincount(classes[classes >= 0], minlength=len(names)), strict=True):
        if count < FEWEST_WINDOWS:
            unit = "windows" if recording.sensor.kind == "signal" else "rows"
            raise DriftletError(
                f"The class {name!r} has {count} usable {unit}, and needs {FEWEST_WINDOWS}; record more of it. "
                + " ".join(notes)
            )
    true = np.concatenate(targets) if target else None
    return Examples(np.vstack(rows)[classes >= 0], classes[classes >= 0], names, tuple(notes), true)

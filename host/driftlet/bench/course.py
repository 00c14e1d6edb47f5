"""What a learner is put through: labelled windows to start from, and then a stream."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from driftlet.bench.conditions import Conditions, condition_paths, read_conditions
from driftlet.bench.streams import Piece, joined, third
from driftlet.data import UNLABELLED, Recording, Sensor, read
from driftlet.errors import DriftletError

_MOST_TRAINING = 1000
_MOST_IN_VISIT = 500


@dataclass(frozen=True)
class Course:
    sensor: Sensor
    training: Piece
    stream: Piece
    notes: tuple[str, ...]

    def __post_init__(self) -> None:
        if len(set(self.training.labels) | set(self.stream.labels)) < 2:
            raise DriftletError(
                "Classifiers can be compared only on two classes or more; name the classes' column with "
                "--label-column, or compare detectors with `driftlet bench DATA`."
            )


def _in_own_order(recording: Recording, train: int | None, most: int) -> Course:
    train = train or max(1, min(recording.length // 10, _MOST_TRAINING))
    pieces = [Piece(np.empty((0, len(recording.sensor.channels)), np.float32), np.empty(0, str))]
    for batch in recording.batches():
        pieces.append(Piece(batch.windows, batch.labels)[~batch.missing & (batch.labels != UNLABELLED)])
        if sum(map(len, pieces)) >= train + most:
            break
    rows = joined(pieces)[: train + most]
    if 0 < len(rows) <= train:
        raise DriftletError(
            f"There are {len(rows):,} labelled rows, so none follow the first {train:,}; lower --train."
        )
    note = f"Learning from the first {train:,} labelled rows, and streaming the next {len(rows) - train:,} in order."
    return Course(recording.sensor, rows[:train], rows[train:], (*recording.notes, note))


def _touring(conditions: Conditions, most: int, seed: int) -> Course:
    random, count = np.random.default_rng(seed), len(conditions.each)
    training = third(conditions.each[0], "train", random)[-_MOST_TRAINING:]
    stay = max(1, min(_MOST_IN_VISIT, most // (2 * count)))
    visits = [third(condition, "tune", random)[:stay] for condition in conditions.each]
    visits += [third(condition, "score", random)[:stay] for condition in conditions.each]
    note = f"Learning from {len(training):,} windows of the first condition, and then visiting each condition twice."
    return Course(conditions.sensor, training, joined(visits), (*conditions.notes, note))


def read_course(paths: Sequence[Path], train: int | None, most: int, seed: int, **reading: Any) -> Course:
    """One table is streamed as it is, after its first `train` rows. Anything else is taken as conditions."""
    if len(condition_paths(paths)) == 1 and (recording := read(paths, **reading)).sensor.kind == "table":
        return _in_own_order(recording, train, most)
    if train:
        raise DriftletError("--train is for one table, or one folder of tables; leave it out for conditions.")
    return _touring(read_conditions(paths, **reading), most, seed)

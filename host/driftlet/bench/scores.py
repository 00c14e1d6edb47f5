"""Alarms, held against the changes that a stream is known to have."""

from collections.abc import Sequence
from dataclasses import dataclass

from driftlet.bench.streams import Change
from driftlet.train.study import Figures, Trial

PATIENCE = 300
"""Windows after a change has settled within which an alarm still counts as finding it."""
GOALS = ("mdr", "mtd", "false")


@dataclass(frozen=True)
class Score:
    delays: tuple[int, ...] = ()
    """Of the changes that were found, in windows: 1 is an alarm at the first changed window."""
    missed: int = 0
    false: int = 0
    windows: int = 0

    def __add__(self, other: Score) -> Score:
        counts = self.missed + other.missed, self.false + other.false, self.windows + other.windows
        return Score(self.delays + other.delays, *counts)

    @property
    def changes(self) -> int:
        return len(self.delays) + self.missed

    @property
    def mistakes(self) -> int:
        return self.missed + self.false

    @property
    def mdr(self) -> float | None:
        """The missed detection rate."""
        return self.missed / self.changes if self.changes else None

    @property
    def mtd(self) -> float | None:
        """The mean time to detection, of the changes that were found."""
        return sum(self.delays) / len(self.delays) if self.delays else None

    def figures(self) -> Figures:
        """For a study."""
        return {"mdr": self.mdr or 0, "mtd": self.mtd or PATIENCE, "false": self.false, "missed": self.missed}

    def to_json(self) -> dict[str, float | None]:
        return {name: getattr(self, name) for name in ("changes", "missed", "mdr", "mtd", "false", "windows")}


def score(alarms: Sequence[int], changes: Sequence[Change], windows: int) -> Score:
    """The first timely alarm finds a change, and all others are false.

    But while a slow change lasts the data does go on changing, so alarms during it, and one after, are not held against
    a detector.

    >>> score([5, 109, 150], [Change(100, 100), Change(500, 500)], 900)
    Score(delays=(10,), missed=1, false=2, windows=900)
    """
    delays, excused = [], 0
    for change, end in zip(changes, [*(later.start for later in changes[1:]), windows], strict=False):
        timely = [alarm for alarm in alarms if change.start <= alarm < min(end, change.settled + PATIENCE)]
        if timely:
            delays.append(timely[0] - change.start + 1)
            excused += min(len(timely), 1 + sum(alarm < change.settled for alarm in timely))
    return Score(tuple(delays), len(changes) - len(delays), len(alarms) - excused, windows)


def badness(figures: Figures) -> tuple[float, float]:
    """Fewest mistakes first, missed or false; then the soonest."""
    return figures["missed"] + figures["false"], figures["mtd"]


def best(trials: Sequence[Trial]) -> Trial:
    """The earliest of equals, so that the starting values stay unless others are better."""
    return min(trials, key=lambda trial: badness(trial.figures))

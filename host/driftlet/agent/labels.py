"""Where labels come from."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Protocol

from driftlet.device import Sample

FAULT = "(a real fault)"
"""The label for "keep alarming". Such windows are never learnt, nor is anything that would silence them."""


@dataclass(frozen=True, eq=False)
class TimedSample(Sample):
    """What the service's samples are."""

    time: float
    """Of its window, in seconds since 1970."""


@dataclass(frozen=True)
class Question:
    """A request for the labels of some windows of one episode."""

    device_id: str
    boot: int
    episode: int
    samples: tuple[Sample, ...]
    """In time order."""
    classes: tuple[str, ...]
    """Those that the model knows. An answer may name another."""
    collected: tuple[Sample, ...] = ()
    """All that the episode holds. Labels for the others are welcome too, and cost nothing."""


class LabelSource(Protocol):
    def answer(self, question: Question) -> Mapping[int, str]:
        """The labels that are known by now, by window index, without waiting.

        The agent asks again for those that are left out. `UNLABELLED` says that no label will come.
        """

"""Episodes and their samples, for reading. The agent's journal writes them."""

from dataclasses import dataclass, replace

import numpy as np

from driftlet.agent.store.database import Section, matching
from driftlet.agent.store.tables import episodes, samples
from driftlet.errors import DriftletError


@dataclass(frozen=True)
class EpisodeRecord:
    id: int
    device: str
    boot: int
    number: int
    """The device's, within that boot."""
    concept_id: int
    """The concept that drifted, in the model of `version`."""
    version: int | None
    start: float
    end: float | None
    outcome: str | None
    """recall, deploy, dismiss, reset or lost; None while it is open."""


@dataclass(frozen=True, eq=False)
class SampleRecord:
    episode: int
    index: int
    time: float
    class_index: int
    """The device's guess."""
    features: np.ndarray
    """int16."""
    label: str | None
    """A class or `labels.FAULT`, if it has one."""
    question: int | None
    asked: bool
    held: bool
    """False once the loop has let go of it, and only its question keeps it."""


class Episodes(Section):
    def read(self, device: str | None = None, limit: int = 50) -> list[EpisodeRecord]:
        """Newest first."""
        query = matching(episodes, device=device).order_by(episodes.c.id.desc()).limit(limit)
        return self._database.records(EpisodeRecord, query)

    def get(self, episode: int) -> EpisodeRecord:
        for record in self._database.records(EpisodeRecord, matching(episodes, id=episode)):
            return record
        raise DriftletError(f"There is no episode {episode}; it may be older than the records that are kept.")

    def samples(self, episode: int, question: int | None = None) -> list[SampleRecord]:
        """In time order."""
        query = matching(samples, episode=episode, question=question).order_by(samples.c.time, samples.c["index"])
        found = self._database.records(SampleRecord, query)
        return [replace(sample, features=np.frombuffer(sample.features, "<i2")) for sample in found]

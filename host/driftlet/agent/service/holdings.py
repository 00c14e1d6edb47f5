"""The loop's episodes, to and from the store. Only what has changed is written."""

import zlib
from collections import defaultdict
from dataclasses import dataclass, field
from typing import Any, cast

from driftlet.agent.episode import MOST_SAMPLES, Episode
from driftlet.agent.labels import TimedSample
from driftlet.agent.store import Store
from driftlet.model import Model
from driftlet.train.clusters import thin

_COUNTERS = ("wanted", "stride", "failures", "waits", "paid")

Mark = tuple[bool, str | None]
"""Whether a sample was asked about, and its label."""


def features_crc(model: Model) -> int:
    """Samples mean something only to a model with the same features."""
    return zlib.crc32(model.features.pack())


@dataclass
class _Stored:
    id: int
    progress: dict[str, Any] | None = None
    marks: dict[int, Mark] = field(default_factory=dict)
    open: bool = True


def _view(episode: Episode) -> tuple[dict[str, Any], dict[int, Mark]]:
    progress = {name: getattr(episode, name) for name in _COUNTERS}
    marks = {
        sample.index: (sample.index in episode.labels, episode.labels.get(sample.index)) for sample in episode.samples
    }
    return progress, marks


class Holdings:
    def __init__(self, store: Store, device: str, version: int, model: Model) -> None:
        self._store, self._device, self.version, self._features = store, device, version, features_crc(model)
        self._stored: dict[Episode, _Stored] = {}

    def id(self, boot: int, number: int) -> int:
        return next(
            kept.id for episode, kept in self._stored.items() if (episode.boot, episode.number) == (boot, number)
        )

    def find(self, episode_id: int | None) -> Episode | None:
        return next((episode for episode, kept in self._stored.items() if kept.id == episode_id), None)

    def load(self) -> list[Episode]:
        with self._store.transaction():
            for row in self._store.progress.held(self._device):
                if row["features_crc"] != self._features:
                    self._give_up(row["id"])
                    continue
                concept_id = row["concept_id"] if row["taught"] is None else row["taught"]
                episode = Episode(row["boot"], row["number"], concept_id, **{"wanted": 0} | row["progress"])
                episode.open = row["outcome"] is None
                held = [sample for sample in self._store.episodes.samples(row["id"]) if sample.held]
                for sample in (held[at] for at in thin(len(held), MOST_SAMPLES)):
                    episode.samples.append(
                        TimedSample(sample.index, episode.number, sample.class_index, sample.features, sample.time)
                    )
                    if sample.asked:
                        episode.labels[sample.index] = sample.label
                self._stored[episode] = _Stored(row["id"], *_view(episode), episode.open)
        return list(self._stored)

    def _give_up(self, episode_id: int) -> None:
        self._store.progress.update(episode_id, progress=None)
        self._store.progress.mark(episode_id, held=False)
        for question in self._store.questions.read(episode=episode_id, state="waiting"):
            self._store.questions.update(question.id, state="settled")
        text = "An episode's windows were taken by a model with other features, so this one cannot learn from them."
        self._store.timeline.add(self._device, "note", text, key=f"other features {episode_id}")

    def changed(self, episodes: list[Episode]) -> bool:
        return len(episodes) != len(self._stored) or any(
            not (kept := self._stored.get(episode))
            or (kept.progress, kept.marks, kept.open) != (*_view(episode), episode.open)
            for episode in episodes
        )

    def save(self, episodes: list[Episode]) -> None:
        progress = self._store.progress
        for episode in {**self._stored, **dict.fromkeys(episodes)}:
            if episode not in self._stored:
                self._stored[episode] = _Stored(self._begin(episode))
            self._write(episode, self._stored[episode])
            if episode not in episodes:
                done = self._stored.pop(episode).id
                progress.update(done, progress=None)
                progress.mark(done, held=False)

    def _begin(self, episode: Episode) -> int:
        """An episode that was already open, or whose drift was lost, has no row yet."""
        progress, now = self._store.progress, self._store.clock()
        made = progress.begin(self._device, episode.boot, episode.number, concept_id=episode.concept_id, start=now)
        if (row := progress.row(made)) and row["features_crc"] != self._features:
            progress.mark(made, question=None)
            progress.drop(made)
            progress.update(made, features_crc=self._features, version=self.version, concept_id=episode.concept_id)
        return made

    def _write(self, episode: Episode, kept: _Stored) -> None:
        store, (progress, marks) = self._store.progress, _view(episode)
        if progress != kept.progress:
            store.update(kept.id, progress=progress)
        fresh = [cast(TimedSample, sample) for sample in episode.samples if sample.index not in kept.marks]
        store.add_samples([_sample_row(kept.id, sample, marks[sample.index]) for sample in fresh])
        changes = defaultdict(list)
        for index, mark in marks.items():
            if kept.marks.get(index, mark) != mark:
                changes[mark].append(index)
        for (asked, label), indexes in changes.items():
            store.mark(kept.id, indexes, asked=asked, label=label)
        if gone := kept.marks.keys() - marks.keys():
            store.drop(kept.id, gone)
        if kept.open and not episode.open:
            store.end_unheard(kept.id)
        kept.progress, kept.marks, kept.open = progress, marks, episode.open


def _sample_row(episode: int, sample: TimedSample, mark: Mark) -> dict[str, Any]:
    return {
        "episode": episode,
        "index": sample.index,
        "time": sample.time,
        "class_index": sample.class_index,
        "features": sample.features.astype("<i2").tobytes(),
        "asked": mark[0],
        "label": mark[1],
        "held": True,
    }

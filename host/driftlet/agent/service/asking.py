"""Labels from people: one question for each stretch of an episode, and an answer labels all of its stretch."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import groupby
from typing import Any

import numpy as np

from driftlet.agent.labels import FAULT, Question
from driftlet.agent.loop import MOST_LATE
from driftlet.agent.service.journal import StoreJournal
from driftlet.agent.store import Answer, SampleRecord
from driftlet.agent.stretches import differ, find_stretches
from driftlet.data import UNLABELLED
from driftlet.model import Model
from driftlet.train.modes import nearest_mode

MOST_WAITING = 6
"""Questions of one episode. The smallest stretches beyond this are not asked about, and so not learnt."""
FEWEST_TO_GROUP = 24
"""Windows. In fewer, different classes cannot be told from noise."""
_MOST_ASKED = 40
_MOST_SPANS = 64
_REGROUP = 24
"""New windows for which it is worth looking again."""
_NORMAL = ("normal", "healthy", "good", "ok", "nominal", "baseline")


def label_of(answer: Answer) -> str:
    return FAULT if answer.kind == "fault" else answer.label


def normal_class(classes: Sequence[str]) -> str:
    """What "this is normal now" teaches. It is never the model's guess, which may be the name of a fault.

    >>> normal_class(["Healthy", "worn"]), normal_class(["running"]), normal_class(["ethanol", "acetone"])
    ('Healthy', 'running', 'normal')
    """
    named = (name for word in _NORMAL for name in classes if name.casefold() == word)
    return classes[0] if len(classes) == 1 else next(named, _NORMAL[0])


def _rows(samples: Sequence[SampleRecord]) -> np.ndarray:
    return np.array([sample.features for sample in samples], np.int16)


def _facts(
    model: Model, concept_id: int, stretch: list[SampleRecord], everything: list[SampleRecord]
) -> dict[str, Any]:
    """What a person needs to recognise a stretch."""
    concept, rows = model.concepts[min(concept_id, len(model.concepts) - 1)], _rows(stretch)
    guess, centre = Counter(concept.classify(rows).tolist()).most_common(1)[0][0], rows.mean(axis=0)
    mode = nearest_mode(centre, [mode for mode in concept.modes if mode.class_index == guess] or list(concept.modes))
    change = centre - (mode or concept.modes[0]).baseline
    most, members = int(np.abs(change).argmax()), {sample.index for sample in stretch}
    runs = [list(run) for inside, run in groupby(everything, lambda sample: sample.index in members) if inside]
    return {
        "start": stretch[0].time,
        "end": stretch[-1].time,
        "spans": [[run[0].time, run[-1].time] for run in runs[:_MOST_SPANS]],
        "windows": len(stretch),
        "guess": model.classes[guess],
        "moved": model.features.describe(most),
        "change": round(model.size_of(float(change[most])), 1),
        "severity": round(model.size_of(float(np.sqrt(np.mean(change**2)))), 1),
        "unit": model.unit,
        "classes": list(model.classes),
        "normal": normal_class(model.classes),
    }


@dataclass
class _Look:
    """At an episode. The keeper starts afresh whenever an answer changes, so nothing is polled in between."""

    awaited: set[int]
    seen: set[int]
    until: float


class People:
    """A `LabelSource`. When only some questions are answered, it waits `patience` seconds for the others."""

    def __init__(self, journal: StoreJournal, patience: float) -> None:
        self._journal, self._store, self._patience = journal, journal.recorder.store, patience
        self._looks: dict[tuple[int, int], _Look] = {}

    def answer(self, question: Question) -> Mapping[int, str]:
        name, now = (question.boot, question.episode), self._store.clock()
        awaited, seen = ({sample.index for sample in samples} for samples in (question.samples, question.collected))
        look = self._looks.get(name)
        # The loop is about to let go of its oldest episode, and answers that wait for others must not go with it.
        crowded = sum(not episode.open for episode in self._journal.agent.episodes) > MOST_LATE
        if look and not crowded and awaited <= look.awaited and len(seen - look.seen) < _REGROUP and now < look.until:
            return {}
        self._journal.save()
        episode = self._journal.holdings.id(*name)
        self._group(episode)
        labels, until = self._labels(episode, now, 0 if crowded else self._patience)
        held = {(other.boot, other.number) for other in self._journal.agent.episodes}
        self._looks = {key: old for key, old in self._looks.items() if key in held} | {
            name: _Look(awaited, seen, until)
        }
        return labels

    def _labels(self, episode: int, now: float, patience: float) -> tuple[dict[int, str], float]:
        """They come all at once, so that one retraining serves all the answers. Also gives when to look again."""
        questions = self._store.questions
        with self._store.transaction(writes=False):
            samples = [sample for sample in self._store.episodes.samples(episode) if sample.held]
            asked = [questions.get(number) for number in {sample.question for sample in samples} if number]
            histories = {question.id: questions.history(question.id) for question in asked}
        labels = {number: label_of(past[-1]) for number, past in histories.items() if past and not past[-1].undone}
        if waiting := [question for question in asked if question.state == "waiting"]:
            times = [answer.undone or answer.time for past in histories.values() for answer in past]
            until = max([*times, *(question.asked for question in waiting)]) + patience
            if not any(labels.values()) or now < until:
                return {}, until if any(labels.values()) else np.inf
        return {sample.index: labels.get(sample.question or 0, UNLABELLED) for sample in samples}, now

    def _group(self, episode: int) -> None:
        """Gives new windows to the question that they belong with, or to a new one."""
        everything = self._store.episodes.samples(episode)
        held, model = [sample for sample in everything if sample.held], self._journal.agent.model
        if all(sample.question for sample in held):
            return
        members: dict[int, list[SampleRecord]] = defaultdict(list)
        for sample in everything:
            if sample.question:
                members[sample.question].append(sample)
        joining: dict[int, list[SampleRecord]] = defaultdict(list)
        new = []
        for positions in find_stretches(_rows(held), model.sensor):
            stretch = [held[at] for at in positions]
            loose = [sample for sample in stretch if not sample.question]
            if not loose:
                continue
            homes = list({sample.question for sample in stretch if sample.question})
            homes = homes or [
                home for home, old in members.items() if not differ(_rows(old), _rows(loose), model.sensor)
            ]
            if not homes:
                new.append(loose)
                continue
            distances = [np.linalg.norm(_rows(loose) - _rows(members[home]).mean(axis=0), axis=1) for home in homes]
            for sample, nearest in zip(loose, np.argmin(distances, axis=0), strict=True):
                joining[homes[nearest]].append(sample)
        self._write(episode, everything, members, joining, new)

    def _write(
        self,
        episode: int,
        everything: list[SampleRecord],
        members: Mapping[int, list[SampleRecord]],
        joining: Mapping[int, list[SampleRecord]],
        new: list[list[SampleRecord]],
    ) -> None:
        store, recorder, model = self._store, self._journal.recorder, self._journal.agent.model
        with recorder.transaction():
            concept_id, asked = store.episodes.get(episode).concept_id, store.questions.read(episode=episode)
            waiting = {question.id for question in asked if question.state == "waiting"}
            for home, samples in joining.items():
                store.progress.mark(episode, [sample.index for sample in samples], question=home)
                if home in waiting:
                    stretch = sorted(members[home] + samples, key=lambda sample: sample.time)
                    store.questions.update(home, **_facts(model, concept_id, stretch, everything))
            room = max(0, min(MOST_WAITING - len(waiting), _MOST_ASKED - len(asked)))
            largest = sorted(new, key=len, reverse=True)[:room]
            added = []
            for stretch in sorted(largest, key=lambda stretch: stretch[0].time):
                facts = _facts(model, concept_id, stretch, everything)
                added.append(store.questions.add(device=recorder.device, episode=episode, **facts))
                store.progress.mark(episode, [sample.index for sample in stretch], question=added[-1])
            if added:
                text = " ".join(f"Question {number}: {store.questions.get(number).sentence}" for number in added)
                store.timeline.add(recorder.device, "question", text, detail={"questions": added}, urgent=True)

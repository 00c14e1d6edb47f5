"""The loop's journal, kept in the store."""

from dataclasses import replace
from typing import Any

import numpy as np

from driftlet.agent import rehearsal
from driftlet.agent.episode import Episode
from driftlet.agent.journal import Journal
from driftlet.agent.loop import Agent, Note, Report
from driftlet.agent.service.holdings import Holdings, features_crc
from driftlet.agent.service.recorder import Recorder
from driftlet.agent.store import QuestionRecord, Version
from driftlet.device import Event, Message
from driftlet.model import Model

_MOST_SETTLED = 50


class Restart(Exception):
    """The device has restarted or has learnt by itself, and may run another model."""


class StoreJournal(Journal):
    """An event and what the agent made of it are stored in one transaction, so each is acted on exactly once."""

    def __init__(self, recorder: Recorder, version: Version, model: Model) -> None:
        self.recorder, self._store, self._device = recorder, recorder.store, recorder.device
        self.holdings = Holdings(self._store, self._device, version.number, model)
        self._version = version
        self._events: list[Event] = []
        self._notes: list[Note] = []
        self._memory: dict[str, Any] | None = None
        self._proposed = version.number
        self._begun = False

    def restore(self, agent: Agent) -> bool:
        self.agent = agent
        with self.recorder.transaction():
            agent.episodes = self.holdings.load()
        if memory := self._store.devices.memory(self._device):
            agent.budget.spent, agent.budget.saved = memory["spent"], memory["saved"]
            agent.boot, agent.clock = memory["boot"], memory["clock"]
            if sorted(memory["resident"]) == sorted(agent.model.resident):
                agent.model = replace(agent.model, resident=tuple(memory["resident"]))
        if self._version.deployed is None:  # the last agent died between the push and `confirm`
            if episode := self.holdings.find(self._version.episode):
                agent.retire(episode)
            self.confirm()
        return True

    def report(self, news: Report) -> None:
        if isinstance(news, Event):
            self._events.append(news)
        elif isinstance(news, Note):
            self._notes.append(news)

    def take(self, messages: list[Message]) -> list[Message]:
        backlog = self.recorder.backlog
        waiting = [] if self._begun else [event for _, event in backlog.events.values()]
        heard, self._begun = backlog.stamp(messages, self._store.clock()), True
        if any(isinstance(message, Event) and message.kind == "reset" for message in heard):
            raise Restart
        deployed = any(isinstance(message, Event) and message.kind == "deploy" for message in heard)
        if deployed and self.agent.device.info().model_crc != self.agent.crc:
            raise Restart
        if not (waiting or backlog.events):
            return heard
        unheard = {(event.boot, event.sequence) for event in self.recorder.unheard()}
        fresh = []
        for message in [*waiting, *heard]:
            if isinstance(message, Event):
                if (name := (message.boot, message.sequence)) not in unheard:
                    continue
                unheard.remove(name)
            fresh.append(message)
        return fresh

    def save(self) -> None:
        self._save(force=False)

    def _save(self, force: bool, confirm: bool = False) -> None:
        agent = self.agent
        memory: dict[str, Any] = {"spent": agent.budget.spent, "saved": agent.budget.saved}
        memory |= {"boot": agent.boot, "clock": agent.clock, "resident": list(agent.model.resident)}
        news = self._events or self._notes or self.recorder.backlog.lines or memory != self._memory
        if not (force or news or self.holdings.changed(agent.episodes)):
            return
        with self.recorder.storing(self._events, agent.model, self.holdings.version, memory=memory):
            for note in self._notes:
                self._store.timeline.add(self._device, note.kind, note.text, urgent=note.kind != "note")
            self.holdings.save(agent.episodes)
            if confirm:
                self._store.versions.mark_running(self._device, self.recorder.owner, self._proposed)
                self.holdings.version = self._proposed
        switched = confirm or any(event.kind in ("recall", "deploy") for event in self._events)
        self._events, self._notes, self._memory = [], [], memory
        if switched:
            self._settle()

    def propose(self, model: Model, episode: Episode, concept_id: int) -> None:
        self.save()
        episode_id, versions = self.holdings.id(episode.boot, episode.number), self._store.versions
        reason = f"concept {concept_id} " + (
            f"learnt from {len(episode.known)} labels" if episode.known else "sent back"
        )
        with self.recorder.transaction():
            versions.discard_drafts(self._device, episode_id)
            self._proposed = versions.add(self._device, model, reason, self.holdings.version, episode_id)
            self._store.progress.update(episode_id, taught=concept_id)

    def confirm(self) -> None:
        self._save(force=True, confirm=True)

    def _settle(self) -> None:
        """Nobody need answer for an episode that has ended, if the model knows its windows by now."""
        known = [
            question.id
            for question in self._store.questions.read(self._device, state="waiting", limit=_MOST_SETTLED)
            if self._store.episodes.get(question.episode).outcome
            and len(rows := self._rows(question))
            and rehearsal.knower(self.agent.model, rows) is not None
        ]
        if known:
            with self.recorder.transaction():
                self._store.questions.settle(known)

    def faults(self) -> dict[str, np.ndarray]:
        found = {question.id: self._rows(question) for question in self._store.questions.faults(self._device)}
        return {f"the real fault of question {number}": rows for number, rows in found.items() if len(rows)}

    def _rows(self, question: QuestionRecord) -> np.ndarray:
        episode = self._store.progress.row(question.episode)
        usable = episode and episode["features_crc"] == features_crc(self.agent.model)
        return np.array(
            [sample.features for sample in self._store.episodes.samples(question.episode, question.id) if usable]
        )

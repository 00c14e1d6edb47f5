"""Kills, full disks and pulled cables, at every step of an episode."""

import functools
import itertools
import sqlite3

import pytest
import sqlalchemy as sa

from driftlet.agent import teaching
from driftlet.agent.store import StoreError
from driftlet.device import LinkError
from support.plant import STORY, Machine, Plant

FULL = sa.exc.OperationalError("COMMIT", (), sqlite3.OperationalError("database or disk is full"))


class Killed(BaseException):
    """Nothing in the agent catches this, so nothing is tidied up."""


class Saboteur(Plant):
    """Fails the agent at its `at`th step: a transaction that changes something, or a command to the device."""

    def __init__(self, folder, fault):
        super().__init__(folder, status_period=1e9)
        self.fault, self.tolerated = fault, (StoreError, LinkError)
        sa.event.listen(self.store.engine, "connect", lambda raw, _: raw.execute("PRAGMA synchronous = OFF"))
        self.store.engine.dispose()
        sa.event.listen(self.store.engine, "commit", self._on_commit)

    def begin(self, at):
        """With a new device."""
        self.at, self.steps, self.armed, self._verb = at, 0, False, None
        self.machine, self.keeper = Machine(at), self.new_keeper()
        self.machine.wire.before_write = lambda: self._on_command("before")
        self.machine.wire.after_write = lambda: self._on_command("after")

    def _on_commit(self, connection):
        raw = connection.connection.dbapi_connection
        changed, connection.info["changes"] = raw.total_changes != connection.info.get("changes", 0), raw.total_changes
        if changed and self.fault != "unplug" and self._due():
            raw.rollback()
            raise Killed if self.fault == "kill" else FULL

    def _on_command(self, when):
        """A kill before a command is one after the last step. Of an update's many chunks, the first will do."""
        verb, last = self.machine.wire.commands[-1].split()[2].partition(b"*")[0], self._verb
        verb = b"put" if verb == b"copy" else verb
        if when == "after":
            self._verb = verb
        counts = {"kill": when == "after", "unplug": when == "after" or verb == b"commit", "full": False}[self.fault]
        if counts and verb not in (last, b"info", b"status") and self._due():
            raise Killed if self.fault == "kill" else LinkError("unplugged")

    def _due(self):
        self.steps += self.armed
        return self.armed and self.steps == self.at

    def step(self):
        for _ in range(2):  # one to fail, and one to recover
            self.armed = True
            try:
                super().step()
            except Killed:
                self.armed = False
                self.restart()
            self.armed = False


@pytest.fixture
def _one_retraining(monkeypatch):
    """Every run teaches the same thing, so the first run's networks serve them all."""
    retrain, sizes, made = teaching.retrain, functools.cache(teaching.smallest_changes), []
    monkeypatch.setattr(teaching, "retrain", lambda *given: (made or made.append(retrain(*given)) or made)[0])
    monkeypatch.setattr(teaching, "smallest_changes", sizes)


@pytest.mark.usefixtures("_one_retraining")
@pytest.mark.parametrize("fault", ["kill", "full", "unplug"])
def test_nothing_is_lost_or_done_twice(tmp_path, fault):
    plant = Saboteur(tmp_path / "model", fault)
    for at in itertools.count(1):
        plant.begin(at)
        plant.step()
        plant.run(1, 100, block=100)
        if not plant.waiting:  # samples that were never stored are collected again
            plant.run(1, 100, block=100)
        (question,) = plant.waiting
        plant.answer(question, "class", "new")
        assert (plant.kinds, plant.model.classes[-1]) == (["drift", "deploy"], "new"), at
        assert plant.store.devices.memory(plant.machine.id)["spent"] == 24, at

        assert plant.undo(question).state == "done", at
        assert plant.model.blob() == STORY.first, at
        versions = plant.store.versions.read(plant.machine.id)
        assert [(version.withdrawn, bool(version.deployed)) for version in versions] == [(False, True), (True, True)], (
            at
        )
        assert [len(plant.told(kind)) for kind in ("drift", "question", "deploy", "version")] == [1, 1, 1, 3], at
        assert [episode.outcome for episode in plant.store.episodes.read(plant.machine.id)] == ["deploy"], at
        assert [waiting.id for waiting in plant.waiting] == [question.id], at
        if plant.steps < at:
            break
    assert at > 10


def test_events_outlast_a_disk_that_stays_full(plant):
    """SQLite's own limit on its size gives the error of a full disk. The device can hold only 16 events."""
    plant.drift((0, 20))

    def no_room(raw, _):
        raw.execute("PRAGMA max_page_count = 1")

    sa.event.listen(plant.store.engine, "connect", no_room)
    plant.store.engine.dispose()
    with pytest.raises(StoreError, match="disk is full"):  # noqa: PT012
        while True:
            plant.store.timeline.add(None, "note", "x" * 400)
    plant.tolerated = StoreError
    for _ in range(15):
        plant.run(1, 40, block=40)
        plant.run(0, 80, block=80)
    assert len(plant.kinds) < 10

    sa.event.remove(plant.store.engine, "connect", no_room)
    plant.store.engine.dispose()
    plant.step()
    assert plant.kinds == ["drift", "dismiss"] * 15
    times = [event.time for event in plant.store.events.read()]
    assert times == sorted(set(times))

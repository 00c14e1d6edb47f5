"""A simulated machine with a board, and an agent's keeper that is stepped by hand, on a clock of the test's own."""

import contextlib
import time

import numpy as np

from driftlet.agent.service import Keeper, Options
from driftlet.agent.store import Store
from driftlet.device import Device
from driftlet.device.board import Board
from driftlet.device.protocol import model_crc
from support.link import Wire, readings
from support.story import Story, first_model

STORY = Story()
SECONDS = STORY.window / STORY.rate_hz
"""Of one window."""


class Machine:
    def __init__(self, device_id=1, blob=None, **options):
        self.board = Board(blob or STORY.first, device_id=device_id, **options)
        self.wire, self.id, self._seed = Wire(self.board), f"{device_id:016x}", 0

    def connect(self):
        return Device(self.wire, len(self.wire.commands))

    def sense(self, condition, count, worn=False):
        self._seed += 1
        self.board.sense(readings(STORY.windows(condition, count, self._seed, worn)))

    @property
    def drifted(self):
        return bool(self.board.state.episode)

    @property
    def commits(self):
        return len({line for line in self.wire.commands if b" commit " in line})


class Plant:
    """`place` is the store's, if not the model folder."""

    def __init__(self, folder, machine=None, place=None, **options):
        self.folder, self.machine, self.now = folder, machine or Machine(), time.time()
        if not folder.exists():
            first_model(STORY).save(folder)
        self.options = Options(**{"status_period": 0, "lease": 1e9} | options)
        self.store, self.tolerated = Store(place or folder, create=True), ()
        self.store.clock = lambda: self.now
        self.keeper = self.new_keeper()

    def new_keeper(self, name="port", machine=None):
        return Keeper(self.folder, self.store, name, lambda: (machine or self.machine).connect(), self.options)

    def restart(self):
        """As after a kill: the old keeper says no goodbye, and its lease runs out."""
        self.store.devices.renew([self.keeper.owner], -1)
        self.keeper = self.new_keeper()

    def step(self):
        with contextlib.suppress(self.tolerated):
            if self.keeper.owner in self.store.requests.owners_wanted():
                self.keeper.wanted.set()
            self.keeper.step()

    def run(self, condition, count, worn=False, block=20):
        for size in np.diff([*range(0, count, block), count]):
            self.machine.sense(condition, size, worn)
            self.now += size * SECONDS
            self.step()

    def drift(self, *spells):
        """Starts as it was trained, then plays (condition, windows, worn). Returns the questions that wait."""
        self.step()
        self.run(0, 20)
        for spell in spells or [(1, 120)]:
            self.run(*spell)
        return self.waiting

    def answer(self, question, kind, label=""):
        self.store.questions.answer(question.id, kind, label, source="terminal", change=True)
        self.step()

    def undo(self, question):
        request = self.store.questions.undo(question.id)
        self.step()
        return self.store.requests.get(request)

    @property
    def waiting(self):
        return self.store.questions.read(self.machine.id, state="waiting")

    @property
    def kinds(self):
        return [event.kind for event in self.store.events.read(self.machine.id, limit=9999) if event.kind != "anomaly"]

    @property
    def record(self):
        return self.store.devices.get(self.machine.id)

    @property
    def model(self):
        """The running one, after checking that the store and the board agree on it."""
        model = self.store.versions.model(self.machine.id)
        assert self.keeper.device.info().model_crc == model_crc(model.blob())
        return model

    def told(self, kind):
        return [
            alert.text
            for alert in self.store.timeline.read(limit=9999)
            if alert.kind == kind and alert.device in (None, self.machine.id)
        ]

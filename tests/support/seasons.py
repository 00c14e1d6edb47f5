"""Simulated machines whose load follows the day, run through the core and the agent's store on a clock of their own."""

from dataclasses import dataclass
from datetime import datetime, timedelta

import numpy as np

from driftlet.agent.health import Checker, Collector
from driftlet.device import Device
from driftlet.device.board import Board
from support.link import readings
from support.story import Story, first_model

START = datetime(2026, 3, 2)


@dataclass(frozen=True)
class Cycle(Story):
    """The load swings by 3 dB either way, once in each call."""

    def windows(self, condition, count, seed=0, worn=False):
        load = 10 ** (-3 * np.cos(2 * np.pi * np.arange(count) / count) / 20)
        return (super().windows(condition, count, seed, worn) * load[:, None, None]).astype(np.int16)


STORY = Cycle(channels=3, rate_hz=None)


class Fleet:
    """Each day is a little louder or quieter than the last, and a weekend has half the windows."""

    def __init__(self, store, devices, windows=960, seed=0):
        self.store, self.windows, self.model = store, windows, first_model(STORY)
        self.random, self.day, self.now = np.random.default_rng(seed), 0, START.timestamp()
        store.clock = lambda: self.now
        self.checker, self.members = Checker(store), {}
        for number in range(1, devices + 1):
            board = Board(STORY.first, device_id=number, ram_size=1 << 16)
            device = Device(board)
            name = device.info().device_id
            store.devices.claim(name, "agent", 1e10)
            store.devices.update(name, "agent", version=store.versions.add(name, self.model, "first seen"))
            self.members[name] = board, device, Collector(store, name, store.transaction)
            self.fetch(name)

    def fetch(self, name):
        _, device, collector = self.members[name]
        collector.tend(device, device.info(), 0, self.model.classes, self.model)

    def run(self, days, loss=lambda number, day: 0, check=True):
        """`loss` gives the dB that a device's second channel has lost by a day, or None if it is switched off."""
        for _ in range(days):
            date = START + timedelta(self.day)
            self.now = (date + timedelta(1)).timestamp() - 1
            for number, (name, (board, _, _)) in enumerate(self.members.items()):
                if (lost := loss(number, self.day)) is not None:
                    count, seed = self.windows // (1 + (date.weekday() > 4)), int(self.random.integers(2**31))
                    gain = 10 ** ((self.random.normal(0, 0.2) - np.array([0, lost, 0])) / 20)
                    board.sense(readings((STORY.windows(0, count, seed) * gain).astype(np.int16)))
                    self.fetch(name)
            self.day, self.now = self.day + 1, self.now + 2
            if check:
                self.checker()

    @property
    def told(self):
        """Each timeline entry, with its device's number and its day."""
        entries = [entry for entry in self.store.timeline.read(limit=9999) if entry.source == "health"]
        return [
            (int(each.device, 16) - 1, (datetime.fromtimestamp(each.time) - START).days - 1, each) for each in entries
        ]

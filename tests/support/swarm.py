"""Simulated devices on a broker. Each runs the firmware's core behind the firmware's guard; they share a connection."""

import threading
import time

import numpy as np

from driftlet.device import protocol
from driftlet.device.board import Board, ram_flash
from driftlet.fleet.broker import ANNOUNCE_EVERY
from driftlet.fleet.guard import Guard


class GuardedBoard:
    """A transport."""

    name = "the guarded board"

    def __init__(self, blob, number, key):
        self.id, self._key, self._flash = f"{number:016x}", key, np.zeros(1 << 17, np.uint8)
        self.board = Board(blob, device_id=number, boot=number, flash=ram_flash(self._flash), ram_size=1 << 16)
        self.guard, self.clock = Guard(key, self.id), self.board.clock

    def reset(self):
        self.board.reset()
        self.guard = Guard(self._key, self.id)

    def write(self, data):
        self.board.write(self.guard.take(data))

    def read(self, timeout=0):
        challenge = self.guard.challenge()
        return challenge + self.board.read(0 if challenge else timeout)

    def close(self):
        pass

    def ask(self, verb):
        """Behind the guard."""
        self.board.write(protocol.encode(self.board.config.boot_id, 0, verb))
        return protocol.Decoder().decode(self.board.read())[-1]


class Swarm:
    def __init__(self, broker, keys, blob, count):
        self._broker, self._lock, self._stopping = broker, threading.Lock(), threading.Event()
        boards = (GuardedBoard(blob, number, keys.of(f"{number:x}")) for number in range(1, count + 1))
        self.boards = {board.id: board for board in boards}
        self.silent = set()
        self.raised = {}
        """The kind and time of each event, by device and sequence, as it first left its device."""
        broker.listen("down", "+", self._take)
        threading.Thread(target=self._announce, daemon=True).start()

    def close(self):
        self._stopping.set()

    def _announce(self):
        while not self._stopping.is_set():
            self._broker.publish("here", "swarm", " ".join(self.boards.keys() - self.silent).encode())
            self._stopping.wait(ANNOUNCE_EVERY / 3)

    def _take(self, device, payload):
        if device not in self.silent:
            with self._lock:
                self.boards[device].write(payload)
                self._send(device, self.boards[device].read())

    def change(self, device, *conditions):
        """Plays each one's readings until one raises a drift. An update may have switched the device's concept."""
        with self._lock:
            for readings in conditions:
                self.boards[device].board.sense(readings)
                self._send(device, said := self.boards[device].read())
                if b" drift " in said:
                    return

    def _send(self, device, said):
        if b" change=" in said:
            for frame in protocol.Decoder().decode(b"".join(x for x in said.splitlines(True) if b" change=" in x)):
                self.raised.setdefault((device, frame.sequence), (frame.kind, time.time()))
        if said and device not in self.silent:
            self._broker.publish("up", device, said)

    def info(self, device):
        with self._lock:
            return self.boards[device].ask("info")

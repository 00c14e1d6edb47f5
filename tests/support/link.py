"""Ways to drive a device in tests, and to make its link and its flash fail."""

import dataclasses
import random

import numpy as np

from driftlet.core._native import ffi
from driftlet.device import Device, Event, LinkError, Sample
from driftlet.device.board import Board


def play(device, windows, missing=None):
    """Feeds every window. Returns the results, and the messages."""
    results, messages, done = [], [], 0
    while done < len(windows):
        results.append(device.feed(windows[done:], None if missing is None else missing[done:]))
        done += len(results[-1])
        messages += device.poll()
    return np.concatenate(results), messages


def events(messages):
    """All but the anomalies, which noise may raise anywhere."""
    return [message for message in messages if isinstance(message, Event) and message.kind != "anomaly"]


def kinds(messages):
    return [event.kind for event in events(messages)]


def samples(messages):
    return [message for message in messages if isinstance(message, Sample)]


def comparable(messages):
    """Events and samples as plain values, without the boot id."""
    return [
        dataclasses.replace(message, boot=0)
        if isinstance(message, Event)
        else (message.index, message.episode, message.class_index, message.features.tolist())
        for message in messages
        if isinstance(message, Event | Sample)
    ]


def readings(windows):
    return windows.reshape(-1, windows.shape[-1])


class Wire:
    """A perfect link to a board, which does not let the client know that the board is in this process."""

    name = "the wire"

    def __init__(self, board):
        self.board = board
        self.commands = []
        self.received = 0
        self.before_write = self.after_write = lambda: None
        self.plugged = True

    def write(self, data):
        self.commands.append(data)
        self.before_write()
        self._check_plug()
        self.board.write(self.carry(data))
        self.after_write()

    def read(self, timeout):
        self._check_plug()
        data = self.carry(self.board.read(timeout))
        self.received += len(data)
        return data

    def carry(self, data):
        return data

    def _check_plug(self):
        if not self.plugged:
            self.board.read()  # into the void
            raise LinkError("unplugged")

    def clock(self):
        return self.board.clock()

    def close(self):
        pass


class BadWire(Wire):
    """Loses, repeats, cuts and corrupts lines in both directions, and adds noise."""

    def __init__(self, board, seed, share=0.15):
        super().__init__(board)
        self.random, self.share = random.Random(seed), share

    def carry(self, data):
        return b"".join(self._damage(line) for line in data.splitlines(keepends=True))

    def _damage(self, line):
        if self.random.random() >= self.share:
            return line
        at = self.random.randrange(len(line))
        noise = self.random.randbytes(self.random.randrange(1, 300))
        flipped = bytes([line[at] ^ 1 << self.random.randrange(8)])
        spliced = (line[:at] + middle + line[at + 1 :] for middle in (flipped, b"", b"temperature: 21\r\n"))
        return self.random.choice([b"", line * 2, line[:at], line[at:], noise + line, *spliced])


def wired(blob, wire=Wire, *arguments, **options):
    """A client, and its wire to a new board."""
    link = wire(Board(blob, **options), *arguments)
    return Device(link), link


class Flash:
    """NOR flash that holds its user to the rules, and whose power can be cut in the middle of an operation."""

    def __init__(self, slot_size=1 << 16, sector_size=1024, seed=0):
        self.random = np.random.default_rng(seed)
        self.memory = self.random.integers(0, 256, (2, slot_size), np.uint8)
        self.erased = np.zeros((2, slot_size), bool)
        self.operations = 0
        self.cut_at = None
        """The operation to tear. Nothing after it has any effect, until `restore`."""
        self.tear = "bits"
        self.abuses = []
        self.config = config = ffi.new("driftlet_flash_t *")
        config.slot_size, config.sector_size = slot_size, sector_size
        self._callbacks = [
            ffi.callback(ffi.typeof(getattr(config, name)), getattr(self, f"_{name}"))
            for name in ("map", "erase", "write")
        ]
        config.map, config.erase, config.write = self._callbacks

    @property
    def dead(self):
        return self.cut_at is not None and self.operations > self.cut_at

    def cut_after(self, operations, tear="bits"):
        self.cut_at, self.tear = self.operations + operations, tear

    def restore(self):
        self.cut_at = None

    def _map(self, _, slot):
        return ffi.from_buffer(self.memory[slot])

    def _erase(self, _, slot, offset):
        size = self.config.sector_size
        if offset % size or offset + size > self.config.slot_size:
            self.abuses.append(("erase", slot, offset))
        return self._change(slot, offset, np.full(size, 0xFF, np.uint8), erasing=True)

    def _write(self, _, slot, offset, data, size):
        fresh = self.erased[slot, offset : offset + size].sum() == size
        if not self.dead and (offset % 16 or size % 16 or size > 256 or not fresh):
            self.abuses.append(("write", slot, offset, size))
        return self._change(slot, offset, np.frombuffer(ffi.buffer(data, size), np.uint8), erasing=False)

    def _change(self, slot, offset, new, erasing):
        if self.dead:
            return False
        self.operations += 1
        span = np.s_[slot, offset : offset + len(new)]
        reached = np.full(len(new), 0xFF, np.uint8)
        if self.dead and self.tear == "bits":
            reached = self.random.integers(0, 256, len(new), np.uint8)
        elif self.dead:
            half = len(new) // 2
            reached[{"head": np.s_[half:], "tail": np.s_[:half], "all": np.s_[:0], "none": np.s_[:]}[self.tear]] = 0
        self.memory[span] = self.memory[span] & ~reached | new & reached
        self.erased[span] = erasing and not self.dead
        return not self.dead

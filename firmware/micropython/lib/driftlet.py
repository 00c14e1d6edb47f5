"""Drift detection on a MicroPython board.

device = driftlet.Device()
for _ in device.watch(read_sensor):
    led.value(device.drifted)
"""

import gc
import io
import json
import os
import sys
from collections import namedtuple
from struct import unpack
from time import sleep_ms, ticks_diff, ticks_us

from micropython import const

gc.collect()  # or the module lands above the compiler's garbage, and splits the heap
import _driftlet

if _driftlet.INTERFACE != 1:
    raise ImportError("driftlet.py and _driftlet are of different versions; install both again")

_FORMAT = const(1)  # of the folder
_RAM_SIZE = const(8192)  # the least, by default
_SLOT_SIZE = const(32768)  # and the least that is tried
_POLL_US = const(500)  # so near to a reading, a poll could delay it
_SLEEP_US = const(3000)  # and a sleep could

_ADVICE = {
    "format": "it is no model; copy the model.bin that `driftlet export` writes",
    "version": "it is of another version of driftlet; install the module and the model again",
    "crc": "it is damaged; copy it again",
    "ram": "it needs a larger `ram_size`",
    "answers": "this build of _driftlet computes wrongly; build it again, with gcc",
    "sensor": "it was trained for other channels or another rate than those given",
}

Event = namedtuple("Event", ("kind", "sequence", "window", "episode", "concept", "severity"))


def _size(path):
    try:
        return os.stat(path)[6]
    except OSError:
        return 0


def _read(path):
    size = _size(path)
    if not size:
        return b""
    with open(path, "rb") as file:
        return file.read(size)  # with no size, it would grow its buffer step by step


def _write(path, data):
    with open(path, "wb") as file:
        file.write(data)
    if hasattr(os, "sync"):
        os.sync()


def _holds(path, data):
    with open(path, "rb") as file:
        return all(file.read(256) == data[start : start + 256] for start in range(0, len(data), 256))


def _two_buffers(needed, wanted):
    """As near to `wanted` bytes each as the heap's gaps allow, in whole sectors."""
    while True:
        size = (max(needed, wanted) + 255) & ~255
        try:
            return bytearray(size), bytearray(size)
        except MemoryError:
            if wanted <= needed:
                raise
            wanted = wanted * 7 // 8


def _device_id(folder):
    """Eight bytes, from the chip's id or else from a random one that is kept."""
    try:
        from machine import unique_id

        source = unique_id()
    except ImportError:
        if not _size(folder + "/id"):
            _write(folder + "/id", os.urandom(8))
        source = _read(folder + "/id")
    folded = 0
    for byte in source:
        folded = (folded * 257 + byte) % 0xFFFFFFFFFFFFFFC5
    return folded.to_bytes(8, "little")


def _text(name):
    try:
        return name.decode()
    except UnicodeError:
        return str(name)


class _Console(io.IOBase):
    """Standard input and output on the unix port, where only `select` can ask whether a file is ready."""

    def __init__(self):
        import select

        self.readinto, self.write = sys.stdin.buffer.readinto, sys.stdout.buffer.write
        self._polls = {}
        for flag, file in ((select.POLLIN, sys.stdin), (select.POLLOUT, sys.stdout)):
            self._polls[flag] = select.poll()
            self._polls[flag].register(file, flag)

    def ioctl(self, request, flag):
        for _ in self._polls[flag].ipoll(0):
            return flag
        return 0


class Device(_driftlet.Core):
    """The model in `folder`, or its latest update. docs/micropython.md describes the arguments and attributes."""

    def __init__(
        self,
        folder="driftlet_data",
        *,
        model=None,
        concept=None,
        stream=None,
        baud=115200,
        channels=0,
        table=False,
        rate_hz=0,
        counts_per_unit=0,
        ram_size=None,
        slot_size=None,
    ):
        gc.collect()
        try:
            os.stat(folder)
        except OSError:
            os.mkdir(folder)
        if not folder.startswith("/"):
            folder = os.getcwd().rstrip("/") + "/" + folder
        settings = json.loads(_read(folder + "/settings.json") or "{}")
        if settings.get("format", _FORMAT) != _FORMAT:
            raise ValueError(folder + " is of another version of driftlet; install the module and the model again")
        if concept is None:
            concept = settings.get("concept", 0) if model is None else 0
        model = _read(folder + "/model.bin") if model is None else model
        if not isinstance(model, bytes):
            raise TypeError("the model must be bytes")
        if not model and not channels:
            raise ValueError("there is no " + folder + "/model.bin; copy one, or give `channels` to start without")

        self._paths = (folder + "/slot-0.bin", folder + "/slot-1.bin")
        ram = bytearray(ram_size or max(_RAM_SIZE, 2 * _driftlet.ram_needed(model)))
        needed = max(slot_size or 0, _size(self._paths[0]), _size(self._paths[1]))
        # By default, room for the model to double, but a quarter of the heap stays free.
        wanted = min(max(_SLOT_SIZE, 2 * len(model)), gc.mem_free() * 3 // 8) if slot_size is None else slot_size
        self._slots = _two_buffers(needed, wanted)
        for slot, path in zip(self._slots, self._paths):
            if _size(path):
                with open(path, "rb") as file:
                    file.readinto(slot)

        self._interruption = self._studying = None
        stream = stream or (_Console() if sys.platform in ("linux", "darwin") else sys.stdin.buffer)
        link = (stream, 10_000_000 // baud if baud else 0, self._after_commands, ticks_us)
        self.labels = ()
        rate = max(1, round(rate_hz * 1000)) if rate_hz else 0
        sensor = (channels, table, rate, counts_per_unit)
        super().__init__(model, concept, ram, self._slots, self._keep, _device_id(folder), *(sensor + link))
        self.add, self.poll = self.add, self.poll  # bound once: finding them in the base class is dearer than a call
        self._after_commands()
        if self.start_error != "ok":
            raise ValueError("the model cannot run: " + _ADVICE.get(self.start_error, self.start_error))

    @property
    def label(self):
        """The last window's class, or None if there is none."""
        return self.labels[self.class_index] if self.usable and self.class_index < len(self.labels) else None

    @property
    def value(self):
        """What a regression makes of the last window, or None. Like any float, it takes heap; `output` does not."""
        readout = self._readout
        if not (readout and self.usable):
            return None
        _, offset, step = unpack("<Iff", readout)
        return offset + step * self.output

    def event(self):
        """The oldest Event that this has not yet given, or None. The latest 16 are kept."""
        fields = self._take()
        return fields and Event(*fields)

    def gap(self):
        """Says that the next reading does not follow on from the last, so that no window spans the gap."""
        self.missing(0)

    def teach(self, label, windows=100):
        """Names the last window's class, and returns whether that was taken. The first call takes the RAM."""
        if not self._studying and self.model_crc:
            if not hasattr(self, "_study"):
                raise ValueError("this build of _driftlet cannot learn; build it with DRIFTLET_LEARNING=1")
            self._study(windows)
            self._studying = True
        return bool(self._studying) and self._teach(label)

    def learn(self):
        """Learns what `teach` was told, and returns the outcome as a word. docs/learning.md lists them."""
        outcomes = ("started", "extended", "too-few", "no-better", "no-room", "flash-failed")
        return outcomes[self._learn() if self._studying else 2]

    def watch(self, read):
        """Calls `read` at the model's rate, serves the host in between, and yields after each window.

        `read` returns what `add` takes. None or an OSError is a missing reading.
        """
        self.gap()
        last, wait, spare = ticks_us(), 0, 0
        while True:
            rate = self.rate_millihertz
            if not rate:
                raise ValueError("the model does not know its rate; give `rate_hz`")
            period = (1_000_000_000 + spare) // rate  # microseconds; the remainders add up, so the rate is exact
            spare = (1_000_000_000 + spare) % rate
            self.poll()
            while True:
                now = ticks_us()
                wait -= ticks_diff(now, last)
                last = now
                if wait <= 0:
                    break
                if wait > _POLL_US and not self.poll() and wait > _SLEEP_US:
                    sleep_ms(1)
            if wait < -period:
                self.gap()
                wait = 0
            wait += period
            try:
                reading = read()
            except OSError:
                reading = None
            if self.missing() if reading is None else self.add(reading):
                yield

    def _keep(self, slot, size):
        """Makes a slot's file hold the first `size` bytes of its copy, and returns whether that worked.

        The other slot's file is left alone, and a torn file fails its CRC: a power cut leaves the old model or the new.
        """
        try:
            path = self._paths[slot]
            if size:
                try:
                    data = memoryview(self._slots[slot])[:size]
                    _write(path, data)
                    if _holds(path, data):
                        return True
                except (OSError, MemoryError):
                    pass
                except KeyboardInterrupt as error:
                    self._interruption = error
            try:
                os.remove(path)
            except OSError:
                return not size and not _size(path)
            return not size
        except BaseException as error:  # it must not unwind through the core
            self._interruption = error
            return False

    def _after_commands(self):
        names = self._names()
        if names is not None:
            self.labels = tuple(map(_text, names))
        if self._interruption:
            error, self._interruption = self._interruption, None
            raise error

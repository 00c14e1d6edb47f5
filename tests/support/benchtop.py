"""Things at the other end of a port: a sketch that prints, and the firmware.

Each has a `step(seconds, received)`, which gives what it says by then, or None once it is unplugged. A `Cable` runs
one in simulated time. A `Loopback` runs one in real time, for tests that only wait for what they expect.
"""

import random
import select
import socket
import threading
import time

import numpy as np

from driftlet.core._native import ffi, lib
from driftlet.device import LinkError

TICK = 0.004


class Sketch:
    """Prints `lines`, so many a second; None is a line's time of silence. Then it is unplugged, unless it `stays`."""

    def __init__(self, lines, rate_hz, stays=False):
        self.lines, self.rate_hz, self.stays, self.sent = lines, rate_hz, stays, 0

    def step(self, seconds, received):
        if self.sent >= len(self.lines) and not self.stays:
            return None
        start, self.sent = self.sent, min(int(seconds * self.rate_hz), len(self.lines))
        due = (line for line in self.lines[start : self.sent] if line is not None)
        return b"".join(line if isinstance(line, bytes) else f"{line}\r\n".encode() for line in due)


class Firmware:
    """A `Board` whose sensor gives `readings` over and over, behind a link of so many bytes a second."""

    def __init__(self, board, readings, rate_hz, bytes_a_second=10**7, prints=b""):
        self.board, self.readings, self.rate_hz, self.bytes_a_second = board, readings, rate_hz, bytes_a_second
        self._prints, self._played, self._carried = prints, 0, 0

    def step(self, seconds, received):
        start, self._played = self._played, int(seconds * self.rate_hz)
        self.board.sense(self.readings[np.arange(start, self._played) % len(self.readings)])
        self.board.write(received)
        before, self._carried = self._carried, int(seconds * self.bytes_a_second)
        buffer = ffi.new("uint8_t[]", min(self._carried - before, 1 << 16) or 1)
        said = ffi.buffer(buffer, lib.driftlet_transmit(self.board.state, buffer, len(buffer)))[:]
        prints, self._prints = self._prints, b""
        return prints + said


class Cable:
    """A transport whose time passes, in uneven steps, only while it is read."""

    name = "the cable"

    def __init__(self, thing):
        self._thing, self._random, self._now, self._written = thing, random.Random(0), 0.0, b""

    def write(self, data):
        self._written += data

    def read(self, timeout):
        end, said = self._now + timeout, b""
        while not said and self._now < end:
            self._now += TICK + self._random.expovariate(2 / TICK)
            said, self._written = self._thing.step(self._now, self._written), b""
            if said is None:
                raise LinkError("unplugged")
        return said

    def busy(self, seconds):
        """The host does something else."""
        self._now += seconds

    def clock(self):
        return self._now

    def close(self):
        pass


class Loopback:
    """Serves one host at a time at `url`. It starts once one has spoken, since opening a port drops what has come."""

    def __init__(self, thing):
        self._thing, self._listener = thing, socket.create_server(("127.0.0.1", 0))
        self.url = f"socket://127.0.0.1:{self._listener.getsockname()[1]}"
        self.lock = threading.Lock()
        """While it is held, the thing stands still."""
        self._host, self._start, self._over = None, None, False
        self._thread = threading.Thread(target=self._serve)

    def __enter__(self):
        self._thread.start()
        return self

    def __exit__(self, *exception):
        self._over = True
        self._thread.join()
        self.unplug()
        self._listener.close()

    def unplug(self):
        host, self._host = self._host, None
        if host:
            host.close()

    def _serve(self):
        while not self._over:
            time.sleep(TICK)
            with self.lock:
                try:
                    self._exchange()
                except OSError:
                    self.unplug()

    def _exchange(self):
        received = b""
        if not self._host and select.select([self._listener], [], [], 0)[0]:
            self._host = self._listener.accept()[0]
            self._host.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        if self._host and select.select([self._host], [], [], 0)[0] and not (received := self._host.recv(4096)):
            self.unplug()
        if received and not self._start:
            self._start = time.monotonic()
        said = self._thing.step(time.monotonic() - self._start, received) if self._start else b""
        if said is None:
            self.unplug()
        elif self._host:
            self._host.sendall(said)

"""Things at the other end of a port, on loopback and in real time: a sketch that prints, and the firmware."""

import contextlib
import select
import socket
import threading
import time

import numpy as np


class Benchtop:
    """Serves one host at a time at `url`. Its clock runs from the first connection."""

    def __init__(self):
        self._listener = socket.create_server(("127.0.0.1", 0))
        self.url = f"socket://127.0.0.1:{self._listener.getsockname()[1]}"
        self.heard = b""
        self.lock = threading.Lock()
        self._host, self._over = None, False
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
        start = None
        while not self._over:
            time.sleep(0.004)
            with self.lock, contextlib.suppress(BlockingIOError):
                if not self._host and select.select([self._listener], [], [], 0)[0]:
                    self._host, start = self._listener.accept()[0], start or time.monotonic()
                    self._host.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
                if start:
                    self._exchange(time.monotonic() - start)

    def _exchange(self, seconds):
        received = b""
        try:
            if self._host and select.select([self._host], [], [], 0)[0] and not (received := self._host.recv(4096)):
                self.unplug()
            self.heard += received
            said = self.step(seconds, received)
            if said is None:
                self.unplug()
            elif self._host:
                self._host.sendall(said)
        except OSError:
            self.unplug()


class Sketch(Benchtop):
    """Prints `lines`, so many a second; None is a line's time of silence. After the last, it is unplugged."""

    def __init__(self, lines, rate_hz):
        super().__init__()
        self.lines, self.rate_hz, self.sent = lines, rate_hz, 0

    def step(self, seconds, received):
        if self.sent >= len(self.lines):
            return None
        start, self.sent = self.sent, int(seconds * self.rate_hz)
        due = (line for line in self.lines[start : self.sent] if line is not None)
        return b"".join(line if isinstance(line, bytes) else f"{line}\r\n".encode() for line in due)


class Firmware(Benchtop):
    """A `Board` whose sensor gives `readings` over and over, behind a link of so many bytes a second."""

    def __init__(self, board, readings, rate_hz, bytes_a_second=10**7):
        super().__init__()
        self.board, self.readings, self.rate_hz, self.bytes_a_second = board, readings, rate_hz, bytes_a_second
        self.prints = b""
        self._played = self._carried = 0

    def step(self, seconds, received):
        from driftlet.core._native import ffi, lib

        start, self._played = self._played, int(seconds * self.rate_hz)
        self.board.sense(self.readings[np.arange(start, self._played) % len(self.readings)])
        self.board.write(received)
        before, self._carried = self._carried, int(seconds * self.bytes_a_second)
        buffer = ffi.new("uint8_t[]", min(self._carried - before, 1 << 16) or 1)
        said = ffi.buffer(buffer, lib.driftlet_transmit(self.board.state, buffer, len(buffer)))[:]
        if self.prints and len(said) < len(buffer):
            said, self.prints = said + self.prints, b""
        return said

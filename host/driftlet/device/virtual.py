"""The firmware's C as a process of its own, behind a serial URL, with recorded readings for a sensor.

It needs no compiler and no pty. `running` starts it; it ends when its standard input does.
"""

import contextlib
import json
import os
import select
import socket
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np

from driftlet.device.board import Board, ram_flash
from driftlet.errors import DriftletError

SLOT_SIZE = 1 << 19
TICK = 0.01
"""Seconds of readings in a block."""
LONGEST_HOLD = 60.0
END = "The recording has ended."
"""The device's last `Log`."""


@contextlib.contextmanager
def running(
    blob: bytes | None,
    readings: np.ndarray,
    rate_hz: float,
    *,
    flash: Path | None = None,
    holds: Sequence[int] = (),
    device_id: int = 1,
) -> Iterator[str]:
    """Starts a device with `blob` built in, and yields its URL, on loopback.

    From when a host first speaks, its sensor plays `readings` once, `rate_hz` of them a second. They are int16
    (readings, channels), or a table's float32 rows. At each position in `holds` it waits for an open episode to end, so
    that a story told faster than life does not run away from a slow host. Updates last in the file `flash`, if given.
    """
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        (folder / "model").write_bytes(blob or b"")
        np.save(folder / "readings.npy", readings)
        settings = {"rate_hz": rate_hz, "flash": str(flash or folder / "flash"), "device_id": device_id}
        (folder / "settings.json").write_text(json.dumps(settings | {"holds": sorted(map(int, holds))}))
        command = [sys.executable, "-m", __name__, name]
        with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as process:
            # Leaving closes its input, and waits. A kill would reach only a Windows venv's launcher, and the device
            # would still hold the folder's files.
            first = process.stdout.readline().strip() if process.stdout else ""
            if not first.startswith("socket://"):
                raise DriftletError(first or "the virtual device did not start")
            yield first


class Player:
    """A sensor that gives recorded readings on time."""

    def __init__(self, board: Board, readings: np.ndarray, rate_hz: float, holds: list[int]) -> None:
        self._board, self._readings, self._rate_hz, self._holds = board, readings, rate_hz, holds
        self._position = 0.0
        self._played = self._moved = time.monotonic()
        self.ended = False

    def play(self) -> None:
        now = time.monotonic()
        # A process that was kept waiting carries on from where it was, and does not flood its link to catch up.
        passed, self._played = min(now - self._played, 5 * TICK), now
        if self._holds and self._position >= self._holds[0]:
            if self._board.state.episode and now < self._moved + LONGEST_HOLD:
                return
            del self._holds[0]
        start, self._moved = int(self._position), now
        self._position = min(self._position + passed * self._rate_hz, len(self._readings), *self._holds[:1])
        self._board.sense(self._readings[start : int(self._position)])
        self.ended = self._position == len(self._readings)


def serve(board: Board, player: Player, listener: socket.socket) -> None:
    host: socket.socket | None = None
    unsent = b""
    spoken = False
    while True:
        playing = spoken and not player.ended
        readable, _, _ = select.select([host or listener], [], [], TICK if playing or unsent else None)
        try:
            if readable and not host:
                host = listener.accept()[0]
                host.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
                host.setblocking(False)
            elif readable and host:
                if not (received := host.recv(1 << 16)):
                    raise ConnectionResetError
                board.write(received)
                spoken = True
            if playing:
                player.play()
                if player.ended:
                    unsent += board.read() + f"{END}\n".encode()
            unsent = unsent or board.read()
            unsent = unsent[host.send(unsent) :] if host and unsent else b""
        except BlockingIOError:
            continue
        except OSError:
            if host:
                host.close()
            host = None


def main(folder: Path) -> None:
    settings = json.loads((folder / "settings.json").read_text())
    readings = np.load(folder / "readings.npy", mmap_mode="r")
    flash = Path(settings["flash"])
    try:
        if flash.exists() and flash.stat().st_size not in (0, 2 * SLOT_SIZE):
            raise DriftletError(f"{flash} is not a virtual device's flash; name a new file")
        memory = np.memmap(flash, np.uint8, "r+" if flash.exists() else "w+", shape=2 * SLOT_SIZE)
        board = Board(
            (folder / "model").read_bytes(),
            flash=ram_flash(memory),
            device_id=settings["device_id"],
            boot=0,
            timed=True,
            channels=readings.shape[-1],
            table=readings.dtype == np.float32,
        )
        board.sense(readings[:0])
    except (DriftletError, OSError) as error:
        print(error)
        return

    def end_with_parent() -> None:
        sys.stdin.read()
        os._exit(0)

    threading.Thread(target=end_with_parent, daemon=True).start()
    with socket.create_server(("127.0.0.1", 0)) as listener:
        print(f"socket://127.0.0.1:{listener.getsockname()[1]}", flush=True)
        serve(board, Player(board, readings, settings["rate_hz"], settings["holds"]), listener)


if __name__ == "__main__":
    main(Path(sys.argv[1]))

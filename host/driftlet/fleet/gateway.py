"""Between serial ports and a broker."""

import contextlib
import re
import threading
import time
import zlib
from collections import deque
from collections.abc import Callable, Mapping

from driftlet.device import LinkError, protocol
from driftlet.device.session import TIMEOUTS
from driftlet.device.transport import Transport
from driftlet.errors import DriftletError
from driftlet.fleet.broker import ANNOUNCE_EVERY, Broker, log
from driftlet.fleet.guard import ASK, CHALLENGE, Guard
from driftlet.fleet.keys import Keys

_SIGNED = re.compile(rb"![^>!\r\n]{0,288}\n")
"""With no `>`, it is no command to a core with no guard, whichever board is on the port by now."""
_WATCHING = {b"hello", b"info", b"bye", b"sync", b"status", b"watch", b"name", b"collect", b"read", b"profile"}
_LISTEN = 0.01
_SILENCE = 30.0
_MOST_WAITING = 16


def identify(port: Transport) -> tuple[str, bool]:
    """The id of the board on a port, and whether it has a guard."""
    received = b""
    for timeout in TIMEOUTS:
        port.write(ASK + protocol.encode(0, 0, "info"))
        deadline = port.clock() + timeout
        while (left := deadline - port.clock()) > 0:
            received = received[-protocol.MAX_LINE :] + port.read(left)
            if found := CHALLENGE.search(received):
                return found[1].decode(), True
            for frame in protocol.Decoder().decode(received):
                if isinstance(frame, protocol.Frame) and frame.kind == "ok" and "device" in frame.fields:
                    return frame.fields["device"], False
    raise LinkError(f"no answer from {port.name}; check that it runs driftlet's firmware, and at this baud rate")


def _refusal(command: bytes) -> bytes:
    text = b"@%s %s error cause=keyless" % tuple(command[1:].split()[:2])
    return b"%s*%08x\n" % (text, zlib.crc32(text))


class Gateway:
    """A board with a key checks its commands itself, and the gateway needs no secret.

    For a board with none, the gateway checks them, with `keys`. It then lets through only those that watch the board,
    unless `update_keyless`.
    """

    def __init__(
        self,
        broker: Broker,
        ports: Mapping[str, Callable[[], Transport]],
        keys: Callable[[], Keys] = Keys,
        update_keyless: bool = False,
    ) -> None:
        self._broker, self._keys, self._update_keyless = broker, keys, update_keyless
        self._stopping, self._lock = threading.Event(), threading.Lock()
        self.devices: dict[str, str] = {}
        """The port of each device that is being bridged."""
        self._problems: dict[str, str] = {}
        """Each port's, so that it is told once for each time that it comes."""
        self._threads = [threading.Thread(target=self._serve, args=port, daemon=True) for port in ports.items()]
        for thread in self._threads:
            thread.start()

    def close(self) -> None:
        self._stopping.set()
        for thread in self._threads:
            thread.join(1)

    def _serve(self, name: str, connect: Callable[[], Transport]) -> None:
        while not self._stopping.is_set():
            try:
                with contextlib.closing(connect()) as port:
                    self._bridge(name, port)
            except (DriftletError, OSError) as error:
                if str(error) != self._problems.get(name):
                    log.warning("%s", error)
                self._problems[name] = str(error)
                self._stopping.wait(1)

    def _bridge(self, name: str, port: Transport) -> None:
        device, guarded = identify(port)
        if not int(device, 16):
            raise DriftletError(f"The board on {port.name} has no id; set device_id in its sketch.")
        try:
            guard = None if guarded else Guard(self._keys().of(device), device)
        except DriftletError as error:
            raise DriftletError(f"The board on {port.name} has no key, so the gateway needs one. {error}") from error
        with self._lock:
            if self.devices.setdefault(device, port.name) != port.name:
                raise DriftletError(f"{port.name} and {self.devices[device]} are both {device}; give each its own id.")
        limit = "" if guarded or self._update_keyless else " It has no key, so it takes no updates."
        self._problems.pop(name, None)
        log.info("Device %s is on %s.%s", device, port.name, limit)
        commands: deque[bytes] = deque(maxlen=_MOST_WAITING)

        def take(_: str, payload: bytes) -> None:
            if _SIGNED.fullmatch(payload):
                commands.append(payload)

        self._broker.listen("down", device, take)
        try:
            self._relay(port, device, guard, commands)
        finally:
            self._broker.ignore("down", device)
            del self.devices[device]

    def _relay(self, port: Transport, device: str, guard: Guard | None, commands: deque[bytes]) -> None:
        """Until the board leaves a command unanswered for long, or another board speaks."""
        rest, announce, unanswered = b"", 0.0, None
        while not self._stopping.is_set():
            now, own = time.monotonic(), b""
            if now >= announce and self._broker.connected:
                self._broker.publish("here", device, device.encode())
                announce = now + ANNOUNCE_EVERY
            if commands:
                command = guard.take(commands.popleft()) if guard else commands.popleft()
                own = guard.challenge() if guard else b""
                if guard and command and not (self._update_keyless or _verb(command) in _WATCHING):
                    own = _refusal(command)
                elif command:
                    port.write(command)
                    unanswered = unanswered or now
            if received := port.read(_LISTEN):
                unanswered = None
            elif unanswered and now > unanswered + _SILENCE:
                return
            lines, end, rest = (rest[-protocol.MAX_LINE :] + received).rpartition(b"\n")
            speakers = re.findall(rb"(?m)(?:^!| format=\d+ device=)([0-9a-f]{16}) ", lines)
            if any(speaker != device.encode() for speaker in speakers):
                return
            if payload := own + lines + end:
                self._broker.publish("up", device, payload)


def _verb(command: bytes) -> bytes:
    return command.partition(b"*")[0].split()[2]

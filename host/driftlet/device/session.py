"""A reliable conversation over an unreliable transport: retries, resets, and the messages that arrive meanwhile."""

import contextlib
import secrets

from driftlet.device import protocol
from driftlet.device.errors import LinkError, RefusedError, ResetError
from driftlet.device.inbox import Inbox
from driftlet.device.messages import Event, Log, Message
from driftlet.device.protocol import Frame, ahead
from driftlet.device.transport import Transport
from driftlet.errors import DriftletError

TIMEOUTS = (0.3, 0.5, 0.5, 0.7, 1.0, 1.0, 1.0, 1.0, 1.0, 1.0)
"""Seconds to wait at each try. Together they outlast a flash erase, and a board that resets when its port opens."""
HEARTBEAT = 1.0
"""Seconds between the syncs that find a lost last line, a reset or a dead device."""
RESETS = 4
"""That one operation survives."""
MOST_WAITING = 10_000
"""Messages that nobody has polled. Beyond this, log text is dropped."""
FLOOD = 1 << 20
"""Bytes of other text that may come in place of an answer."""


class Session:
    def __init__(self, transport: Transport, first_sequence: int) -> None:
        self.transport = transport
        self.messages: list[Message] = []
        self.standing: dict[str, tuple[int, ...]] = {}
        """Commands to give again after a reset."""
        self._decoder = protocol.Decoder()
        self._sequence = first_sequence
        self._synced = transport.clock()
        self._greeted = self._doubtful = False
        self._boot: int | None = None
        hello = self._hello()
        self._boot, self._greeted = hello.boot, True
        self.inbox = Inbox(hello)
        self.info = protocol.info(hello)
        """As of the last time that it was asked for."""
        self.catch_up()

    def call(self, verb: str, *numbers: int, data: bytes = b"", boot: int | None = None) -> Frame:
        """Runs a command exactly once, and only in `boot` if that is given. After `ResetError` it may have run."""
        self._recover()
        reply = self._exchange(verb, *numbers, data=data) if boot in (None, self._boot) else None
        if not reply or reply.boot != self._boot:
            raise ResetError(f"the device on {self.transport.name} restarted; check its power supply")
        if reply.kind == "error":
            raise RefusedError(f"`{verb}`", reply.fields["cause"])
        if "device" in reply.fields:
            self._check_identity(reply)  # two boards may share a boot id
            self.info = protocol.info(reply)
        return reply

    def insist(self, verb: str, *numbers: int) -> Frame:
        """Runs a command that is as good after a reset as before it."""
        for _ in range(RESETS):
            try:
                return self.call(verb, *numbers)
            except ResetError:
                continue
        return self.call(verb, *numbers)

    def sync(self) -> None:
        """Tells the device what has been stored and what has arrived. It sends the rest again."""
        self._recover()
        inbox = self.inbox
        missed, inbox.missed = inbox.missed, 0
        self._exchange("sync", inbox.acknowledged, inbox.received, missed)
        self._synced = self.transport.clock()
        self._recover()

    def catch_up(self) -> None:
        for _ in TIMEOUTS:
            if not self.inbox.behind:
                return
            self.sync()

    def poll(self, timeout: float) -> list[Message]:
        clock = self.transport.clock
        deadline = clock() + timeout
        wait = 0.0
        while True:
            self.receive(wait)
            if self._doubtful or clock() >= self._synced + HEARTBEAT:
                self.sync()
            self.catch_up()
            if self.messages or clock() >= deadline:
                messages, self.messages = self.messages, []
                return messages
            wait = min(deadline, self._synced + HEARTBEAT) - clock()

    def acknowledge(self, event: Event) -> None:
        if event.boot == self._boot and event.kind != "reset" and ahead(event.sequence, self.inbox.acknowledged) > 0:
            self.inbox.acknowledged = event.sequence
            self.sync()

    def close(self) -> None:
        with contextlib.closing(self.transport), contextlib.suppress(LinkError):
            if self._greeted:
                self.call("bye")
        self._disconnect()

    def _disconnect(self) -> None:
        self._doubtful, self._greeted = True, False

    def _hello(self) -> Frame:
        hello = self._exchange("hello", 2**31 + secrets.randbits(31))  # a boot id, for a device that has none
        if (version := hello.fields.get("protocol")) != str(protocol.VERSION):
            raise DriftletError(
                f"the device on {self.transport.name} speaks protocol {version}, and this driftlet "
                f"{protocol.VERSION}; flash it again with this version"
            )
        return hello

    def _recover(self) -> None:
        """After a failure, or a line from another boot, finds out who is there now."""
        for _ in range(RESETS):
            if not self._doubtful:
                return
            found = self._exchange("info")
            self._check_identity(found)
            self._doubtful = False
            if found.boot != self._boot or not self._greeted:
                self._greet()

    def _check_identity(self, frame: Frame) -> None:
        if (found := frame.fields.get("device")) != self.info.device_id:
            self._disconnect()
            raise LinkError(
                f"{self.transport.name} is now device {found}, not {self.info.device_id}; check for swapped cables"
            )

    def _greet(self) -> None:
        self._greeted = False
        hello = self._hello()
        self._check_identity(hello)
        self.info, self._doubtful = protocol.info(hello), False
        if hello.boot != self._boot:
            self._boot, self.inbox = hello.boot, Inbox(hello)
            self.messages.append(Event("reset", hello.boot, 0, concept_id=self.info.concept_id))
        self.inbox.skip_to(hello["acked"])
        for verb, numbers in self.standing.items():
            self._exchange(verb, *numbers)
        self._greeted = True

    def _exchange(self, verb: str, *numbers: int, data: bytes = b"") -> Frame:
        self._sequence = (self._sequence + 1) % 2**16
        line = protocol.encode(self._boot or 0, self._sequence, verb, *numbers, data=data)
        self._decoder.unframed = 0
        for timeout in TIMEOUTS:
            try:
                self.transport.write(line)
            except LinkError:
                self._disconnect()
                raise
            deadline = self.transport.clock() + timeout
            while (left := deadline - self.transport.clock()) > 0:
                if reply := self.receive(left):
                    return reply
                if self._decoder.unframed > FLOOD:
                    self._disconnect()
                    raise LinkError(
                        f"{self.transport.name} floods the link with other text; check that it runs driftlet's firmware"
                    )
        self._disconnect()
        raise LinkError(
            f"no answer from {self.transport.name}; check that it runs driftlet's firmware, and at this baud rate"
        )

    def receive(self, timeout: float) -> Frame | None:
        """Files what has arrived, and returns the reply to the last command if that is among it."""
        try:
            received = self.transport.read(timeout)
        except LinkError:
            self._disconnect()
            raise
        reply = None
        for item in self._decoder.decode(received):
            if isinstance(item, Log):
                if len(self.messages) < MOST_WAITING:
                    self.messages.append(item)
                continue
            if item.kind in ("ok", "error") and item.sequence == self._sequence:
                reply = item
            if item.boot == self._boot:
                self.messages += self.inbox.take(item)
            elif self._boot is not None:
                self._doubtful = True
        return reply

"""A port on which anything may be running."""

import secrets

from driftlet.device import Device, Log, protocol
from driftlet.device.transport import SerialTransport

WAIT = 0.05
_ASK_EVERY = 0.4


class Probe:
    """Reads lines of text, and asks for `info` to learn whether driftlet's firmware is there. Raises `LinkError`."""

    def __init__(self, url: str, baud: int) -> None:
        self.baud, self.bytes, self.answered = baud, 0, False
        self._transport, self._decoder = SerialTransport(url, baud), protocol.Decoder()
        self.clock = self._transport.clock
        self._next_asking = self.clock()

    def ask(self) -> None:
        """Does nothing if it has asked lately."""
        if self.clock() >= self._next_asking:
            self._next_asking = self.clock() + _ASK_EVERY
            self._transport.write(protocol.encode(0, 0, "info"))

    def read(self) -> list[str]:
        received = self._transport.read(WAIT)
        self.bytes += len(received)
        items = self._decoder.decode(received)
        self.answered |= any(isinstance(item, protocol.Frame) for item in items)
        return [item.text for item in items if isinstance(item, Log)]

    def device(self) -> Device:
        """Takes over the open port: opening it again would restart some boards."""
        return Device(self._transport, secrets.randbelow(2**16))

    def close(self) -> None:
        self._transport.close()

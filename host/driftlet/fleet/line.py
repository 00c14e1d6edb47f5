"""The transport to one device, through a broker."""

import secrets
import threading
import time
from collections.abc import Callable

from driftlet.device import Device, LinkError
from driftlet.fleet.broker import LARGEST, Broker
from driftlet.fleet.guard import Signed


class Line:
    """`arrived` is called when there is something to read. `present` says whether an answer is worth waiting for."""

    def __init__(
        self,
        broker: Broker,
        device: str,
        arrived: Callable[[], object] = lambda: None,
        present: Callable[[], bool] = lambda: True,
    ) -> None:
        self.name, self._broker, self._device = port_name(broker, device), broker, device
        self._arrived, self._present = arrived, present
        self.unread = b""
        self._changed = threading.Condition()
        broker.listen("up", device, self._take)

    def _take(self, device: str, payload: bytes) -> None:
        with self._changed:
            self.unread = (self.unread + payload)[-LARGEST:]
            self._changed.notify()
        self._arrived()

    def write(self, data: bytes) -> None:
        if not self._present():
            raise LinkError(f"{self.name} has left the broker; check its power, its network and its gateway")
        self._broker.publish("down", self._device, data)

    def read(self, timeout: float) -> bytes:
        with self._changed:
            self._changed.wait_for(lambda: self.unread, timeout)
            received, self.unread = self.unread, b""
        return received

    def clock(self) -> float:
        return time.monotonic()

    def close(self) -> None:
        self._broker.ignore("up", self._device)


def port_name(broker: Broker, device: str) -> str:
    return f"mqtt:{broker.prefix}/{device}"


class Remote(Device):
    """A guarded device, at the end of a line."""

    def __init__(self, line: Line, key: bytes) -> None:
        self._line = line
        super().__init__(Signed(line, key), secrets.randbelow(2**16))
        self.id = self._session.info.device_id

    def close(self) -> None:
        """With no `bye`, which could end what the device's next owner has asked for by now."""
        self._line.close()

"""Sending the urgent entries of the timeline to one channel, at least once."""

import contextlib
import queue
import threading
import time
from collections.abc import Callable

from driftlet.agent.service.alerts import Channel, alert_record
from driftlet.agent.store import Store
from driftlet.agent.store.deliveries import Delivery
from driftlet.errors import DriftletError

AT_ONCE = 16
RETRIES = (5, 30, 120, 600, 1800, 3600, 7200, 14_400, 28_800)
"""Seconds between tries. After the last, the alert stays on the timeline only."""
_TICK = 0.2


class Courier:
    """A chore, which returns when nothing is due. It sends for several devices at once, and for each in order.

    A try is counted before it is made, so an alert that kills the agent is given up too. What a killed agent was
    sending goes again after `lease` seconds. Once `stopping`, it only sees out what is under way.
    """

    def __init__(
        self, store: Store, channel: Channel, lease: float = 10, stopping: Callable[[], bool] = lambda: False
    ) -> None:
        self._store, self._channel, self._lease, self._stopping = store, channel, lease, stopping
        self._sending: dict[int, Delivery] = {}
        self._reports: queue.SimpleQueue[tuple[int, str | None]] = queue.SimpleQueue()
        self._ended: dict[int, str | None] = {}
        """What went wrong in each try, if anything, until the store has it."""

    def __call__(self) -> None:
        renewed = time.monotonic()
        while self._begin():
            with contextlib.suppress(queue.Empty):
                self._ended.update([self._reports.get(timeout=_TICK)])
                while True:
                    self._ended.update([self._reports.get_nowait()])
            if self._ended:
                self._settle()
            if time.monotonic() > renewed + self._lease / 4:
                self._store.deliveries.put_off(self._sending, self._lease, sending=True)
                renewed = time.monotonic()

    def _begin(self) -> bool:
        """Returns whether anything is under way."""
        store, busy = self._store, {delivery.alert.device for delivery in self._sending.values()}
        room = 0 if self._stopping() else AT_ONCE - len(self._sending)
        if room and (taken := store.deliveries.take(self._channel.name, room, self._lease, busy)):
            names = store.devices.names(delivery.alert.device for delivery in taken)
            for delivery in taken:
                self._sending[delivery.id] = delivery
                name = names.get(delivery.alert.device)
                # An executor's threads would keep the process from ending for as long as a channel hangs.
                threading.Thread(target=self._send, args=(delivery, name), name="alert", daemon=True).start()
        return bool(self._sending)

    def _send(self, delivery: Delivery, name: str | None) -> None:
        problem = None
        try:
            if delivery.attempts > len(RETRIES):
                raise DriftletError("the agent stopped while it was sending")
            self._channel.send(alert_record(delivery.alert, name))
        except Exception as error:  # a channel may be the user's own code
            problem = str(error) if isinstance(error, DriftletError) else f"{type(error).__name__}: {error}"
        self._reports.put((delivery.id, problem))

    def _settle(self) -> None:
        store, finished = self._store, []
        with store.transaction():
            for number, problem in self._ended.items():
                alert, attempts = self._sending[number].alert, self._sending[number].attempts
                last = attempts >= len(RETRIES)
                if problem is None or last:
                    finished.append(number)
                else:
                    store.deliveries.put_off([number], RETRIES[attempts], sending=False)
                if problem is not None and (last or not attempts):
                    fate = "It was given up." if last else "It will be tried again."
                    text = f"The {alert.kind} alert did not reach the {self._channel.name}: {problem}. {fate}"
                    store.timeline.add(alert.device, "note", text)
            store.deliveries.finish(finished)
        while self._ended:
            del self._sending[self._ended.popitem()[0]]

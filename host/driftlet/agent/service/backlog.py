"""What a device has said that is not in the store yet. It outlasts failures of the link and of the store."""

from collections import deque
from dataclasses import asdict
from typing import Any

from driftlet.agent.labels import TimedSample
from driftlet.agent.service.clock import WindowClock
from driftlet.device import Device, Event, Log, Message, Sample

MOST_EVENTS = 10_000
"""That wait for the store. Beyond this, the device is left to hold or count them."""
_MOST_LINES = 1_000


class Backlog:
    def __init__(self) -> None:
        self.events: dict[tuple[int, int], tuple[float, Event]] = {}
        """With their times, by boot and sequence."""
        self.lines: deque[tuple[float, str]] = deque(maxlen=_MOST_LINES)

    def connect(self, device: Device, now: float, last: dict[str, Any] | None, last_seen: float) -> None:
        """`last` is the `Info` that was stored at `last_seen`."""
        self._device, info = device, device.info()
        same = last is not None and last["boot"] == info.boot
        self.clock = WindowClock(info, now, (last["windows"], last_seen) if last and same else None)
        if last and not same:
            self._add(Event("reset", info.boot, 0, concept_id=info.concept_id), now)

    def _add(self, event: Event, now: float) -> None:
        time = self.clock.time(event.index) if event.boot == self.clock.boot else now
        self.events.setdefault((event.boot, event.sequence), (time, event))

    def stamp(self, messages: list[Message], now: float) -> list[Message]:
        """Keeps the events and the text. Returns the events, and the samples with their times."""
        resets = [at for at, message in enumerate(messages) if isinstance(message, Event) and message.kind == "reset"]
        if not resets:
            return self._stamp_boot(messages, now)
        before = self._stamp_boot(messages[: resets[-1]], now)
        try:
            self.clock = WindowClock(self._device.info(), now)
        finally:
            after = self._stamp_boot(messages[resets[-1] :], now)
        return before + after

    def _stamp_boot(self, messages: list[Message], now: float) -> list[Message]:
        heard: list[Message] = []
        numbered = [message for message in messages if isinstance(message, Event | Sample)]
        if numbered and getattr(numbered[-1], "boot", self.clock.boot) == self.clock.boot:
            self.clock.mark(numbered[-1].index, now)
        for message in messages:
            if isinstance(message, Log):
                self.lines.append((now, message.text))
            elif isinstance(message, Event):
                self._add(message, now)
                heard.append(message)
            elif isinstance(message, Sample):
                heard.append(TimedSample(**asdict(message), time=self.clock.time(message.index)))
        return heard

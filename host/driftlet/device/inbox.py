"""Turns the frames of one boot into messages: each once, and events in order."""

from collections import deque

import numpy as np

from driftlet.device import protocol
from driftlet.device.messages import Event, Message, Readings
from driftlet.device.protocol import Frame, ahead


class Inbox:
    def __init__(self, hello: Frame) -> None:
        self.boot = hello.boot
        self.acknowledged = self.received = hello["acked"]
        """Sequence numbers of events."""
        self.missed = 0
        """Samples that were lost on the way, and have not been asked for again."""
        self._newest_event = hello["event"]
        self._last_sample = hello["sample"]
        self._held: deque[Frame] = deque()
        """Samples that overtook an event, such as their episode's drift."""
        self._last_status: int | None = None
        self._last_block: int | None = None
        self._next_reading: int | None = None
        self._reading = np.dtype(("<f4" if hello.fields["input"] == "table" else "<i2", (hello["channels"],)))

    @property
    def behind(self) -> bool:
        """Whether the device has sent something that never arrived."""
        return self.missed > 0 or ahead(self._newest_event, self.received) > 0

    def skip_to(self, acknowledged: int) -> None:
        """Gives up on events that another host has stored meanwhile."""
        if ahead(acknowledged, self.received) > 0:
            self.acknowledged = self.received = acknowledged

    def take(self, frame: Frame) -> list[Message]:
        if "event" in frame.fields:
            self._learn_of_event(frame["event"])
        if frame.kind in protocol.EVENT_KINDS:
            return self._event(frame) + self._release()
        if frame.kind in ("sample", "summary"):
            return self._sample(frame)
        if frame.kind == "readings":
            return self._readings(frame)
        if frame.kind == "status" and frame.sequence != self._last_status:
            self._last_status = frame.sequence
            return [protocol.status(frame)]
        if "sample" in frame.fields:
            self._miss_samples_to(frame["sample"])
        return []

    def _learn_of_event(self, sequence: int) -> None:
        if ahead(sequence, self._newest_event) > 0:
            self._newest_event = sequence

    def _miss_samples_to(self, sequence: int) -> None:
        if (count := ahead(sequence, self._last_sample)) > 0:
            self.missed += count
            self._last_sample = sequence

    def _event(self, frame: Frame) -> list[Message]:
        self._learn_of_event(frame.sequence)
        skipped = ahead(frame.sequence, self.received) - 1
        if not 0 <= skipped <= frame["lost"]:  # a repeat; or an earlier one is still to come, and this one after it
            return []
        self.received = frame.sequence
        event = protocol.event(frame)
        if not skipped:
            return [event]
        return [Event("lost", self.boot, (event.sequence - 1) % 2**32, event.index, count=skipped), event]

    def _sample(self, frame: Frame) -> list[Message]:
        if ahead(frame.sequence, self._last_sample) <= 0:
            return []
        self._miss_samples_to((frame.sequence - int(frame.fields.get("windows", 1))) % 2**32)
        self._last_sample = frame.sequence
        self._held.append(frame)
        return self._release()

    def _release(self) -> list[Message]:
        samples: list[Message] = []
        while self._held and ahead(self._held[0]["event"], self.received) <= 0:
            samples += protocol.samples(self._held.popleft())
        return samples

    def _readings(self, frame: Frame) -> list[Message]:
        if self._last_block is not None and ahead(frame.sequence, self._last_block) <= 0:
            return []
        values = np.frombuffer(frame.data, self._reading)
        gap = bool(frame["gap"]) or frame.sequence != self._next_reading
        self._last_block, self._next_reading = frame.sequence, (frame.sequence + len(values)) % 2**32
        return [Readings(frame.sequence, gap, values)]

"""News from a device itself. Its events are never acknowledged, so an agent still gets them later."""

import math
import time
from dataclasses import replace

from driftlet.agent.event_text import event_record, event_sentence
from driftlet.agent.status import status_record
from driftlet.device import Device, Event, Log, Message, Status
from driftlet.device.protocol import ahead
from driftlet.live.news import News
from driftlet.live.outline import outline, scales_of
from driftlet.live.probe import Probe
from driftlet.model import Model
from driftlet.model.readout import Scale

_WAIT = 0.2
_STATUSES_A_SECOND = 4
_PATIENCE = 3.0
"""Seconds without an answer that are worth a word."""


class PortFeed:
    def __init__(self, url: str, baud: int, channels: tuple[str, ...]) -> None:
        self._url, self._channels, self._probe = url, channels, Probe(url, baud)
        self._device: Device | None = None
        self._model: Model | None = None
        self._scales: dict[int, Scale] = {}
        self._crc: int | None = None
        self._opened = self._probe.clock()

    def read(self) -> list[News]:
        if not self._device:
            return self._listen()
        news = []
        for message in self._device.poll(_WAIT):
            if isinstance(message, Event) and message.kind in ("reset", "deploy"):  # the device may have learnt
                news += self._describe(self._device)
            news += self._news(message)
        return news

    def _listen(self) -> list[News]:
        self._probe.ask()
        news = [News("log", None, line) for line in self._probe.read()]
        if self._probe.answered:
            self._device = self._probe.device()
            return news + self._describe(self._device)
        if self._probe.clock() > self._opened + _PATIENCE:
            text = f"no answer from {self._url}; check that it runs driftlet's firmware, at {self._probe.baud} baud"
            news.append(News("link", None, text, {"connected": False}))
        return news

    def _describe(self, device: Device) -> list[News]:
        """Learns what the device runs, and asks it for statuses."""
        self._info = info = device.info()
        self._asked_at = time.time()
        if info.source == "none":
            self._model = self._crc = None
            why = "has no model yet" if info.start_error == "ok" else f"cannot start its model ({info.start_error})"
            text = f"device {info.device_id} {why}; give it one with `driftlet push`"
            return [News("link", info.device_id, text, {"connected": True})]
        if info.model_crc != self._crc:
            blob = device.read_blob()
            self._model, self._scales, self._crc = outline(blob, info, self._channels), scales_of(blob), info.model_crc
        device.watch(max(1, math.floor((info.rate_hz or 0) / info.window / _STATUSES_A_SECOND)))
        text = f"device {info.device_id} on {self._url}, model {info.model_crc:08x}"
        return [News("link", info.device_id, text, {"connected": True})]

    def _time_of(self, event: Event) -> float:
        """An event that the device has kept may be hours old."""
        info, age = self._info, ahead(self._info.windows, event.index)
        if event.kind == "reset" or age <= 0 or not info.rate_hz:
            return time.time()
        return self._asked_at - age * info.window / info.rate_hz

    def _news(self, message: Message) -> list[News]:
        device_id, model = self._info.device_id, self._model
        if isinstance(message, Log):
            return [News("log", device_id, message.text)]
        if isinstance(message, Status) and model:
            return [News("status", device_id, fields=status_record(message, model.classes, model, self._scales))]
        if isinstance(message, Event) and model:
            # An event that was kept from before an update may name a class that this model lacks.
            spare = map(str, range(len(model.classes), message.class_index + 1))
            record = event_record(message, replace(model, classes=(*model.classes, *spare)))
            fields = record | {"boot": message.boot, "sequence": message.sequence}
            return [News("event", device_id, event_sentence(record), fields, self._time_of(message))]
        return []

    def close(self) -> None:
        (self._device or self._probe).close()

"""News from the store of the agent that holds a port."""

import time
from collections.abc import Iterator
from typing import Any

from driftlet.agent.store import DeviceRecord, Store
from driftlet.live.news import News

_WAIT = 0.25
_BACKLOG = 5
"""Earlier entries of each kind that are shown."""


class StoreFeed:
    """`port` may also be a device's name or id."""

    def __init__(self, place: str, port: str) -> None:
        self._store, self._port = Store(place), port
        self._device: DeviceRecord | None = None
        self._last: dict[str, int] = {}

    def _find(self) -> DeviceRecord | None:
        """Another board may have been plugged in, so it looks again when this one is away."""
        if self._device and not self._device.stale:
            return self._store.devices.get(self._device.id)
        fitting = (one for one in self._store.devices.all() if self._port in (one.port, one.id, one.name))
        return max(fitting, key=lambda record: record.last_seen, default=None)

    def read(self) -> list[News]:
        time.sleep(_WAIT)
        before, self._device = self._device, self._find()
        if not (device := self._device):
            return [News("link", None, f"the agent has heard from no device on {self._port}", {"connected": False})]
        if not before or before.id != device.id:
            self._last, before = {}, None
        text = f"device {device.name} on {device.port}, through its agent"
        if device.stale:
            text = f"the agent does not hear {device.name}" if device.owned else f"no agent looks after {device.name}"
        news = [
            News("link", device.id, f"{text}{device.problem and ': '}{device.problem}", {"connected": not device.stale})
        ]
        news += sorted(self._entries(device.id), key=lambda entry: entry.time)
        if device.status and not device.stale and not (before and before.status == device.status):
            news.append(News("status", device.id, fields=device.status))
        return news

    def _new(self, name: str, device: str) -> list[Any]:
        feed = getattr(self._store, name)
        entries = feed.read(device, after=self._last[name]) if name in self._last else feed.read(device, limit=_BACKLOG)
        self._last[name] = entries[-1].id if entries else self._last.get(name, 0)
        return entries

    def _entries(self, device: str) -> Iterator[News]:
        for event in self._new("events", device):
            fields = event.record | {"boot": event.boot, "sequence": event.sequence}
            yield News("event", device, event.text, fields, event.time)
        for line in self._new("log", device):
            yield News("log", device, line.text, time=line.time)
        for alert in self._new("timeline", device):
            if alert.source != "device":
                yield News("note", device, alert.text, {"kind": alert.kind}, alert.time)

    def close(self) -> None:
        self._store.close()

"""Writing down what one device says and does. It needs no model, so it also serves a device that is only watched."""

import contextlib
from collections.abc import Iterator, Sequence
from dataclasses import asdict, replace
from typing import Any

from driftlet.agent.event_text import event_record, event_sentence
from driftlet.agent.service.backlog import Backlog
from driftlet.agent.status import status_record
from driftlet.agent.store import Store, TrendPoint
from driftlet.device import Device, Event, Info, LinkError, Status
from driftlet.model import Model

URGENT = {"drift", "escalate", "recall", "deploy", "dismiss", "sensor-fault", "sensor-ok", "lost"}
_ENDS = ("recall", "deploy", "dismiss")
_TREND_SECONDS = 60


def _describe(event: Event, model: Model | None) -> tuple[str, dict[str, Any]]:
    if model:
        with contextlib.suppress(IndexError):  # it was raised by another model, before this one came
            record = event_record(event, model)
            return event_sentence(record), record
    record = {"index": event.index, "kind": event.kind, "episode": event.episode, "concept": event.concept_id}
    record |= {"cause": event.cause, "count": event.count}
    if event.kind in ("drift", "escalate", "anomaly"):
        return "the agent does not know the model, so it cannot say what moved", record
    return event_sentence(record), record


class Recorder:
    def __init__(self, store: Store, device: str, owner: str, backlog: Backlog) -> None:
        self.store, self.device, self.owner, self.backlog = store, device, owner, backlog
        self._worst: TrendPoint | None = None
        self._faulty = store.devices.get(device).state == "sensor-fault"

    @contextlib.contextmanager
    def transaction(self, **changes: Any) -> Iterator[None]:
        """It fails if the device has another owner by now. `changes` are to the device's row."""
        with self.store.transaction():
            self.store.devices.update(self.device, self.owner, **changes)
            yield

    def identify(self, device: Device) -> Info:
        """Two boards may have the same boot id, and then the link notices no swap."""
        if (info := device.info()).device_id != self.device:
            raise LinkError(f"Device {info.device_id} has taken the place of {self.device}; check for swapped cables.")
        return info

    def unheard(self) -> list[Event]:
        """The backlog's events, less those that the device sent again although they had been stored."""
        events = self.backlog.events
        with self.store.transaction(writes=False):
            for name in [name for name in events if self.store.events.has(self.device, *name)]:
                del events[name]
        return [event for _, event in events.values()]

    @contextlib.contextmanager
    def storing(
        self, events: Sequence[Event], model: Model | None, version: int | None, **changes: Any
    ) -> Iterator[None]:
        """A transaction that begins with these events and the log text. They leave the backlog once it has ended."""
        backlog = self.backlog
        with self.transaction(**changes):
            for event in events:
                self._write(backlog.events[event.boot, event.sequence][0], event, model, version)
            self.store.log.add(self.device, backlog.lines)
            yield
        backlog.lines.clear()
        for event in events:
            del backlog.events[event.boot, event.sequence]

    def _write(self, time: float, event: Event, model: Model | None, version: int | None) -> None:
        store, device, (text, record) = self.store, self.device, _describe(event, model)
        if not store.events.add(device, event.boot, event.sequence, time, text, record) or event.kind == "anomaly":
            return
        store.timeline.add(
            device, event.kind, text, detail=record, urgent=event.kind in URGENT, source="device", time=time
        )
        if event.kind in ("drift", "reset"):
            store.progress.end_others(device, event.boot, event.episode, time)
        if event.kind == "drift":
            made = store.progress.begin(device, event.boot, event.episode, concept_id=event.concept_id, start=time)
            store.progress.update(made, start=time, version=version)
        elif event.kind in _ENDS:
            store.progress.end(device, event.boot, event.episode, event.kind, time)
        elif event.kind in ("sensor-fault", "sensor-ok"):
            self._faulty = event.kind == "sensor-fault"

    def note_status(self, info: Info, status: Status | None, classes: Sequence[str], model: Model | None) -> None:
        now, record, state = self.store.clock(), None, "no-model"
        if status:
            self._faulty &= not status.usable
            record = status_record(status, classes, model, model.scales if model else {})
            state = "sensor-fault" if self._faulty else "drifted" if status.drifted else "ok"
            info = replace(info, windows=status.index, episode=status.episode, concept_id=status.concept_id)
        state = state if model or not status else "unknown-model"
        with self.transaction(state=state, status=record, info=asdict(info), last_seen=now):
            if record:
                self._follow_trend(now, record)

    def _follow_trend(self, now: float, record: dict[str, Any]) -> None:
        point = TrendPoint(
            0, self.device, now, record["evidence"], record["severity"] or 0, record["drifted"], record["class"]
        )
        if worst := self._worst:
            if not 0 <= now - worst.time < _TREND_SECONDS:
                self.store.trend.add(worst)
            else:
                sizes = {
                    name: max(getattr(worst, name), getattr(point, name))
                    for name in ("evidence", "severity", "drifted")
                }
                point = replace(point, time=worst.time, **sizes)
        self._worst = point

"""While a node is silent, a neighbour's stand-in answers for it, on readings that are routed through the broker."""

import json
import math
import threading
from collections import deque
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from driftlet.agent.store import DeviceRecord, Store, StoreError
from driftlet.agent.store.devices import STALE
from driftlet.errors import DriftletError
from driftlet.fleet.broker import Broker
from driftlet.fleet.standin import Neighbour, answers, build_stand_in, convert, neighbour_drift, report
from driftlet.model import Model

TOLERANCE = 0.05
PLAN_EVERY, SERVE_EVERY = 2.0, 0.05
_MOST_WAITING = 1000


@dataclass
class _StandIn:
    model: Model
    own: int
    """The CRC of the node's model that it was built from."""
    built_from: dict[str, Neighbour]
    checked: dict[str, int] = field(default_factory=dict)
    """The CRC of each neighbour's model when it was last compared."""


@dataclass(frozen=True)
class _Cover:
    helper: str
    stand_in: Model
    silent: Model


class Covers:
    """`plan` and `serve` are chores. Each group names devices that are neighbours, in the order in which they step in.

    A stand-in runs in the agent that owns its node, which is one of `owners`.
    """

    def __init__(
        self,
        store: Store,
        broker: Broker,
        owners: Callable[[], Collection[str]],
        groups: Sequence[Sequence[str]],
        tolerance: float = TOLERANCE,
    ) -> None:
        names = [name for group in groups for name in group]
        if len(set(names)) < len(names) or any(len(group) < 2 for group in groups):
            raise DriftletError("A group of neighbours is two or more devices, as A,B; name each device only once.")
        self._store, self._broker, self._owners, self._groups, self._tolerance = (
            store,
            broker,
            owners,
            groups,
            tolerance,
        )
        self._stand_ins: dict[str, _StandIn] = {}
        self._covers: dict[str, _Cover] = {}
        self._waiting: deque[tuple[str, bytes]] = deque(maxlen=_MOST_WAITING)
        self._began, self._planning, self._closed = store.clock(), threading.Lock(), False

    def close(self) -> None:
        """Waits for a stand-in that is being built: a process that ends in the middle of training aborts."""
        with self._planning:
            self._closed = True

    def plan(self) -> None:
        with self._planning:
            if not self._closed:
                self._plan()

    def _plan(self) -> None:
        store, owners = self._store, set(self._owners())
        records = {name: each for each in store.devices.all() if each.version for name in (each.name, each.id)}
        covers: dict[str, _Cover] = {}
        problems = [
            f"no device {name!r} is known yet" for group in self._groups for name in group if name not in records
        ]
        for group in self._groups:
            members = [records[name] for name in group if name in records]
            # Just after a start, a device is silent only because nobody has asked it.
            silent = [each for each in members if max(each.last_seen, self._began) < store.clock() - STALE]
            live = [each for each in members if each not in silent]
            for node in (node for node in live if node.owner in owners and len(members) > 1):
                try:
                    stand_in = self._stand_in(node, [each for each in members if each is not node])
                except StoreError:
                    raise
                except DriftletError as error:
                    problems.append(f"{node.name} has no stand-in: {error}")
                    continue
                if node is live[0]:
                    covers |= {each.id: _Cover(node.id, stand_in, store.versions.model(each.id)) for each in silent}
        self._change_to(covers, records)
        if problems:
            raise DriftletError("; ".join(problems))

    def _stand_in(self, node: DeviceRecord, others: list[DeviceRecord]) -> Model:
        """It is built ahead of need, and again when the node changes, or it has become too poor on a neighbour."""
        versions, kept = self._store.versions, self._stand_ins.get(node.id)
        own, crcs = versions.get(node.id).crc, {other.id: versions.get(other.id).crc for other in others}
        if kept and (kept.own, kept.checked) == (own, crcs):
            return kept.model
        reports = {other.id: report(versions.model(other.id)) for other in others}
        if kept and kept.own == own and kept.built_from.keys() == reports.keys():
            changes = {
                other.name: neighbour_drift(kept.model, kept.built_from[other.id], reports[other.id], self._tolerance)
                for other in others
            }
            if not (drifted := [name for name, change in changes.items() if change.exceeded]):
                kept.checked = crcs
                return kept.model
            self._tell(node.id, f"Its stand-in is built again: {', '.join(drifted)} drifted beyond the tolerance.")
        model = build_stand_in(versions.model(node.id), list(reports.values()))
        self._stand_ins[node.id] = _StandIn(model, own, reports, crcs)
        return model

    def _change_to(self, covers: dict[str, _Cover], records: dict[str, DeviceRecord]) -> None:
        for device in self._covers.keys() - covers.keys():
            self._tell(
                device, f"{self._store.devices.get(self._covers[device].helper).name} no longer stands in for it.", True
            )
            self._broker.ignore("readings", device)
        for device in covers.keys() - self._covers.keys():
            self._tell(device, f"It is silent, so {records[covers[device].helper].name} stands in for it.", True)
            self._broker.listen("readings", device, lambda *message: self._waiting.append(message))
        self._covers = covers

    def _tell(self, device: str, text: str, urgent: bool = False) -> None:
        self._store.timeline.add(device, "stand-in", text, source="fleet", urgent=urgent)

    def serve(self) -> None:
        while self._waiting:
            device, payload = self._waiting.popleft()
            if cover := self._covers.get(device):
                self._broker.publish("prediction", device, json.dumps(_predict(cover, payload)).encode())


def _predict(cover: _Cover, payload: bytes) -> dict[str, Any]:
    sensor, answer = cover.silent.sensor, dict[str, Any](by=cover.helper)
    shape = (len(sensor.channels),) if sensor.kind == "table" else (sensor.window, len(sensor.channels))
    try:
        message = json.loads(payload)
        answer["id"] = message.get("id")
        values = np.array(message["window"], np.float32)
        if values.shape not in (shape, (math.prod(shape),)) or not np.isfinite(values).all():
            raise ValueError
    except ValueError, TypeError, KeyError, AttributeError, OverflowError, RecursionError:
        return answer | {"error": f'Send JSON whose "window" is {" by ".join(map(str, shape))} numbers.'}
    if sensor.kind == "signal":
        values = np.rint(sensor.trimmed(values) * (sensor.counts_per_unit or 1)).clip(-32768, 32767).astype(np.int16)
    rows, faults = cover.silent.features.extract(values.reshape(1, *shape))
    if np.any(faults):
        return answer | {"error": "The sensor looks stuck or saturated."}
    given = answers(cover.stand_in, convert(rows, cover.silent.features, cover.stand_in.features))[0].item()
    return answer | {"value" if cover.stand_in.target else "label": given}

"""Devices, and which agent owns each."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import sqlalchemy as sa

from driftlet.agent.store.database import Section
from driftlet.agent.store.tables import devices
from driftlet.errors import DriftletError

STALE = 15.0
"""Seconds of silence after which what is known of a device is out of date."""
_LONGEST_NAME = 80


@dataclass(frozen=True)
class DeviceRecord:
    id: str
    name: str
    """Its id, until someone names it."""
    port: str
    state: str
    """ok, drifted, sensor-fault, unknown-model, no-model or offline."""
    problem: str
    """Why it is offline, or is only watched."""
    last_seen: float
    status: dict[str, Any] | None
    """The latest window, as `status.status_record` gives it."""
    info: dict[str, Any] | None
    """The fields of `driftlet.device.Info`."""
    version: int | None
    """The number of the model version that it runs; None if that is unknown."""
    owner: str | None
    stale: bool
    """It is offline, or has been silent for so long that its state is out of date."""
    owned: bool
    """An agent is looking after it, so a request will be taken up at once."""


_NOW = sa.bindparam("now", type_=sa.Double)
_RECORDS = sa.select(
    *(column for column in devices.c if column.name not in ("memory", "lease_until")),
    sa.or_(devices.c.state == "offline", devices.c.last_seen + STALE < _NOW).label("stale"),
    sa.and_(devices.c.owner.is_not(None), devices.c.lease_until > _NOW).label("owned"),
)
_ONE = _RECORDS.where(devices.c.id == sa.bindparam("device"))


class Devices(Section):
    def _records(self, query: sa.Executable, **values: Any) -> list[DeviceRecord]:
        return self._database.records(DeviceRecord, query, now=self._database.clock(), **values)

    def all(self) -> list[DeviceRecord]:
        return self._records(_RECORDS.order_by(devices.c.name))

    def get(self, device: str) -> DeviceRecord:
        """By its id."""
        for record in self._records(_ONE, device=device):
            return record
        raise DriftletError(f"There is no device {device!r}; `driftlet devices MODEL` lists them.")

    def find(self, words: str | None = None) -> DeviceRecord:
        """By id, name or port. With none, the only device."""
        if not (known := self.all()):
            raise DriftletError("The agent has heard from no device yet; check the cable, and its --port.")
        if words is None and len(known) > 1:
            raise DriftletError(f"There are {len(known)} devices; choose one with --device.")
        latest_first = sorted(known, key=lambda record: -record.last_seen)
        for column in ("id", "name", "port"):
            for record in latest_first:
                if words in (None, getattr(record, column)):
                    return record
        return self.get(str(words))

    def names(self, ids: Iterable[str | None]) -> dict[str | None, str]:
        query = sa.select(devices.c.id, devices.c.name).where(devices.c.id.in_(set(ids)))
        return {row["id"]: row["name"] for row in self._database.rows(query)}

    def silent_since(self, time: float) -> list[DeviceRecord]:
        return self._records(_RECORDS.where(devices.c.last_seen.between(1, time)))

    def rename(self, device: str, name: str) -> None:
        if not (0 < len(name := name.strip()) <= _LONGEST_NAME and name.isprintable()):
            raise DriftletError(f"A device's name is 1 to {_LONGEST_NAME} printable characters.")
        with self._database.transaction():
            if any(name in (other.name, other.id) for other in self.all() if other.id != device):
                raise DriftletError(f"Another device is called {name!r}; choose another name.")
            self._database.change(devices.update().where(devices.c.id == self.get(device).id).values(name=name))

    def forget(self, device: str) -> None:
        """Deletes it, with all its records and versions."""
        with self._database.transaction():
            self.lock(device)
            if (record := self.get(device)).owned:
                raise DriftletError(f"An agent is looking after {record.name}; unplug it, or stop the agent, first.")
            self._database.change(devices.delete().where(devices.c.id == device))

    def claim(self, device: str, owner: str, seconds: float) -> bool:
        """Takes a device for so long, unless another owner's lease still runs."""
        now = self._database.clock()
        free = sa.or_(devices.c.owner.is_(None), devices.c.owner == owner, devices.c.lease_until < now)
        with self._database.transaction():
            self._database.insert(devices, id=device, name=device, state="offline")
            claim = devices.update().where(devices.c.id == device, free).values(owner=owner, lease_until=now + seconds)
            return bool(self._database.change(claim))

    def renew(self, owners: list[str], seconds: float) -> None:
        until = self._database.clock() + seconds
        self._database.change(devices.update().where(devices.c.owner.in_(owners)).values(lease_until=until))

    def update(self, device: str, by: str, /, **values: Any) -> None:
        """Only the owner may. First in a transaction, this fences off an agent whose device was taken over."""
        change = devices.update().where(devices.c.id == device, devices.c.owner == by).values({"owner": by} | values)
        if not self._database.change(change):
            raise DriftletError(f"Another agent has taken over device {device}.")

    def memory(self, device: str) -> dict[str, Any] | None:
        """What the loop needs to resume, beside its episodes."""
        return self._database.scalar(sa.select(devices.c.memory).where(devices.c.id == device))

    def lock(self, device: str) -> None:
        """Until the transaction ends, others that change this device wait."""
        self._database.rows(devices.select().where(devices.c.id == device).with_for_update())

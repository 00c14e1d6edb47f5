"""An agent's share of the devices on a broker, looked after by a few threads."""

import contextlib
import hashlib
import queue
import re
import secrets
import threading
import time
from dataclasses import dataclass, replace
from functools import partial
from typing import Self

import sqlalchemy as sa

from driftlet.agent.service import Keeper, Service
from driftlet.agent.store import Part, tables
from driftlet.device import Device, LinkError
from driftlet.errors import DriftletError
from driftlet.fleet.broker import ANNOUNCE_EVERY, Broker, log
from driftlet.fleet.keys import Keys
from driftlet.fleet.line import Line, Remote, port_name

MOST_DEVICES = 10_000
_WORKERS = 12
_TICK = 0.1
_GONE = 5 * ANNOUNCE_EVERY
_IDLE_TURNS = 20
"""A second, for all the devices with nothing to say; but each has a turn within `_LONGEST_REST` seconds."""
_LONGEST_REST = 10.0
_GIVE_WAY = 3.0
"""Seconds by which a device with news goes ahead in the queue."""
_GATHER = 0.25
"""Seconds from one turn of a device to the next, so that a stream of samples is stored in batches."""

_agents = sa.Table(
    "fleet_agents",
    sa.MetaData(),
    sa.Column("name", sa.Text, primary_key=True),
    sa.Column("prefix", sa.Text, nullable=False),
    sa.Column("until", sa.Double, nullable=False),
)


def preferred(device: str, agents: list[str]) -> str:
    """Rendezvous hashing: all agents agree, and when one comes or goes, only its own devices move."""
    return max(agents, key=lambda agent: hashlib.sha256(f"{agent} {device}".encode()).digest())


@dataclass(eq=False)
class _Seat:
    id: str
    keeper: Keeper
    line: Line | None = None
    mine: bool = False
    busy: bool = False
    earliest: float = 0
    latest: float = 0
    """For its next turn."""


class Pool:
    """Agents that share a store and a prefix share the devices. The store's lease decides who owns each."""

    def __init__(self, service: Service, broker: Broker, keys: Keys) -> None:
        self._service, self._store, self._broker, self._keys = service, service.store, broker, keys
        self._options = replace(service.options, status_period=max(service.options.status_period, 2))
        self._store.install(Part("fleet", _agents.metadata))
        self.name = secrets.token_hex(8)
        self._heard: dict[str, float] = {}
        self._full = False
        self._seats: dict[str, _Seat] = {}
        self._turns: queue.PriorityQueue[tuple[float, str]] = queue.PriorityQueue()
        self._closed, self._sharing, self._queueing = False, threading.Lock(), threading.Lock()
        self._workers = [threading.Thread(target=self._work, daemon=True) for _ in range(_WORKERS)]
        for worker in self._workers:
            worker.start()
        for record in self._store.devices.all():  # so that one that never comes back raises its alert
            if record.port == port_name(broker, record.id):
                self._seat(record.id)
        broker.listen("here", "+", self._hear)
        service.every(min(1, self._options.lease / 4), "sharing devices", self._share)
        service.every(_TICK, "turns", self._schedule)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def close(self) -> None:
        """The other agents may take over at once."""
        self._closed, deadline = True, time.monotonic() + 3
        for _ in self._workers:
            self._turns.put((0, ""))
        for worker in self._workers:
            worker.join(max(0, deadline - time.monotonic()))
        with self._sharing, contextlib.suppress(DriftletError):
            self._store.change(_agents.delete().where(_agents.c.name == self.name))
            for seat in self._seats.values():
                if not seat.busy:
                    seat.keeper.close()

    def _hear(self, sender: str, payload: bytes) -> None:
        for device in re.findall(r"\b(?!0{16})[0-9a-f]{16}\b", payload.decode("latin-1")):
            if device in self._heard or len(self._heard) < MOST_DEVICES:
                self._heard[device] = time.monotonic()
            elif not self._full:
                self._full = True
                log.warning(
                    "Over %s devices are on %s; give the rest another prefix.", f"{MOST_DEVICES:,}", self._broker.name
                )

    def _present(self, device: str) -> bool:
        return time.monotonic() < self._heard.get(device, -_GONE) + _GONE

    def _seat(self, device: str) -> _Seat:
        if device not in self._seats:
            name, connect = port_name(self._broker, device), partial(self._connect, device)
            self._seats[device] = _Seat(device, self._service.keeper(name, connect, self._options))
        return self._seats[device]

    def _share(self) -> None:
        """An agent that has lost the broker stops counting, and its devices go to the others."""
        store, now, prefix = self._store, self._store.clock(), self._broker.prefix
        with self._sharing:
            if self._closed:
                return
            with store.transaction():
                if self._broker.connected:
                    store.change(_agents.delete().where(sa.or_(_agents.c.name == self.name, _agents.c.until < now)))
                    store.insert(_agents, name=self.name, prefix=prefix, until=now + self._options.lease)
                alive = store.rows(_agents.select().where(_agents.c.prefix == prefix, _agents.c.until >= now))
            agents, devices = [row["name"] for row in alive], tables.devices.c
            leased = sa.select(devices.id, devices.owner).where(devices.owner.is_not(None), devices.lease_until >= now)
            owners = {row["id"]: row["owner"] for row in store.rows(leased)}
            for device in list(self._heard):
                seat = self._seat(device)
                free = bool(seat.keeper.device) or owners.get(device) in (None, seat.keeper.owner)
                seat.mine = free and preferred(device, agents or [self.name]) == self.name

    def _connect(self, device: str) -> Device:
        """The lease comes first: a greeting would disturb another owner."""
        seat, devices = self._seats[device], self._store.devices
        if not devices.claim(device, seat.keeper.owner, self._options.lease):
            raise _Taken
        try:
            seat.line = Line(self._broker, device, partial(self._offer, seat), partial(self._present, device))
            remote = Remote(seat.line, self._keys.of(device))
        except DriftletError as error:
            with contextlib.suppress(DriftletError):
                devices.update(device, seat.keeper.owner, owner=None, port=seat.keeper.name, problem=str(error))
            raise
        if (found := remote.id) != device:
            remote.close()
            raise LinkError(f"{seat.keeper.name} answers as {found}; give each board its own id, topics and key")
        return remote

    def _schedule(self) -> None:
        for seat in list(self._seats.values()):
            self._offer(seat)

    def _offer(self, seat: _Seat) -> None:
        """Queues a turn, if one is due."""
        now, keeper = time.monotonic(), seat.keeper
        if seat.busy or now < seat.earliest or self._closed:
            return
        news = keeper.wanted.is_set() or bool(keeper.device and seat.line and seat.line.unread)
        if keeper.device:
            due = news or now >= seat.latest or not seat.mine
        else:
            due = seat.mine and self._broker.connected and self._present(seat.id)
        if due:
            with self._queueing:
                idle, seat.busy = not seat.busy, True
            if idle:
                self._turns.put((now if news else now + _GIVE_WAY, seat.id))

    def _work(self) -> None:
        while seat := self._seats.get(self._turns.get()[1]):
            if not self._closed:
                pause = self._service.attempt(seat.keeper.name, partial(self._turn, seat), _GATHER)
                rest = min(max(1, len(self._seats) / _IDLE_TURNS), _LONGEST_REST)
                seat.earliest, seat.latest = time.monotonic() + pause, time.monotonic() + rest
            seat.busy = False

    def _turn(self, seat: _Seat) -> None:
        if not seat.mine:
            seat.keeper.close("it is going to another agent")
            return
        try:
            seat.keeper.step()
        except _Taken:
            seat.mine = False


class _Taken(Exception):
    """Another agent was quicker."""

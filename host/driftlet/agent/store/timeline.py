"""What happened: events, the devices' own text, a trend, and the timeline of alerts."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass
from typing import Any, ClassVar

import sqlalchemy as sa

from driftlet.agent.store import retention, tables
from driftlet.agent.store.database import Database, Section, matching

LONGEST_LINE = 500
_MOST_NEWS = 2000
_LONGEST_TRANSACTION = 60.0


@dataclass(frozen=True)
class EventRecord:
    id: int
    device: str
    boot: int
    sequence: int
    time: float
    """Of its window, even if the host heard of it later."""
    kind: str
    text: str
    record: dict[str, Any]
    """As `event_text.event_record` gives it."""


@dataclass(frozen=True)
class LogLine:
    id: int
    device: str
    time: float
    text: str


@dataclass(frozen=True)
class TrendPoint:
    """The worst status of about a minute."""

    id: int
    device: str
    time: float
    evidence: float
    """1 is at the limit."""
    severity: float
    drifted: bool
    label: str


@dataclass(frozen=True)
class Alert:
    """One entry of the timeline."""

    id: int
    device: str | None
    time: float
    kind: str
    """An event's; note, question, answer, undo, rejected, version, offline, online, unknown-model; or a feature's"""
    text: str
    source: str
    """device for a copy of an event, agent, or the name of a feature."""
    detail: dict[str, Any]
    urgent: bool
    """It goes to the user's command and webhook."""


class _Feed[Record](Section):
    table: ClassVar[sa.Table]
    kind: type[Record]

    def read(
        self, device: str | None = None, *, after: int | None = None, before: int | None = None, limit: int = 200
    ) -> list[Record]:
        """Oldest first: the first entries `after` an id, or else the last ones, `before` an id if that is given."""
        query, ids = matching(self.table, device=device).limit(limit), self.table.c.id
        if before is not None:
            query = query.where(ids < before)
        if after is not None:
            return self._database.records(self.kind, query.where(ids > after).order_by(ids))
        return self._database.records(self.kind, query.order_by(ids.desc()))[::-1]


class Events(_Feed[EventRecord]):
    table, kind = tables.events, EventRecord

    def has(self, device: str, boot: int, sequence: int) -> bool:
        return bool(self._database.rows(matching(self.table, device=device, boot=boot, sequence=sequence)))

    def add(self, device: str, boot: int, sequence: int, time: float, text: str, record: dict[str, Any]) -> bool:
        """Returns False if it was there already."""
        values = {"time": time, "kind": record["kind"], "text": text, "record": record}
        return self._database.insert(self.table, device=device, boot=boot, sequence=sequence, **values) is not None


class Logs(_Feed[LogLine]):
    table, kind = tables.log, LogLine

    def add(self, device: str, lines: Sequence[tuple[float, str]]) -> None:
        if rows := [{"device": device, "time": time, "text": text[:LONGEST_LINE]} for time, text in lines]:
            with self._database.transaction() as connection:
                connection.execute(self.table.insert(), rows)
                retention.trim_log(self._database, device)


class Trend(_Feed[TrendPoint]):
    table, kind = tables.trend, TrendPoint

    def add(self, point: TrendPoint) -> None:
        """Its id is ignored."""
        self._database.insert(self.table, **{name: value for name, value in asdict(point).items() if name != "id"})


class Timeline(_Feed[Alert]):
    """Every event but anomalies, what the agent did, and whatever other features add."""

    table, kind = tables.alerts, Alert

    def has(self, key: str) -> bool:
        return bool(self._database.rows(matching(self.table, key=key)))

    def add(
        self,
        device: str | None,
        kind: str,
        text: str,
        *,
        detail: dict[str, Any] | None = None,
        urgent: bool = False,
        source: str = "agent",
        time: float | None = None,
        key: str | None = None,
    ) -> int | None:
        """Returns the entry's id; or None, and adds nothing, if one with this `key` is there already."""
        return self._database.insert(
            self.table,
            device=device,
            time=self._database.clock() if time is None else time,
            kind=kind,
            text=text,
            source=source,
            detail=detail or {},
            urgent=urgent,
            unsent=urgent,
            key=key,
        )


class Follower:
    """Gives each new entry of the timeline once. In PostgreSQL, an entry may appear after one with a higher id."""

    def __init__(self, database: Database) -> None:
        self._database = database
        self._last = database.scalar(sa.select(sa.func.max(tables.alerts.c.id))) or 0
        self._gaps: dict[int, float] = {}
        """Ids that were passed over, and until when each is looked for."""

    def news(self) -> list[Alert]:
        ids, now = tables.alerts.c.id, self._database.clock()
        query = tables.alerts.select().where((ids > self._last) | ids.in_(self._gaps)).order_by(ids).limit(_MOST_NEWS)
        found = self._database.records(Alert, query)
        last = max([self._last, *(alert.id for alert in found)])
        gaps = self._gaps | dict.fromkeys(range(self._last + 1, last)[-_MOST_NEWS:], now + _LONGEST_TRANSACTION)
        for alert in found:
            gaps.pop(alert.id, None)
        self._last, self._gaps = last, {gap: until for gap, until in list(gaps.items())[-_MOST_NEWS:] if until > now}
        return found

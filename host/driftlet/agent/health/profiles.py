"""The store's profiles: one for each device and day, by this host's calendar."""

from collections.abc import Iterator
from dataclasses import asdict, dataclass
from datetime import date, datetime, time, timedelta

import sqlalchemy as sa

from driftlet.agent.store import Part, Store, tables
from driftlet.agent.store.database import Database
from driftlet.device.profile import Tally
from driftlet.health.devices import Profile, Scale, merge, share_out

KEEP_DAYS = 400
"""Enough to hold a year against the last, whatever the retention of other records."""

_metadata = sa.MetaData()
_tallies = sa.Table(
    "health_tallies",
    _metadata,
    tables.device_column(primary_key=True),
    sa.Column("time", sa.Double, nullable=False),
    sa.Column("boot", sa.BigInteger, nullable=False),
    sa.Column("data", sa.LargeBinary, nullable=False),
    sa.Column("scale", sa.JSON, nullable=False),
    sa.Column("unchecked", sa.Date, nullable=False),
)
_days = sa.Table(
    "health_days",
    _metadata,
    tables.device_column(primary_key=True),
    sa.Column("day", sa.Date, primary_key=True),
    sa.Column("profile", sa.JSON, nullable=False),
)


def _prune(database: Database, _: float) -> None:
    database.change(_days.delete().where(_days.c.day < date.fromtimestamp(database.clock()) - timedelta(KEEP_DAYS)))


def _days_between(start: float, end: float) -> Iterator[tuple[date, float]]:
    """Each day, and its seconds in the span."""
    day = date.fromtimestamp(start)
    while (midnight := datetime.combine(day + timedelta(1), time()).timestamp()) < end:
        yield day, midnight - start
        day, start = day + timedelta(1), midnight
    yield day, max(end - start, 1e-3)


@dataclass(frozen=True)
class Latest:
    """A device's last fetch."""

    time: float
    tally: Tally
    scale: Scale
    unchecked: date
    """The first day whose alerts may not have been raised."""


class Profiles:
    def __init__(self, store: Store) -> None:
        self._store = store
        store.install(Part("health", _metadata, prune=_prune))

    def latest(self, device: str) -> Latest | None:
        for row in self._store.rows(_tallies.select().filter_by(device=device)):
            return Latest(row["time"], Tally(row["boot"], row["data"]), Scale(**row["scale"]), row["unchecked"])
        return None

    def due(self, today: date) -> list[str]:
        """The devices with a whole day that has not been checked."""
        return [
            row["device"] for row in self._store.rows(sa.select(_tallies.c.device).where(_tallies.c.unchecked < today))
        ]

    def mark_checked(self, device: str, today: date) -> None:
        self._store.change(_tallies.update().filter_by(device=device).values(unchecked=today))

    def add(self, device: str, profile: Profile, start: float, tally: Tally, scale: Scale) -> None:
        """Merges what was counted from `start` until now, shared evenly over that time, and keeps its tally with it."""
        store, now = self._store, self._store.clock()
        days, seconds = zip(*_days_between(min(max(start, now - KEEP_DAYS * 86_400), now), now), strict=True)
        with store.transaction():
            for day, part in zip(days, share_out(profile, seconds), strict=True):
                old = store.scalar(sa.select(_days.c.profile).filter_by(device=device, day=day))
                store.put(_days, {"device": device, "day": day}, profile=merge(old or {}, part))
            unchecked = min(days[0], latest.unchecked) if (latest := self.latest(device)) else days[0]
            store.put(_tallies, {"device": device}, time=now, scale=asdict(scale), unchecked=unchecked, **asdict(tally))

    def days(self, device: str) -> dict[date, Profile]:
        return {row["day"]: row["profile"] for row in self._store.rows(_days.select().filter_by(device=device))}

"""What is deleted, and when. Records go by age, and by count for each device, so that a flood is bounded too."""

import sqlalchemy as sa

from driftlet.agent.store import tables
from driftlet.agent.store.database import Database
from driftlet.agent.store.tables import alerts, archives, devices, episodes, requests, versions

MOST = {tables.events: 100_000, alerts: 20_000, tables.log: 5_000, tables.trend: 20_160, episodes: 1_000}
"""Rows for each device."""
MOST_VERSIONS = 100
MOST_VERSIONS_FOR_UNDO = 300
"""Or one question that nobody answers would keep every later version for ever."""


def _surplus(database: Database, table: sa.Table, device: str | None, most: int) -> sa.ColumnElement[bool]:
    """A device's rows before its latest `most`."""
    newest_first = sa.select(table.c.id).where(table.c.device == device).order_by(table.c.id.desc())
    return sa.and_(table.c.device == device, table.c.id <= (database.scalar(newest_first.offset(most).limit(1)) or 0))


def trim_log(database: Database, device: str) -> None:
    """At once, since an hour of a chatty sketch may be millions of lines."""
    database.change(tables.log.delete().where(_surplus(database, tables.log, device, MOST[tables.log])))


def prune(database: Database, before: float) -> None:
    idle = sa.and_(episodes.c.progress.is_(None), episodes.c.outcome.is_not(None))
    for table in (tables.events, alerts, tables.log, tables.trend):
        database.change(table.delete().where(table.c.time < before))
    database.change(requests.delete().where(requests.c.time < before, requests.c.state != "waiting"))
    database.change(episodes.delete().where(episodes.c.touched < before, idle))
    for device in database.rows(sa.select(devices.c.id, devices.c.version)):
        with database.transaction():
            for table, most in MOST.items():
                surplus = table.delete().where(_surplus(database, table, device["id"], most))
                database.change(surplus.where(idle) if table is episodes else surplus)
            _prune_versions(database, device["id"], device["version"])
    database.change(archives.delete().where(~sa.exists().where(versions.c.digest == archives.c.digest)))


def _prune_versions(database: Database, device: str, running: int | None) -> None:
    """Beyond the latest, it keeps the first, the running one, and what an undo of a kept episode would go back to."""
    taught = versions.alias()
    undoable = sa.select(sa.func.min(taught.c.parent)).join(episodes, episodes.c.id == taught.c.episode)
    oldest = database.scalar(undoable.where(taught.c.device == device))
    needless = sa.true() if oldest is None else versions.c.number < oldest
    needless |= _surplus(database, versions, device, MOST_VERSIONS_FOR_UNDO)
    surplus = versions.delete().where(_surplus(database, versions, device, MOST_VERSIONS), needless)
    database.change(surplus.where(versions.c.number.not_in([1, running or 1])))

"""The connection, its transactions, and the versions of the schema."""

import contextlib
import os
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, fields
from pathlib import Path
from typing import Any

import sqlalchemy as sa
from sqlalchemy.dialects import postgresql, sqlite

from driftlet.errors import DriftletError
from driftlet.shell import install_line

FILE = "agent.db"
"""In the model folder."""
_PATIENCE = 20
"""Seconds to wait for another writer."""
_SCHEMA_LOCK = 0x44464C54
_PRAGMAS = (
    "journal_mode = WAL",
    "synchronous = FULL",
    "fullfsync = ON",
    "foreign_keys = ON",
    "journal_size_limit = 8388608",
)
"""Without fullfsync, macOS leaves a commit in the drive's cache."""
_SERVER_POOL: dict[str, Any] = {"pool_size": 20, "max_overflow": 5, "pool_use_lifo": True}
"""A connection beyond the pool's size is closed after each use, and a fleet's agent has this many threads."""


_schema = sa.Table(
    "schema_parts",
    sa.MetaData(),
    sa.Column("name", sa.Text, primary_key=True),
    sa.Column("version", sa.Integer, nullable=False),
)


class StoreError(DriftletError):
    """The database failed. Nothing of the transaction was kept."""


@dataclass(frozen=True)
class Part:
    """One feature's tables, with a version of their own. `Database.install` adds them."""

    name: str
    metadata: sa.MetaData
    """The tables as they are today."""
    upgrades: Sequence[Callable[[sa.Connection], object]] = ()
    """The first takes version 1 to 2, and so on. Only ever append."""
    prune: Callable[[Database, float], object] = lambda database, before: None
    """Deletes what is older than a time."""


def _url(place: str | os.PathLike[str], create: bool) -> sa.URL:
    if "://" in str(place):
        url = sa.make_url(str(place))
        return url.set(drivername="postgresql+psycopg") if url.drivername in ("postgres", "postgresql") else url
    path = Path(place) / FILE if Path(place).is_dir() else Path(place)
    if not (create or path.is_file()):
        raise StoreError(f"No agent has kept records in {place}; start one with `driftlet agent MODEL --port URL`.")
    return sa.URL.create("sqlite", database=str(path))


def _prepare_sqlite(connection: Any, _: object) -> None:
    connection.isolation_level = None  # the driver would begin transactions late, and leave the schema out of them
    for pragma in (f"busy_timeout = {_PATIENCE * 1000}", *_PRAGMAS):
        connection.execute(f"PRAGMA {pragma}")


class Database:
    def __init__(self, place: str | os.PathLike[str], create: bool) -> None:
        self.place = place
        self.clock: Callable[[], float] = time.time
        self._parts: dict[str, Part] = {}
        self._local = threading.local()
        try:
            url = _url(place, create)
            self._sqlite = url.get_backend_name() == "sqlite"
            self.engine = sa.create_engine(url, hide_parameters=True, **({} if self._sqlite else _SERVER_POOL))
        except ImportError as error:
            raise StoreError(f"That database needs {error.name}; run `{install_line('postgres')}`.") from error
        except (sa.exc.ArgumentError, ValueError) as error:
            raise StoreError("That is no database URL; write it as postgresql://USER@HOST/NAME.") from error
        self.name = str(self.engine.url.database if self._sqlite else self.engine.url.set(query={}))
        """With no password in it."""
        # SQLite has one writer. Threads queue for it here, where they need not poll.
        self._turn = threading.Lock() if self._sqlite else contextlib.nullcontext()
        if self._sqlite:
            sa.event.listen(self.engine, "connect", _prepare_sqlite)

    def close(self) -> None:
        self.engine.dispose()

    @contextlib.contextmanager
    def transaction(self, writes: bool = True) -> Iterator[sa.Connection]:
        """All or nothing, and on disk when it ends. One inside another, on the same thread, is a part of it."""
        if connection := getattr(self._local, "connection", None):
            yield connection
            return
        try:
            with self._turn if writes else contextlib.nullcontext(), self.engine.begin() as connection:
                if self._sqlite:
                    connection.exec_driver_sql("BEGIN IMMEDIATE" if writes else "BEGIN")
                self._local.connection = connection
                yield connection
        except (sa.exc.DBAPIError, sa.exc.TimeoutError) as error:
            cause = str(getattr(error, "orig", error)).partition("\n")[0]
            raise StoreError(f"{self.name} failed ({cause}); check that it can be reached and has room.") from error
        finally:
            self._local.connection = None

    def rows(self, query: sa.Executable, /, **parameters: Any) -> Sequence[sa.RowMapping]:
        with self.transaction(writes=False) as connection:
            return connection.execute(query, parameters).mappings().all()

    def records[Record](self, kind: type[Record], query: sa.Executable, /, **parameters: Any) -> list[Record]:
        """Each row as a dataclass, from the columns that it has fields for."""
        names = [field.name for field in fields(kind)]  # type: ignore[arg-type]
        return [kind(**{name: row[name] for name in names}) for row in self.rows(query, **parameters)]

    def scalar(self, query: sa.Executable) -> Any:
        with self.transaction(writes=False) as connection:
            return connection.scalar(query)

    def change(self, statement: sa.Executable) -> int:
        """Returns how many rows it touched."""
        with self.transaction() as connection:
            return connection.execute(statement).rowcount

    def inserter(self, table: sa.Table) -> sa.Insert:
        """It passes over rows that repeat a unique key."""
        return (sqlite if self._sqlite else postgresql).insert(table).on_conflict_do_nothing()

    def insert(self, table: sa.Table, **values: Any) -> Any:
        """Returns the new row's key, or None if it repeats a unique one."""
        with self.transaction() as connection:
            return connection.scalar(self.inserter(table).returning(*table.primary_key), values)

    def put(self, table: sa.Table, key: dict[str, Any], **values: Any) -> None:
        """Changes the row with this key, or adds it."""
        with self.transaction():
            if not self.change(table.update().filter_by(**key).values(**values)):
                self.insert(table, **key, **values)

    def install(self, part: Part, create: bool = True) -> None:
        """Makes a feature's tables, or brings them up to date. An upgrade that fails leaves them as they were."""
        self._parts[part.name] = part
        latest = len(part.upgrades) + 1
        if (found := self._version(part)) == latest:
            return
        if not (found or create):
            raise StoreError(f"No agent has kept records in {self.name}; start one with `driftlet agent`.")
        with self.transaction() as connection:
            if not self._sqlite:
                connection.execute(sa.select(sa.func.pg_advisory_xact_lock(_SCHEMA_LOCK)))
            _schema.create(connection, checkfirst=True)
            if (found := self._version(part)) > latest:
                raise StoreError(f"{self.name} is from a later release; upgrade driftlet.")
            if not found:
                part.metadata.create_all(connection, checkfirst=False)
                self.insert(_schema, name=part.name, version=latest)
                return
            for upgrade in part.upgrades[found - 1 :]:
                upgrade(connection)
            self.change(_schema.update().where(_schema.c.name == part.name).values(version=latest))

    def _version(self, part: Part) -> int:
        with self.transaction(writes=False) as connection:
            if not sa.inspect(connection).has_table(_schema.name):
                return 0
            return self.scalar(sa.select(_schema.c.version).where(_schema.c.name == part.name)) or 0

    def prune(self, days: float) -> None:
        """Has every installed part delete what is older than so many days."""
        for part in list(self._parts.values()):  # another thread may install one
            part.prune(self, self.clock() - days * 86_400)


class Section:
    """One subject's queries."""

    def __init__(self, database: Database) -> None:
        self._database = database


def matching(table: sa.Table, **values: Any) -> sa.Select:
    """The rows that have these values. None matches anything."""
    return table.select().where(*(table.c[name] == value for name, value in values.items() if value is not None))

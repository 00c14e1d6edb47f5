"""The agent's tables. The record classes beside each subject's queries say what the columns mean."""

from typing import Any

import sqlalchemy as sa

metadata = sa.MetaData()

_ID = sa.BigInteger().with_variant(sa.Integer, "sqlite")


class _Text(sa.TypeDecorator[str]):
    """PostgreSQL takes no NUL, and neither database takes half a surrogate pair."""

    impl = sa.Text
    cache_ok = True

    def process_bind_param(self, value: str | None, dialect: sa.Dialect) -> str | None:
        return value and value.replace("\0", "").encode(errors="replace").decode()


def _columns(kind: Any, names: str, nullable: bool = False, **options: Any) -> list[sa.Column]:
    return [sa.Column(name, kind, nullable=nullable, **options) for name in names.split()]


def _link(name: str, target: str, nullable: bool = False, **options: Any) -> sa.Column:
    key = sa.ForeignKey(f"{target}.id", ondelete="SET NULL" if nullable else "CASCADE")
    return sa.Column(name, key, nullable=nullable, **options)


def _table(name: str, *columns: sa.schema.SchemaItem) -> sa.Table:
    """With an id that is never used again, so that readers can follow it."""
    return sa.Table(name, metadata, sa.Column("id", _ID, primary_key=True), *columns, sqlite_autoincrement=True)


devices = sa.Table(
    "devices",
    metadata,
    sa.Column("id", _Text, primary_key=True),
    sa.Column("name", _Text, nullable=False, unique=True),
    *_columns(_Text, "port state problem", default=""),
    *_columns(sa.Double, "last_seen lease_until", default=0.0),
    *_columns(_Text, "owner", nullable=True),
    *_columns(sa.JSON, "info status memory", nullable=True),
    *_columns(sa.Integer, "version", nullable=True),
)


def device_column(**options: Any) -> sa.Column:
    """For any part's table, whose rows then go when the device is forgotten."""
    return sa.Column("device", sa.ForeignKey(devices.c.id, ondelete="CASCADE"), nullable=False, **options)


events = _table(
    "events",
    device_column(),
    *_columns(sa.BigInteger, "boot sequence"),
    *_columns(sa.Double, "time"),
    *_columns(_Text, "kind text"),
    *_columns(sa.JSON, "record"),
    sa.UniqueConstraint("device", "boot", "sequence"),
    sa.Index("events_by_device", "device", "id"),
)

log = _table(
    "log",
    device_column(),
    *_columns(sa.Double, "time"),
    *_columns(_Text, "text"),
    sa.Index("log_by_device", "device", "id"),
)

trend = _table(
    "trend",
    device_column(),
    *_columns(sa.Double, "time evidence severity"),
    *_columns(sa.Boolean, "drifted"),
    *_columns(_Text, "label"),
    sa.Index("trend_by_device", "device", "id"),
)

alerts = _table(
    "alerts",
    sa.Column("device", sa.ForeignKey("devices.id", ondelete="CASCADE")),
    *_columns(sa.Double, "time"),
    *_columns(_Text, "kind text source"),
    *_columns(sa.JSON, "detail"),
    *_columns(sa.Boolean, "urgent"),
    *_columns(sa.Boolean, "unsent", index=True),
    sa.Column("key", _Text, unique=True),
    sa.Index("alerts_by_device", "device", "id"),
)

deliveries = _table(
    "deliveries",
    _link("alert", "alerts", index=True),
    *_columns(_Text, "channel"),
    *_columns(sa.Integer, "attempts", default=0),
    *_columns(sa.Double, "due"),
    *_columns(sa.Boolean, "sending", default=False),
    sa.Index("deliveries_by_channel", "channel", "id"),
)

channels = sa.Table("channels", metadata, sa.Column("name", _Text, primary_key=True), *_columns(sa.Double, "seen"))

episodes = _table(
    "episodes",
    device_column(),
    *_columns(sa.BigInteger, "boot number"),
    *_columns(sa.Integer, "concept_id"),
    *_columns(sa.Integer, "version taught", nullable=True),
    *_columns(sa.BigInteger, "features_crc", nullable=True),
    *_columns(sa.Double, "start touched"),
    *_columns(sa.Double, "end", nullable=True),
    *_columns(_Text, "outcome", nullable=True),
    *_columns(sa.JSON(none_as_null=True), "progress", nullable=True),
    sa.UniqueConstraint("device", "boot", "number"),
)

questions = _table(
    "questions",
    device_column(index=True),
    _link("episode", "episodes", index=True),
    *_columns(sa.Double, "asked start end change severity"),
    *_columns(sa.Integer, "windows"),
    *_columns(_Text, "guess normal moved unit"),
    *_columns(_Text, "state", index=True),
    *_columns(sa.JSON, "spans classes"),
)

answers = _table(
    "answers",
    _link("question", "questions", index=True),
    *_columns(sa.Double, "time"),
    *_columns(_Text, "kind label source"),
    *_columns(sa.Double, "undone", nullable=True),
)

samples = sa.Table(
    "samples",
    metadata,
    _link("episode", "episodes", primary_key=True),
    sa.Column("index", sa.BigInteger, primary_key=True),
    *_columns(sa.Double, "time"),
    *_columns(sa.Integer, "class_index"),
    *_columns(sa.LargeBinary, "features"),
    *_columns(sa.Boolean, "asked held"),
    *_columns(_Text, "label", nullable=True),
    _link("question", "questions", nullable=True, index=True),
)

archives = sa.Table(
    "archives",
    metadata,
    sa.Column("digest", _Text, primary_key=True),
    *_columns(sa.LargeBinary, "data"),
)

versions = _table(
    "versions",
    device_column(),
    *_columns(sa.Integer, "number concepts"),
    *_columns(sa.BigInteger, "crc", index=True),
    *_columns(sa.Double, "time"),
    *_columns(_Text, "reason"),
    *_columns(sa.Integer, "parent", nullable=True),
    *_columns(sa.BigInteger, "episode", nullable=True),
    *_columns(sa.Double, "deployed", nullable=True),
    *_columns(sa.Boolean, "withdrawn", default=False),
    sa.Column("digest", sa.ForeignKey("archives.digest"), nullable=False, index=True),
    sa.UniqueConstraint("device", "number"),
)

requests = _table(
    "requests",
    device_column(),
    *_columns(sa.Double, "time"),
    *_columns(_Text, "kind"),
    *_columns(_Text, "state", index=True),
    *_columns(_Text, "result", default=""),
    *_columns(sa.JSON, "arguments"),
)

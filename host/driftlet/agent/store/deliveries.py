"""Alerts on their way to the user's channels."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass

import sqlalchemy as sa

from driftlet.agent.store.database import Section
from driftlet.agent.store.tables import alerts, channels, deliveries
from driftlet.agent.store.timeline import Alert

_REMEMBERED = 3600.0
"""Seconds for which a channel is still given alerts after its last agent has stopped."""
_LOOK_AHEAD = 512

_NEXT = (
    sa.select(deliveries.c.id, deliveries.c.due, alerts.c.device)
    .join(alerts)
    .where(deliveries.c.channel == sa.bindparam("channel"))
    .where(deliveries.c.sending | (deliveries.c.due <= sa.bindparam("now")))
    .order_by(deliveries.c.id)
    .limit(_LOOK_AHEAD)
)
_UNSENT = sa.select(alerts.c.id).where(alerts.c.unsent).limit(1)


@dataclass(frozen=True)
class Delivery:
    id: int
    alert: Alert
    attempts: int
    """Before this one."""


def _claiming(table: sa.Table, *conditions: sa.ColumnElement[bool]) -> sa.Update:
    """An update that leaves out the rows which another agent is taking, so that two cannot deadlock."""
    free = sa.select(table.c.id).where(*conditions).with_for_update(skip_locked=True)
    return table.update().where(table.c.id.in_(free))


class Deliveries(Section):
    def subscribe(self, names: Sequence[str]) -> None:
        """Call it again and again. Agents that share a store need not have the same channels."""
        database, now = self._database, self._database.clock()
        with database.transaction():
            database.change(channels.delete().where(channels.c.seen < now - _REMEMBERED, channels.c.name.not_in(names)))
            for name in sorted(names):
                database.put(channels, {"name": name}, seen=now)

    def queue(self) -> None:
        """Gives each new urgent alert to every channel. With none, they are passed over for good."""
        database = self._database
        if not database.rows(_UNSENT):
            return
        with database.transaction() as connection:
            taken = connection.scalars(
                _claiming(alerts, alerts.c.unsent).values(unsent=False).returning(alerts.c.id)
            ).all()
            names = connection.scalars(sa.select(channels.c.name)).all()
            if rows := [{"alert": alert, "channel": name, "due": 0} for alert in sorted(taken) for name in names]:
                connection.execute(deliveries.insert(), rows)

    def take(self, channel: str, most: int, seconds: float, busy: Collection[str | None] = ()) -> list[Delivery]:
        """The oldest that is due for each device that has none under way, here (`busy`) or in another agent.

        Nobody else gets them for so many seconds.
        """
        database, now = self._database, self._database.clock()
        first = {row["device"]: row for row in reversed(database.rows(_NEXT, channel=channel, now=now))}
        chosen = sorted(row["id"] for device, row in first.items() if row["due"] <= now and device not in busy)[:most]
        if not chosen:
            return []
        mine = _claiming(deliveries, deliveries.c.id.in_(chosen), deliveries.c.due <= now)
        mine = mine.values(attempts=deliveries.c.attempts + 1, due=now + seconds, sending=True)
        with database.transaction():
            taken = {row["alert"]: row for row in database.rows(mine.returning(deliveries))}
            found = database.records(Alert, alerts.select().where(alerts.c.id.in_(taken)).order_by(alerts.c.id))
        return [Delivery(taken[alert.id]["id"], alert, taken[alert.id]["attempts"] - 1) for alert in found]

    def put_off(self, ids: Collection[int], seconds: float, sending: bool) -> None:
        """Those that are still `sending` keep their devices' later alerts behind them."""
        change = deliveries.update().where(deliveries.c.id.in_(ids))
        self._database.change(change.values(due=self._database.clock() + seconds, sending=sending))

    def finish(self, ids: Collection[int]) -> None:
        self._database.change(deliveries.delete().where(deliveries.c.id.in_(ids)))

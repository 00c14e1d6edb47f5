"""Alerts on their way to the user's channels."""

from collections.abc import Sequence
from dataclasses import dataclass

import sqlalchemy as sa

from driftlet.agent.store.database import Section, matching
from driftlet.agent.store.tables import alerts, deliveries
from driftlet.agent.store.timeline import Alert


@dataclass(frozen=True)
class Delivery:
    id: int
    alert: Alert
    attempts: int
    """Before this one."""


class Deliveries(Section):
    def queue(self, channels: Sequence[str]) -> None:
        """Gives each new urgent alert to every channel. With none, they are passed over for good."""
        database = self._database
        if not database.rows(sa.select(alerts.c.id).where(alerts.c.unsent).limit(1)):
            return
        with database.transaction():
            taken = database.rows(alerts.update().where(alerts.c.unsent).values(unsent=False).returning(alerts.c.id))
            for alert in sorted(row["id"] for row in taken):
                for channel in channels:
                    database.insert(deliveries, alert=alert, channel=channel, due=0)

    def take(self, channel: str, seconds: float) -> Delivery | None:
        """The oldest that is due. Nobody else gets it for so many seconds."""
        database, now = self._database, self._database.clock()
        due = matching(deliveries, channel=channel).where(deliveries.c.due <= now).order_by(deliveries.c.id).limit(1)
        for row in database.rows(due):
            with database.transaction():
                mine = deliveries.update().filter_by(id=row["id"], attempts=row["attempts"])
                if database.change(mine.values(attempts=row["attempts"] + 1, due=now + seconds)):
                    return Delivery(
                        row["id"], database.records(Alert, matching(alerts, id=row["alert"]))[0], row["attempts"]
                    )
        return None

    def finish(self, delivery: int, again_in: float | None = None) -> None:
        if again_in is None:
            self._database.change(deliveries.delete().filter_by(id=delivery))
        else:
            self._database.change(
                deliveries.update().filter_by(id=delivery).values(due=self._database.clock() + again_in)
            )

"""What other processes ask of the agent that holds a device."""

from dataclasses import dataclass
from typing import Any

import sqlalchemy as sa

from driftlet.agent.store.database import Section, matching
from driftlet.agent.store.tables import devices, requests


@dataclass(frozen=True)
class Request:
    id: int
    device: str
    time: float
    kind: str
    """deploy (`version`, only over `parent` if that is given), withdraw (`episode`), or relabel (`question`)."""
    arguments: dict[str, Any]
    state: str
    """waiting, done or failed. It waits for as long as the agent or the device is away."""
    result: str
    """In words for the user."""


class Requests(Section):
    def add(self, device: str, kind: str, **arguments: Any) -> int:
        now = self._database.clock()
        return self._database.insert(requests, device=device, time=now, kind=kind, arguments=arguments, state="waiting")

    def get(self, request: int) -> Request | None:
        return next(iter(self._database.records(Request, matching(requests, id=request))), None)

    def waiting(self, device: str | None = None) -> list[Request]:
        """Oldest first."""
        query = matching(requests, device=device, state="waiting").order_by(requests.c.id)
        return self._database.records(Request, query)

    def owners_wanted(self) -> set[str]:
        """The owners of the devices for which something waits."""
        query = sa.select(devices.c.owner).join(requests).where(requests.c.state == "waiting").distinct()
        return {row["owner"] for row in self._database.rows(query)}

    def finish(self, request: int, result: str = "", failed: bool = False) -> None:
        state = "failed" if failed else "done"
        self._database.change(requests.update().where(requests.c.id == request).values(state=state, result=result))

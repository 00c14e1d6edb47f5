"""What the agent knows, in SQLite or PostgreSQL. The dashboard and the terminal commands act through it too.

Times are seconds since 1970. Any thread may call anything, and failures raise `StoreError`. Each call is one
transaction, unless it is made inside `with store.transaction():`.
"""

import os
from typing import Self

from driftlet.agent.store import retention, stories, tables
from driftlet.agent.store.database import Database, Part, StoreError
from driftlet.agent.store.deliveries import Deliveries
from driftlet.agent.store.devices import DeviceRecord, Devices
from driftlet.agent.store.episodes import EpisodeRecord, Episodes, SampleRecord
from driftlet.agent.store.progress import Progress
from driftlet.agent.store.questions import Answer, QuestionRecord, Questions
from driftlet.agent.store.requests import Request, Requests
from driftlet.agent.store.timeline import Alert, EventRecord, Events, LogLine, Logs, Timeline, Trend, TrendPoint
from driftlet.agent.store.versions import Version, Versions

__all__ = [
    "Alert",
    "Answer",
    "DeviceRecord",
    "EpisodeRecord",
    "EventRecord",
    "LogLine",
    "Part",
    "QuestionRecord",
    "Request",
    "SampleRecord",
    "Store",
    "StoreError",
    "TrendPoint",
    "Version",
]


class Store(Database):
    """`place` is a model folder, a SQLite file or a database URL. Only the agent should `create` it."""

    def __init__(self, place: str | os.PathLike[str], create: bool = False) -> None:
        super().__init__(place, create)
        self.install(Part("agent", tables.metadata, prune=retention.prune), create)
        self.install(stories.PART)
        self.devices = Devices(self)
        self.events = Events(self)
        self.log = Logs(self)
        self.trend = Trend(self)
        self.timeline = Timeline(self)
        self.deliveries = Deliveries(self)
        self.episodes = Episodes(self)
        self.progress = Progress(self)
        self.questions = Questions(self)
        self.versions = Versions(self)
        self.requests = Requests(self)
        self.stories = stories.Stories(self)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

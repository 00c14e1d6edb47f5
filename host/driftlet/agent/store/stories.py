"""Stories from people's texts, and the vigils that they start: spells in which a device is more sensitive."""

from collections.abc import Sequence
from dataclasses import dataclass

import sqlalchemy as sa

from driftlet.agent.store import tables
from driftlet.agent.store.database import Database, Part, Section, matching
from driftlet.agent.store.devices import Devices
from driftlet.errors import DriftletError

FACTOR = 100
"""By default, a vigil allows so many times the usual false alarms."""
MOST_FACTOR = 1_000_000
LONGEST_VIGIL = 92 * 86_400

_metadata = sa.MetaData()
stories = sa.Table(
    "stories",
    _metadata,
    sa.Column("id", sa.Integer, primary_key=True),
    sa.Column("concept", sa.Text, nullable=False),
    sa.Column("start", sa.Double, nullable=False, index=True),
    sa.Column("end", sa.Double, nullable=False),
    sa.Column("terms", sa.JSON, nullable=False),
    sa.Column("examples", sa.JSON, nullable=False),
    sa.Column("added", sa.Double, nullable=False),
    sqlite_autoincrement=True,
)
vigils = sa.Table(
    "vigils",
    _metadata,
    tables.device_column(primary_key=True),
    sa.Column("story", sa.ForeignKey(stories.c.id, ondelete="CASCADE"), primary_key=True),
    sa.Column("until", sa.Double, nullable=False),
    sa.Column("factor", sa.Double, nullable=False),
)


@dataclass(frozen=True)
class StoryRecord:
    id: int
    concept: str
    start: float
    end: float
    """Of its period."""
    terms: list[str]
    examples: list[str]

    @property
    def text(self) -> str:
        return f"More is being written about {', '.join(self.terms[:5])} ({self.concept})."


@dataclass(frozen=True)
class Vigil:
    device: str
    story: int
    until: float
    factor: float


def _prune(database: Database, before: float) -> None:
    needed = sa.exists().where(vigils.c.story == stories.c.id, vigils.c.until >= before)
    database.change(stories.delete().where(stories.c.end < before, stories.c.added < before, ~needed))


PART = Part("stories", _metadata, prune=_prune)


class Stories(Section):
    def add(self, concept: str, start: float, end: float, terms: Sequence[str], examples: Sequence[str]) -> int:
        """Returns its id. One of the same concept and period that shares a term is the same story, told more fully."""
        database, values = self._database, {"terms": list(terms), "examples": list(examples)}
        with database.transaction():
            for old in database.records(StoryRecord, matching(stories, concept=concept, start=start, end=end)):
                if terms[0] in old.terms or old.terms[0] in terms:
                    database.change(stories.update().filter_by(id=old.id).values(**values))
                    return old.id
            return database.insert(stories, concept=concept, start=start, end=end, added=database.clock(), **values)

    def get(self, story: int) -> StoryRecord:
        if not (found := self._database.records(StoryRecord, matching(stories, id=story))):
            raise DriftletError(f"There is no story {story}; it may have been deleted for its age.")
        return found[0]

    def read(self, start: float = 0, end: float = 1e12, limit: int = 200) -> list[StoryRecord]:
        """Those whose period overlaps these times, newest first."""
        query = stories.select().where(stories.c.end > start, stories.c.start <= end)
        return self._database.records(StoryRecord, query.order_by(stories.c.start.desc(), stories.c.id).limit(limit))

    def vigils(self, device: str | None = None, story: int | None = None) -> list[Vigil]:
        """Those that have not lapsed."""
        query = matching(vigils, device=device, story=story).where(vigils.c.until > self._database.clock())
        return self._database.records(Vigil, query.order_by(vigils.c.until))

    def keep_vigil(self, story: int, device: str, until: float, factor: float = FACTOR, anew: bool = True) -> bool:
        """Unless `anew`, a vigil that this story has had on the device is left as it is, even if it was ended."""
        database = self._database
        check_vigil(until - database.clock(), factor)
        with database.transaction():
            self.get(story)
            Devices(database).get(device)
            if anew:
                database.change(vigils.delete().filter_by(story=story, device=device))
            return database.insert(vigils, story=story, device=device, until=until, factor=factor) is not None

    def end_vigil(self, story: int, device: str) -> None:
        self._database.change(
            vigils.update().filter_by(story=story, device=device).values(until=self._database.clock())
        )


def check_vigil(seconds: float, factor: float) -> None:
    if not 0 < seconds <= LONGEST_VIGIL:
        raise DriftletError("The more sensitive setting lasts up to 3 months; to keep it, train with --false-alarms.")
    if not 1 < factor <= MOST_FACTOR:
        raise DriftletError(f"{factor:g} times the false alarms is out of range; ask for 2 to {MOST_FACTOR:,}.")

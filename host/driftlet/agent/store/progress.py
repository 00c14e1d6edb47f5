"""Writing episodes: their course, and what the loop holds of each."""

from collections.abc import Iterable
from typing import Any

import sqlalchemy as sa

from driftlet.agent.store.database import Section, matching
from driftlet.agent.store.tables import episodes, samples

MOST_FOR_A_QUESTION = 256
"""Samples that stay with a question when the loop lets go of them."""


class Progress(Section):
    def begin(self, device: str, boot: int, number: int, **values: Any) -> int:
        """Returns the episode's id. One that is there already stays as it is."""
        name = {"device": device, "boot": boot, "number": number}
        made = self._database.insert(episodes, touched=self._database.clock(), **name, **values)
        return made or self._database.rows(matching(episodes, **name))[0]["id"]

    def end(self, device: str, boot: int, number: int, outcome: str, time: float) -> None:
        change = episodes.update().filter_by(device=device, boot=boot, number=number)
        self._database.change(change.values(outcome=outcome, end=time, touched=self._database.clock()))

    def end_others(self, device: str, boot: int, number: int, time: float) -> None:
        """Ends the episodes whose last event nobody heard."""
        others = sa.or_(episodes.c.boot != boot, episodes.c.number != number)
        change = episodes.update().where(episodes.c.device == device, episodes.c.outcome.is_(None), others)
        outcome = sa.case((episodes.c.boot == boot, "lost"), else_="reset")
        self._database.change(change.values(outcome=outcome, end=time, touched=self._database.clock()))

    def end_unheard(self, episode: int) -> None:
        change = episodes.update().filter_by(id=episode, outcome=None)
        self._database.change(change.values(outcome="lost", end=self._database.clock()))

    def row(self, episode: int) -> sa.RowMapping | None:
        return next(iter(self._database.rows(matching(episodes, id=episode))), None)

    def held(self, device: str) -> list[sa.RowMapping]:
        """The episodes that the loop is at work on, oldest first."""
        query = matching(episodes, device=device).where(episodes.c.progress.is_not(None)).order_by(episodes.c.id)
        return list(self._database.rows(query))

    def update(self, episode: int, **values: Any) -> None:
        change = episodes.update().where(episodes.c.id == episode)
        self._database.change(change.values(touched=self._database.clock(), **values))

    def add_samples(self, rows: list[dict[str, Any]]) -> None:
        if rows:
            with self._database.transaction() as connection:
                connection.execute(self._database.inserter(samples), rows)

    def mark(self, episode: int, indexes: Iterable[int] | None = None, /, **values: Any) -> None:
        """Changes these samples, or all."""
        change = samples.update().where(samples.c.episode == episode).values(**values)
        self._database.change(change if indexes is None else change.where(samples.c["index"].in_(list(indexes))))

    def drop(self, episode: int, indexes: Iterable[int] | None = None) -> None:
        """Deletes these samples, or all, but for the first ones of each question."""
        self.mark(episode, indexes, held=False)
        mine = samples.c.episode == episode
        place = sa.func.row_number().over(partition_by=samples.c.question, order_by=samples.c.time).label("place")
        ranked = sa.select(samples.c["index"], place).where(mine).subquery()
        late = samples.c["index"].in_(sa.select(ranked.c["index"]).where(ranked.c.place > MOST_FOR_A_QUESTION))
        self._database.change(samples.delete().where(mine, ~samples.c.held, sa.or_(samples.c.question.is_(None), late)))

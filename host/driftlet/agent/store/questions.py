"""Questions for people, and their answers."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Any

import sqlalchemy as sa

from driftlet.agent.local_time import clock_time
from driftlet.agent.store.database import Section, matching
from driftlet.agent.store.requests import Requests
from driftlet.agent.store.tables import answers, questions
from driftlet.agent.store.timeline import Timeline
from driftlet.data.plurals import counted
from driftlet.errors import DriftletError

KINDS = ("class", "normal", "fault", "skip")


@dataclass(frozen=True)
class Answer:
    id: int
    question: int
    time: float
    kind: str
    """class (known or new), normal ("this is normal now"), fault ("keep alarming") or skip ("I don't know")."""
    label: str
    """The class that is learnt; empty for a fault or a skip."""
    source: str
    """terminal, dashboard, file or command."""
    undone: float | None

    @property
    def words(self) -> str:
        fixed = {"fault": "a real fault: keep alarming", "skip": "not known"}
        return fixed.get(self.kind) or (f"normal now, as {self.label}" if self.kind == "normal" else self.label)


@dataclass(frozen=True)
class QuestionRecord:
    """What was the machine doing in one stretch of an episode?"""

    id: int
    device: str
    episode: int
    """An `EpisodeRecord.id`."""
    asked: float
    start: float
    end: float
    spans: list[list[float]]
    """[start, end] of each time that it looked like this."""
    windows: int
    guess: str
    """The class that the model gave most of them."""
    moved: str
    """The band or column that moved most, by `change`; `severity` is the change overall. Both are in `unit`."""
    change: float
    severity: float
    unit: str
    classes: list[str]
    """To choose from."""
    normal: str
    """The class that "this is normal now" teaches."""
    state: str
    """waiting; answered; or settled, when the model has learnt such windows from another answer."""

    @property
    def sentence(self) -> str:
        start, end = clock_time(self.start), clock_time(self.end)
        when = f"{start} to {end.removeprefix(start[:11])}" + ", on and off" * (len(self.spans) > 1)
        return (
            f"{when} ({counted(self.windows, 'window')}): {self.severity} {self.unit} overall, most in "
            f"{self.moved} ({self.change:+} {self.unit}). The model guesses {self.guess}."
        )


class Questions(Section):
    def read(
        self,
        device: str | None = None,
        *,
        state: str | None = None,
        episode: int | None = None,
        limit: int | None = None,
    ) -> list[QuestionRecord]:
        """All, or the latest `limit`; oldest first."""
        query = matching(questions, device=device, state=state, episode=episode)
        return self._database.records(QuestionRecord, query.order_by(questions.c.id.desc()).limit(limit))[::-1]

    def waiting(self, device: str | None = None) -> dict[int, int]:
        """The windows of each question that waits, by its id, oldest first. It is cheap enough to poll."""
        query = matching(questions, device=device, state="waiting").order_by(questions.c.id)
        rows = self._database.rows(query.with_only_columns(questions.c.id, questions.c.windows))
        return {row["id"]: row["windows"] for row in rows}

    def get(self, question: int) -> QuestionRecord:
        if 0 <= question < 2**63 and (
            found := self._database.records(QuestionRecord, matching(questions, id=question))
        ):
            return found[0]
        raise DriftletError(f"There is no question {question}; `driftlet label MODEL --all` lists them.")

    def history(self, question: int) -> list[Answer]:
        """Every answer that it has had, oldest first."""
        return self._database.records(Answer, matching(answers, question=question).order_by(answers.c.id))

    def standing(self, question: int) -> Answer | None:
        """The answer that holds."""
        return next((answer for answer in self.history(question) if answer.undone is None), None)

    def standings(self, asked: Iterable[QuestionRecord]) -> dict[int, Answer]:
        """The answers that hold, by the id of each of these questions that has one."""
        ids = {question.id for question in asked}
        span = answers.c.question.between(min(ids, default=0), max(ids, default=0))  # a list of ids has a limit
        found = self._database.records(Answer, answers.select().where(span, answers.c.undone.is_(None)))
        return {answer.question: answer for answer in found if answer.question in ids}

    def add(self, **values: Any) -> int:
        return self._database.insert(questions, asked=self._database.clock(), state="waiting", **values)

    def update(self, question: int, **values: Any) -> None:
        self._database.change(questions.update().where(questions.c.id == question).values(**values))

    def choices(self, question: QuestionRecord) -> list[str]:
        """Its classes, and those that other answers have given its device since."""
        given = sa.select(answers.c.label).join(questions).where(questions.c.device == question.device)
        rows = self._database.rows(given.where(answers.c.undone.is_(None), answers.c.label != "").distinct())
        return list(dict.fromkeys([*question.classes, *sorted(row["label"] for row in rows)]))

    def faults(self, device: str) -> list[QuestionRecord]:
        """Those whose answer is "a real fault"."""
        query = (
            matching(questions, device=device)
            .join(answers)
            .where(answers.c.kind == "fault", answers.c.undone.is_(None))
        )
        return self._database.records(QuestionRecord, query)

    def settle(self, numbers: list[int]) -> None:
        change = questions.update().where(questions.c.id.in_(numbers), questions.c.state == "waiting")
        self._database.change(change.values(state="settled"))

    def unsettle(self, device: str) -> None:
        self._database.change(questions.update().filter_by(device=device, state="settled").values(state="waiting"))

    def answer(self, question: int, kind: str, label: str = "", *, source: str, change: bool = False) -> Answer:
        """Only with `change` does it replace another answer, which is then undone. The agent need not be running."""
        with self._database.transaction():
            record = self._locked(question)
            new = Answer(0, question, self._database.clock(), kind, self._label(record, kind, label), source, None)
            if old := self.standing(question):
                if (old.kind, old.label) == (new.kind, new.label):
                    return old
                if not change:
                    raise DriftletError(f"Question {question} already has the answer {old.words!r}; undo that first.")
                self.undo(question)
            values = {"time": new.time, "kind": kind, "label": new.label, "source": source}
            new = replace(new, id=self._database.insert(answers, question=question, **values))
            self._tell(record, "answered", "answer", f"Question {question} was answered by {source}: {new.words}.")
            return new

    def undo(self, question: int) -> int:
        """The question waits again, and the device forgets what the answer taught it. Returns the request's id."""
        with self._database.transaction():
            record = self._locked(question)
            if not (old := self.standing(question)):
                raise DriftletError(f"Question {question} has no answer to undo.")
            self._database.change(answers.update().where(answers.c.id == old.id).values(undone=self._database.clock()))
            return self._tell(record, "waiting", "undo", f"The answer to question {question} was undone: {old.words}.")

    def _locked(self, question: int) -> QuestionRecord:
        record = self.get(question)
        self._database.rows(matching(questions, id=question).with_for_update())
        return record

    def _label(self, record: QuestionRecord, kind: str, label: str) -> str:
        """A class keeps the spelling that it first had."""
        from driftlet.model.model import check_class_names

        if kind not in KINDS:
            raise DriftletError(f"{kind!r} is no kind of answer; use one of {', '.join(KINDS)}.")
        if kind != "class":
            return record.normal if kind == "normal" else ""
        if not (label := " ".join(label.split())) or not label.isprintable():
            raise DriftletError("A class needs a name, in printable characters.")
        if label not in (known := self.choices(record)):
            label = next((name for name in known if name.casefold() == label.casefold()), label)
        check_class_names(tuple({*known, label}))
        return label

    def _tell(self, record: QuestionRecord, state: str, kind: str, text: str) -> int:
        self.update(record.id, state=state)
        Timeline(self._database).add(record.device, kind, text, detail={"question": record.id})
        return Requests(self._database).add(record.device, "relabel", question=record.id)

"""The agent's questions, in a terminal."""

from collections.abc import Callable

import click

from driftlet.agent.store import QuestionRecord, Store
from driftlet.agent.store.answer_text import understand
from driftlet.cli.output import plain
from driftlet.errors import DriftletError

_LETTERS = {"n": "normal", "f": "fault", "s": "skip"}


def heading(question: QuestionRecord, name: str) -> str:
    return plain(f"Question {question.id}, device {name}: {question.sentence}")


class Dialogue:
    """`read` gives the next line that is typed, and raises `EOFError` when there are no more."""

    def __init__(self, store: Store, read: Callable[[], str], device: str | None = None) -> None:
        self._store, self._read, self._device = store, read, device
        self._put_off: set[int] = set()
        self._answered: list[int] = []

    def ask_next(self) -> bool:
        """Returns False if no question waits."""
        if not (waiting := self._store.questions.waiting(self._device).keys() - self._put_off):
            return False
        question = self._store.questions.get(min(waiting))
        classes, name = self._store.questions.choices(question), self._store.devices.get(question.device).name
        click.echo(f"\n{click.style(heading(question, name), bold=True)}\nWhat was the machine doing?")
        choices = [*enumerate(classes, 1), ("n", f"this is normal now (learnt as {question.normal})")]
        choices += [("f", "a real fault: keep alarming"), ("s", "I don't know")]
        for key, words in choices:
            click.echo(f"  {key:>2}  {plain(words)}")
        try:
            self._take(question, classes, self._prompt("Or type a new class, or undo. Enter leaves it for later"))
        except DriftletError as error:
            click.echo(plain(str(error)), err=True)
        return True

    def undo(self) -> None:
        """The last answer that was given here."""
        if not self._answered:
            raise DriftletError("Nothing was answered here; use `driftlet label MODEL QUESTION --undo`.")
        self._store.questions.undo(number := self._answered.pop())
        click.echo(f"The answer to question {number} is undone.")

    def _prompt(self, words: str) -> str:
        click.echo(f"{words}: ", nl=False)
        return self._read().strip()

    def _take(self, question: QuestionRecord, classes: list[str], words: str) -> None:
        if not words:
            self._put_off.add(question.id)
            return
        if words.casefold() == "undo":
            self.undo()
            return
        numbered = {str(number): name for number, name in enumerate(classes, 1)}
        if words.casefold() in _LETTERS:
            kind, label = _LETTERS[words.casefold()], ""
        else:
            kind, label = ("class", numbered[words]) if words in numbered else understand(words, classes)
        new = kind == "class" and label.casefold() not in (name.casefold() for name in classes)
        if new and self._prompt(f"Make a new class, {plain(label)}? [y/N]").casefold() not in ("y", "yes"):
            return
        answer = self._store.questions.answer(question.id, kind, label, source="terminal")
        self._answered.append(question.id)
        click.echo(plain(f"Question {question.id}: {answer.words}."))

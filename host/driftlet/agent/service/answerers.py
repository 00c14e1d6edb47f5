"""Answers that nobody types at a prompt: from a file of time ranges, or from the user's command."""

import logging
import math
import time
from collections import defaultdict
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from driftlet.agent.service.alerts import Command
from driftlet.agent.service.ranges import Range, read_ranges
from driftlet.agent.store import DeviceRecord, QuestionRecord, Store, StoreError
from driftlet.agent.store.answer_text import question_records, understand
from driftlet.errors import DriftletError

_COVERED = 0.5
_AGREED = 0.9
_LONGEST_PAUSE = 3600


def _offer(store: Store, question: QuestionRecord, kind: str, label: str, source: str) -> bool:
    """It never overrules another source, nor gives again the answer that someone has just undone."""
    with store.transaction():
        if past := store.questions.history(question.id):
            last = past[-1]
            same = last.kind == kind and (
                kind != "class" or last.label.casefold() == " ".join(label.casefold().split())
            )
            if same or (last.source != source and not last.undone):
                return False
        store.questions.answer(question.id, kind, label, source=source, change=True)
        return True


def _verdict(store: Store, question: QuestionRecord, near: Sequence[Range]) -> tuple[str, str] | str | None:
    """The answer of the ranges that overlap a stretch; or why they give none; or None if they cover no window."""
    times = np.array([sample.time for sample in store.episodes.samples(question.episode, question.id)])
    times = times[times <= question.end]
    covers: dict[tuple[str, str], np.ndarray] = {}
    spelling: dict[tuple[str, str], tuple[str, str]] = {}
    for span in near:
        kind, label = understand(span.words, question.classes)
        key = kind, label.casefold()
        spelling.setdefault(key, (kind, label))
        covers[key] = covers.get(key, False) | ((span.start <= times) & (times <= span.end))
    if not (counts := {key: int(cover.sum()) for key, cover in covers.items() if cover.any()}):
        return None
    best, lines = max(counts, key=counts.__getitem__), ", ".join(str(span.line) for span in near[:5])
    if counts[best] < _AGREED * sum(counts.values()):
        return f"lines {lines} disagree about it"
    return spelling[best] if counts[best] >= _COVERED * len(times) else f"line {lines} covers less than half of it"


def answer_from_ranges(
    store: Store, ranges: Sequence[Range], questions: Iterable[QuestionRecord], device: DeviceRecord | None = None
) -> tuple[list[int], list[str]]:
    """Returns the questions that got an answer, and notes on what was left. `device` is that of ranges with none."""
    questions, devices, answered = list(questions), store.devices.all(), []
    names = {record.id: {name.casefold() for name in ("", record.id, record.name, record.port)} for record in devices}
    known = set().union({""}, *names.values())
    for record in devices:  # a spreadsheet, or a column of numbers, drops an id's leading zeros
        names[record.id] |= {record.id.lstrip("0") or "0"} - known
    if not device and len(devices) > 1 and (bare := next((span for span in ranges if not span.device), None)):
        raise DriftletError(f"There are {len(devices)} devices, and line {bare.line} names none; add a column device.")
    known = known.union(*names.values())
    unknown = {span.device for span in ranges if span.device.casefold() not in known}
    notes = [f"There is no device {name!r}." for name in sorted(unknown)]
    notes += [
        f"Line {span.line} has no end that can be read, so it is passed over."
        for span in ranges
        if math.isnan(span.end)
    ]
    places = defaultdict(list)
    for at, span in enumerate(ranges):
        places[span.device.casefold()].append(at)
    own = {key: np.array(sorted(at for name in each for at in places[name]), int) for key, each in names.items()}
    starts, ends = np.array([(span.start, span.end) for span in ranges]).reshape(-1, 2).T
    for question in questions:
        mine = own[question.device]
        near = mine[(starts[mine] <= question.end) & (question.start <= ends[mine])]
        if question.state == "settled" or not len(near):
            continue
        verdict = _verdict(store, question, [ranges[at] for at in near])
        try:
            if isinstance(verdict, tuple) and _offer(store, question, *verdict, "file"):
                answered.append(question.id)
        except StoreError:
            raise
        except DriftletError as error:
            verdict = str(error).rstrip(".")
        if isinstance(verdict, str) and question.state == "waiting":
            notes.append(f"Question {question.id} still waits: {verdict}.")
    return answered, notes


class FileAnswers:
    """A chore. It reads the file again when that has changed and then stayed the same for one turn."""

    def __init__(self, store: Store, path: Path, **reading: Any) -> None:
        self._store, self._path, self._reading = store, path, reading
        self._seen = self._stamp()
        self._read: tuple[int, int] | None = None
        self._ranges: list[Range] = []
        self._waiting: dict[int, int] | None = None
        self._notes: set[str] = set()

    def _stamp(self) -> tuple[int, int] | None:
        if not self._path.is_file() or not (status := self._path.stat()).st_size:
            return None
        return status.st_mtime_ns, status.st_size

    def __call__(self) -> None:
        before, self._seen = self._seen, self._stamp()
        if self._seen != before:
            return  # a line that is half written would be a wrong label
        if not self._seen:
            raise DriftletError(f"{self._path} is missing or empty; it will be read when it has rows.")
        if self._seen != self._read:
            self._ranges = read_ranges(self._path, **self._reading)
            self._read, self._waiting = self._seen, None
        questions, tried = self._store.questions, self._waiting
        if (waiting := questions.waiting()) == tried:
            return
        if tried is None:
            due = questions.read()
        else:
            due = [questions.get(number) for number, windows in waiting.items() if tried.get(number) != windows]
        notes = set(answer_from_ranges(self._store, self._ranges, due)[1])
        for note in sorted(notes - self._notes):
            logging.getLogger("driftlet.agent").warning("%s: %s", self._path, note)
        self._waiting, self._notes = waiting, notes if tried is None else notes | self._notes


class CommandAnswers:
    """A chore. The command gets a question as JSON, and prints an answer, or nothing to be asked again later."""

    def __init__(self, store: Store, command: Command, pause: float = 10) -> None:
        self._store, self._command, self._pause = store, command, pause
        self._next: dict[int, tuple[float, float]] = {}
        """When to ask again, and the pause after that."""

    def __call__(self) -> None:
        waiting = self._store.questions.waiting()
        self._next = {number: self._next.get(number, (0, self._pause)) for number in waiting}
        for number, (due, pause) in self._next.items():
            if due > time.monotonic() or (question := self._store.questions.get(number)).state != "waiting":
                continue
            self._next[number] = time.monotonic() + pause, min(2 * pause, _LONGEST_PAUSE)
            (record,) = question_records(self._store, [question])
            try:
                if words := self._command.run(record).strip():
                    if "\n" in words:
                        raise DriftletError("it printed several lines, and an answer is one")
                    _offer(self._store, question, *understand(words, question.classes), "command")
            except StoreError:
                raise
            except DriftletError as error:
                raise DriftletError(
                    f"The {self._command.name} gave no answer to question {question.id}: {error}"
                ) from error

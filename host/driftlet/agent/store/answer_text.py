"""Answers as people write them, and questions as programs read them."""

from collections.abc import Sequence
from typing import Any

from driftlet.agent.local_time import iso
from driftlet.agent.store import QuestionRecord, Store

_WORDS = {
    "normal": ("normal", "normal now", "this is normal now"),
    "fault": ("fault", "real fault", "a real fault", "keep alarming", "a real fault: keep alarming"),
    "skip": ("skip", "unknown", "don't know", "?"),
}


def understand(words: str, classes: Sequence[str]) -> tuple[str, str]:
    """An answer's kind and label. The name of a class comes before any other meaning.

    >>> understand("Keep  alarming", ["worn"]), understand("fault", ["ok", "fault"])
    (('fault', ''), ('class', 'fault'))
    """
    key = " ".join(words.casefold().split())
    if key not in (name.casefold() for name in classes):
        for kind, spellings in _WORDS.items():
            if key in spellings:
                return kind, ""
    return "class", words


def question_records(store: Store, questions: Sequence[QuestionRecord]) -> list[dict[str, Any]]:
    """For JSON."""
    names = store.devices.names(question.device for question in questions)
    answers = {
        number: {"kind": answer.kind, "label": answer.label, "source": answer.source, "time": iso(answer.time)}
        for number, answer in store.questions.standings(questions).items()
    }
    return [
        vars(question)
        | {name: iso(getattr(question, name)) for name in ("asked", "start", "end")}
        | {"spans": [[iso(start), iso(end)] for start, end in question.spans]}
        | {"name": names[question.device], "answer": answers.get(question.id)}
        for question in questions
    ]

"""Times and questions, as people read them."""

from datetime import datetime

from driftlet.agent.store import QuestionRecord
from driftlet.data.wording import counted


def local(time: float) -> datetime:
    return datetime.fromtimestamp(time).astimezone()


def iso(time: float) -> str:
    """ISO 8601, with this computer's offset."""
    return local(time).isoformat(timespec="milliseconds")


def clock_time(time: float) -> str:
    return f"{local(time):%Y-%m-%d %H:%M:%S}"


def question_sentence(question: QuestionRecord) -> str:
    start, end = clock_time(question.start), clock_time(question.end)
    when = f"{start} to {end.removeprefix(start[:11])}" + ", on and off" * (len(question.spans) > 1)
    return (
        f"{when} ({counted(question.windows, 'window')}): {question.severity} {question.unit} overall, most in "
        f"{question.moved} ({question.change:+} {question.unit}). The model guesses {question.guess}."
    )

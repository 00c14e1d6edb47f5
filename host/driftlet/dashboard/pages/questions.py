"""Labelling: the agent's questions, their answers, and undo."""

from dataclasses import dataclass

import sqlalchemy as sa
from flask import Blueprint, flash, redirect, render_template, request, url_for
from werkzeug import Response

from driftlet.agent.store import Answer, QuestionRecord, tables
from driftlet.dashboard.feature import ID, Feature, Link, go_back, store

PAGE = 10
_RECENT = 5

blueprint = Blueprint("questions", __name__)
feature = Feature(blueprint, Link("Questions", "questions.waiting", 20), Link("Questions", "questions.waiting", 15))


@dataclass(frozen=True)
class Card:
    question: QuestionRecord
    answer: Answer | None
    device_name: str
    choices: list[str]


def cards(questions: list[QuestionRecord]) -> list[Card]:
    names = store().devices.names(question.device for question in questions)
    asked = store().questions
    return [Card(one, asked.standing(one.id), names[one.device], asked.choices(one)) for one in questions]


@blueprint.app_context_processor
def _count() -> dict[str, object]:
    """For the menu. It is a function, so that a page of refusal need not ask the store."""
    query = sa.select(sa.func.count()).where(tables.questions.c.state == "waiting")
    return {"count_questions": lambda: store().scalar(query)}


@blueprint.get("/questions", defaults={"device_id": None})
@blueprint.get("/devices/<device_id>/questions")
def waiting(device_id: str | None) -> str:
    questions, answers = tables.questions, tables.answers
    chosen = questions.select().where(questions.c.device == device_id) if device_id else questions.select()
    unanswered = chosen.where(questions.c.state == "waiting")
    total = store().scalar(sa.select(sa.func.count()).select_from(unanswered.subquery()))
    pages = max(1, -(-total // PAGE))
    page = min(max(request.args.get("page", 1, int), 1), pages)
    oldest = unanswered.order_by(questions.c.id).limit(PAGE).offset((page - 1) * PAGE)
    recent = chosen.join(answers).where(answers.c.undone.is_(None)).order_by(answers.c.id.desc()).limit(_RECENT)
    return render_template(
        "questions.html",
        device=device_id and store().devices.get(device_id),
        total=total,
        cards=cards(store().records(QuestionRecord, oldest)),
        recent=cards(store().records(QuestionRecord, recent)),
        page=page,
        pages=pages,
    )


@blueprint.get(f"/questions/<{ID}:question_id>")
def question(question_id: int) -> Response:
    episode_id = store().questions.get(question_id).episode
    return redirect(url_for("episodes.episode", episode_id=episode_id, _anchor=f"question-{question_id}"))


@blueprint.post(f"/questions/<{ID}:question_id>/answer")
def answer(question_id: int) -> Response:
    kind, label = request.form.get("kind", "class"), request.form.get("label", "")
    given = store().questions.answer(question_id, kind, label, source="dashboard")
    flash(f"Question {question_id} is answered: {given.words}.", "done")
    return go_back()


@blueprint.post(f"/questions/<{ID}:question_id>/undo")
def undo(question_id: int) -> Response:
    store().questions.undo(question_id)
    flash(f"Question {question_id} waits again. The device will forget whatever that answer taught it.", "done")
    return go_back()

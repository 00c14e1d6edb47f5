"""Episodes: what changed, in pictures."""

from collections import Counter

import numpy as np
import sqlalchemy as sa
from flask import Blueprint, abort, render_template, request
from werkzeug import Response

from driftlet.agent.store import EpisodeRecord, EventRecord, SampleRecord, tables
from driftlet.dashboard.feature import ID, Feature, Link, features, store
from driftlet.dashboard.pages.questions import cards
from driftlet.model import Model

PAGE = 200
OUTCOMES = {
    None: "still open",
    "recall": "the device recalled a stored concept",
    "deploy": "a retrained model was deployed",
    "dismiss": "the change went away",
    "reset": "the device restarted",
    "lost": "it ended unheard",
}

blueprint = Blueprint("episodes", __name__)
feature = Feature(blueprint, device_menu=Link("Episodes", "episodes.of_device", 30))


@blueprint.get("/devices/<device_id>/episodes")
def of_device(device_id: str) -> str:
    limit = min(abs(request.args.get("limit", PAGE, int)), 100 * PAGE)
    episodes = store().episodes.read(device_id, limit + 1)
    return render_template(
        "episodes.html",
        device=store().devices.get(device_id),
        episodes=episodes[:limit],
        more=len(episodes) > limit and 5 * limit,
        outcomes=OUTCOMES,
    )


def _events(episode: EpisodeRecord) -> list[EventRecord]:
    events = tables.events.c
    query = tables.events.select().filter_by(device=episode.device, boot=episode.boot).where(events.kind != "anomaly")
    query = query.where(events.record["episode"].as_integer() == episode.number)
    return store().records(EventRecord, query.order_by(events.sequence).limit(PAGE))


@blueprint.get(f"/episodes/<{ID}:episode_id>")
def episode(episode_id: int) -> str:
    record = store().episodes.get(episode_id)
    samples = store().scalar(sa.select(sa.func.count()).where(tables.samples.c.episode == episode_id))
    return render_template(
        "episode.html",
        device=store().devices.get(record.device),
        episode=record,
        outcome=OUTCOMES.get(record.outcome, record.outcome),
        samples=samples if record.version else 0,
        events=_events(record),
        cards=cards(store().questions.read(episode=episode_id)),
        causes=[item for other in features() for item in other.episode_items(record)],
    )


def _material(episode_id: int) -> tuple[Model, int, list[SampleRecord]]:
    """The model as it then was, the concept that drifted, and the samples of the episode or of one of its questions."""
    record, question = store().episodes.get(episode_id), request.args.get("question", type=int)
    samples = [sample for sample in store().episodes.samples(episode_id) if question in (None, sample.question)]
    if not (samples and record.version):
        abort(404, "There are no windows to draw.")
    return store().versions.model(record.device, record.version), record.concept_id, samples


@blueprint.get(f"/episodes/<{ID}:episode_id>/spectrum.svg")
def spectrum(episode_id: int) -> Response:
    from driftlet.dashboard.plots import plot
    from driftlet.report import spectra, style

    model, concept_id, samples = _material(episode_id)
    known = {name: index for index, name in enumerate(model.classes)}
    classes = np.array([known.get(sample.label or "", sample.class_index) for sample in samples])
    commonest = Counter(classes.tolist()).most_common(1)[0][0]
    after = np.array([sample.features for sample in samples])[classes == commonest]
    mode = spectra.nearest_mode(model.concepts[concept_id], commonest, after)
    name = f"{style.label(model.classes[mode.class_index])}, as learnt"
    return plot(lambda figure: spectra.draw_change(figure, model, mode.exemplars, after, name), spectra.height(model))


@blueprint.get(f"/episodes/<{ID}:episode_id>/latent.svg")
def latent(episode_id: int) -> Response:
    from driftlet.dashboard.plots import plot
    from driftlet.report.latent import draw_latent

    model, concept_id, samples = _material(episode_id)
    rows = np.array([sample.features for sample in samples])
    return plot(lambda figure: draw_latent(figure, model, model.concepts[concept_id], rows), 4.0)

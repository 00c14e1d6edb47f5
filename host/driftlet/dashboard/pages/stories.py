"""Stories from people's texts: on the timeline, beside an episode, and as a reason to watch more closely."""

from flask import Blueprint, abort, render_template, request, url_for
from werkzeug import Response

from driftlet.agent.store import EpisodeRecord
from driftlet.agent.store.stories import FACTOR, StoryRecord
from driftlet.dashboard.feature import ID, Feature, Item, Link, go_back, store

_DAY = 86_400
_LEAD = 28 * _DAY
"""How long after its period a story may still explain an episode."""
_SPANS = {"1 day": 1, "1 week": 7, "2 weeks": 14, "4 weeks": 28}

blueprint = Blueprint("stories", __name__)


def _item(story: StoryRecord) -> Item:
    return Item(story.start, "story", story.text, link=url_for("stories.story", story_id=story.id))


def _on_timeline(device: str | None, start: float, end: float) -> list[Item]:
    return [_item(story) for story in store().stories.read(start, end) if story.start >= start]


def _causes(episode: EpisodeRecord) -> list[Item]:
    return [_item(story) for story in store().stories.read(episode.start - _LEAD, episode.start)]


feature = Feature(blueprint, Link("Stories", "stories.every", 35), timeline_items=_on_timeline, episode_items=_causes)


@blueprint.get("/stories")
def every() -> str:
    vigils = store().stories.vigils()
    items = [_item(story) for story in store().stories.read()]
    return render_template(
        "stories.html", items=items, vigils=vigils, names=store().devices.names(v.device for v in vigils)
    )


@blueprint.get(f"/stories/<{ID}:story_id>")
def story(story_id: int) -> str:
    devices = store().devices.all()
    return render_template(
        "story.html",
        story=store().stories.get(story_id),
        vigils=store().stories.vigils(story=story_id),
        names={device.id: device.name for device in devices},
        spans=_SPANS,
        factor=FACTOR,
    )


@blueprint.post(f"/stories/<{ID}:story_id>/vigil")
def keep_vigil(story_id: int) -> Response:
    if (days := request.form.get("days", type=int)) not in _SPANS.values():
        abort(400, "Choose how long it should last.")
    until, chosen = store().clock() + (days or 0) * _DAY, request.form.get("device")
    with store().transaction():
        for device in [chosen] if chosen else [device.id for device in store().devices.all()]:
            store().stories.keep_vigil(story_id, device, until)
    return go_back()


@blueprint.post(f"/stories/<{ID}:story_id>/vigil/<device_id>/end")
def end_vigil(story_id: int, device_id: str) -> Response:
    store().stories.end_vigil(story_id, device_id)
    return go_back()

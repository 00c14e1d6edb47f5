"""What happened and when: as a list, and as a plot."""

import math
import time
from collections import defaultdict
from typing import Any

import numpy as np
import sqlalchemy as sa
from flask import Blueprint, render_template, request, url_for
from werkzeug import Response

from driftlet.agent.store import Alert, tables
from driftlet.dashboard.feature import Feature, Item, Link, features, store

SPANS = {"hour": 3600, "day": 86_400, "week": 7 * 86_400, "3 months": 91 * 86_400}
PAGE = 100
_LAST_ID = 2**53

blueprint = Blueprint("timeline", __name__)
feature = Feature(blueprint, Link("Timeline", "timeline.entries", 30), Link("Timeline", "timeline.entries", 20))


def _item(alert: Alert) -> Item:
    question = alert.detail.get("question") or next(iter(alert.detail.get("questions", ())), None)
    link = url_for("questions.question", question_id=question) if isinstance(question, int) else None
    return Item(alert.time, alert.kind, alert.text, alert.device, link)


def _added(device_id: str | None, start: float, end: float) -> list[Item]:
    return [item for other in features() for item in other.timeline_items(device_id, start, end)]


def _owners(device_id: str | None) -> list[sa.ColumnElement[bool]]:
    """An entry of no device concerns them all. One query for each owner lets the database use its index."""
    owner = tables.alerts.c.device
    return [owner == device_id, owner.is_(None)] if device_id else [sa.true()]


def read(
    device_id: str | None, before: int = _LAST_ID, until: float = math.inf, limit: int = PAGE
) -> tuple[list[Item], dict[str, Any] | None]:
    """The latest items, newest first; and the arguments for those before them, if there are any."""
    ids = tables.alerts.c.id
    query = tables.alerts.select().where(ids < before).order_by(ids.desc()).limit(limit + 1)
    found = [alert for owner in _owners(device_id) for alert in store().records(Alert, query.where(owner))]
    alerts = sorted(found, key=lambda alert: -alert.id)[:limit]
    older = {"before": alerts[-1].id, "until": min(alerts[-1].time, until)} if len(found) > limit else None
    added = _added(device_id, older["until"] if older else 0, min(until, time.time()))
    return sorted([*map(_item, alerts), *added], key=lambda item: -item.time), older


@blueprint.get("/timeline", defaults={"device_id": None})
@blueprint.get("/devices/<device_id>/timeline")
def entries(device_id: str | None) -> str:
    before = min(abs(request.args.get("before", _LAST_ID, int)), _LAST_ID)
    items, older = read(device_id, before, request.args.get("until", math.inf, float))
    return render_template(
        "timeline.html",
        device=device_id and store().devices.get(device_id),
        items=items,
        names=None if device_id else store().devices.names(item.device for item in items),
        older=older and url_for(".entries", device_id=device_id, **older),
    )


def plot_choices(device_id: str) -> dict[str, Any]:
    """For the template: the spans, and the plot's URL, which changes with each minute and each entry."""
    first = sa.select(tables.trend.c.time).where(tables.trend.c.device == device_id).order_by(tables.trend.c.id)
    age = time.time() - (store().scalar(first.limit(1)) or math.inf)
    span = request.args.get("span", "")
    span = span if span in SPANS else "hour" if age < SPANS["hour"] else "day"
    latest = [alert.id for alert in store().timeline.read(device_id, limit=1)]
    source = url_for("timeline.picture", device_id=device_id, span=span, minute=int(time.time() // 60), entry=latest)
    return {"spans": SPANS, "span": span, "plot": source}


def _marks(device_id: str, start: float, end: float) -> dict[str, np.ndarray]:
    """The times of each kind of thing that is worth a mark: not the agent's chatter."""
    alerts = tables.alerts.c
    query = sa.select(alerts.kind, alerts.time).where(alerts.time >= start)
    query = query.where(sa.or_(alerts.source != "agent", alerts.kind == "offline"))
    marks = defaultdict(list)
    for owner in _owners(device_id):
        for row in store().rows(query.where(owner)):
            marks[row["kind"]].append(row["time"])
    for item in _added(device_id, start, end):
        marks[item.kind].append(item.time)
    return {kind: np.array(times) for kind, times in marks.items() if kind != "sensor-ok"}


@blueprint.get("/devices/<device_id>/timeline.svg")
def picture(device_id: str) -> Response:
    from driftlet.dashboard.plots import plot
    from driftlet.report.trend import draw_trend

    device, seconds = store().devices.get(device_id), SPANS.get(request.args.get("span", ""), 86_400)
    end, trend = time.time(), tables.trend.c
    query = sa.select(trend.time, trend.evidence, trend.severity, trend.drifted).where(trend.device == device_id)
    rows = store().rows(query.order_by(trend.id.desc()).limit(seconds // 20))
    levels: list[tuple[Any, ...]] = [tuple(row.values()) for row in rows]
    status = device.status or {}
    if status and not device.stale:  # the present minute is not stored yet
        levels.append((end, status["evidence"], status["severity"] or 0, status["drifted"]))
    points = np.array(levels, float).reshape(-1, 4)
    marks = _marks(device_id, end - seconds, end)
    return plot(lambda figure: draw_trend(figure, points, marks, (end - seconds, end), status.get("unit")), 3.8)

"""The fleet at a glance, and each device's own page."""

import re
from collections import Counter

import sqlalchemy as sa
from flask import Blueprint, render_template, request

from driftlet.agent.store import DeviceRecord, tables
from driftlet.dashboard import filters
from driftlet.dashboard.feature import Feature, Link, store
from driftlet.dashboard.pages import timeline

PAGE = 50
_LATEST = 8

blueprint = Blueprint("devices", __name__)
feature = Feature(blueprint, Link("Devices", "devices.fleet", 10), Link("Now", "devices.device", 10))


def _waiting(device_id: str | None = None) -> Counter[str]:
    """Questions, by device."""
    questions = tables.questions.c
    query = sa.select(questions.device, sa.func.count().label("count")).where(questions.state == "waiting")
    query = query.where(questions.device == device_id) if device_id else query
    return Counter({row["device"]: row["count"] for row in store().rows(query.group_by(questions.device))})


@blueprint.get("/")
def fleet() -> str:
    devices, waiting = store().devices.all(), _waiting()
    states = {device.id: filters.state(device) for device in devices}
    words, chosen = request.args.get("find", "").strip(), request.args.get("state")
    ranks = {name: rank for rank, name in enumerate(filters.STATES)}

    def matches(device: DeviceRecord) -> bool:
        named = any(words.casefold() in text.casefold() for text in (device.name, device.id, device.port))
        return named and chosen in (None, "", states[device.id])

    def place(device: DeviceRecord) -> tuple[int, bool, str]:
        name = re.sub(r"\d+", lambda number: number[0].zfill(16), device.name.casefold())  # pump 9, then pump 10
        return ranks.get(states[device.id], 0), not waiting[device.id], name

    found = sorted(filter(matches, devices), key=place)
    pages = max(1, -(-len(found) // PAGE))
    page = min(max(request.args.get("page", 1, int), 1), pages)
    counts = Counter(states.values())
    return render_template(
        "fleet.html",
        devices=found[(page - 1) * PAGE : page * PAGE],
        total=len(devices),
        counts={name: counts[name] for name in filters.STATES if counts[name]},
        waiting=waiting,
        words=words,
        chosen=chosen,
        page=page,
        pages=pages,
    )


@blueprint.get("/devices/<device_id>")
def device(device_id: str) -> str:
    return render_template(
        "device.html",
        device=store().devices.get(device_id),
        waiting=_waiting(device_id)[device_id],
        episode=next(iter(store().episodes.read(device_id, 1)), None),
        items=timeline.read(device_id, limit=_LATEST)[0],
        **timeline.plot_choices(device_id),
    )

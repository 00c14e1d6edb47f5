"""A device's name, hardware and own log text."""

from flask import Blueprint, render_template, request
from werkzeug import Response

from driftlet.dashboard.feature import Feature, Link, go_back, store

_LOG_LINES = 200

blueprint = Blueprint("details", __name__)
feature = Feature(blueprint, device_menu=Link("Details and log", "details.details", 90))


@blueprint.get("/devices/<device_id>/details")
def details(device_id: str) -> str:
    lines = store().log.read(device_id, limit=_LOG_LINES)[::-1]
    return render_template("details.html", device=store().devices.get(device_id), lines=lines)


@blueprint.post("/devices/<device_id>/name")
def rename(device_id: str) -> Response:
    store().devices.rename(device_id, request.form["name"])
    return go_back()

"""A device's health over weeks."""

from flask import Blueprint, abort, render_template, request
from werkzeug import Response

from driftlet.dashboard.feature import Feature, Link, store

blueprint = Blueprint("health", __name__)
feature = Feature(blueprint, device_menu=Link("Health", "health.page", 35))

_MOST_ALERTS = 50


@blueprint.get("/devices/<device_id>/health")
def page(device_id: str) -> str:
    from driftlet.agent.health import check_device
    from driftlet.report.health import CAPTION, columns_by_concern

    device, reference = store().devices.get(device_id), request.args.get("baseline")
    findings = check_device(store(), device_id, reference=reference)
    columns = [(name or "", count) for name, count in columns_by_concern(findings)] if findings else [("", 0)]
    chosen = request.args.get("column")
    return render_template(
        "health.html",
        device=device,
        findings=findings,
        alerts=findings.alerts[: -_MOST_ALERTS - 1 : -1] if findings else [],
        columns=columns,
        chosen=chosen if chosen in dict(columns) else columns[0][0],
        reference=reference,
        caption=CAPTION,
    )


@blueprint.get("/devices/<device_id>/health.svg")
def picture(device_id: str) -> Response:
    from driftlet.agent.health import check_device
    from driftlet.dashboard.plots import plot
    from driftlet.report.health import draw_column, height

    findings, name = (
        check_device(store(), device_id, reference=request.args.get("baseline")),
        request.args.get("column"),
    )
    if not findings or (name and not findings.history.column(name)):
        abort(404, "There is no such profile.")
    return plot(lambda figure: draw_column(figure, findings, name or None), height(findings, name or None))

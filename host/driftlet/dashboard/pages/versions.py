"""A device's model: its versions, rollback, and what each concept knows."""

from flask import Blueprint, abort, render_template, request
from werkzeug import Response

from driftlet.agent.store import Request, tables
from driftlet.dashboard.feature import ID, Feature, Link, go_back, store

blueprint = Blueprint("versions", __name__)
feature = Feature(blueprint, device_menu=Link("Model", "versions.versions", 40))


@blueprint.get("/devices/<device_id>/model")
def versions(device_id: str) -> str:
    device, known = store().devices.get(device_id), store().versions.read(device_id)
    running = next((version for version in known if version.number == device.version), None)
    concept_id = request.args.get("concept", (device.status or {}).get("concept", 0), int)
    asked = tables.requests.select().filter_by(device=device_id, kind="deploy").order_by(tables.requests.c.id.desc())
    return render_template(
        "versions.html",
        device=device,
        versions=known[::-1],
        running=running,
        concept_id=concept_id if running and 0 <= concept_id < running.concepts else 0,
        asked=next(iter(store().records(Request, asked.limit(1))), None),
    )


@blueprint.post(f"/devices/<device_id>/model/<{ID}:number>/deploy")
def deploy(device_id: str, number: int) -> Response:
    """It names the version, so that a second click or an old page cannot go back a step too far."""
    store().versions.deploy(device_id, number)
    return go_back()


@blueprint.get(f"/devices/<device_id>/model/<{ID}:number>/<{ID}:concept_id>/<any(latent, modes):which>.svg")
def picture(device_id: str, number: int, concept_id: int, which: str) -> Response:
    from driftlet.dashboard.plots import plot
    from driftlet.report import latent, spectra

    model = store().versions.model(device_id, number)
    if concept_id >= len(model.concepts):
        abort(404, f"Version {number} has no concept {concept_id}.")
    draw, height = (latent.draw_latent, 4.0) if which == "latent" else (spectra.draw_modes, spectra.height(model))
    return plot(lambda figure: draw(figure, model, model.concepts[concept_id]), height)

"""Putting a stored version on a device: on request, or in place of one that holds an undone answer."""

from driftlet.agent.service import lineage
from driftlet.agent.service.recorder import Recorder
from driftlet.agent.store import Request, StoreError, Version
from driftlet.device import Device, LinkError
from driftlet.errors import DriftletError
from driftlet.model import Model


def serve_requests(device: Device, recorder: Recorder) -> bool:
    """Returns whether the device's version or episodes may have changed."""
    store = recorder.store
    requests = store.requests.waiting(recorder.device)
    for request in requests:
        try:
            result, failed = _carry_out(device, recorder, request), False
        except StoreError, LinkError:
            raise
        except DriftletError as error:
            result, failed = str(error), True
        with recorder.transaction():
            store.requests.finish(request.id, result, failed)
            if failed:
                store.timeline.add(recorder.device, "rejected", result, urgent=True)
    return bool(_replace_withdrawn(device, recorder) or requests)


def _carry_out(device: Device, recorder: Recorder, request: Request) -> str:
    """Each kind may safely be done again, should the agent die before it has said that it is done."""
    store, arguments = recorder.store, request.arguments
    if request.kind == "deploy":
        running = store.devices.get(recorder.device).version
        if running not in (arguments.get("parent", running), arguments["version"]):
            raise DriftletError("A version was not deployed: the device has taken another since it was made.")
        return install(device, recorder, store.versions.get(recorder.device, arguments["version"]))
    with recorder.transaction():
        if request.kind == "relabel":
            lineage.relabel(store, arguments["question"])
        elif request.kind == "withdraw":
            lineage.withdraw(store, recorder.device, arguments["episode"])
        else:
            raise DriftletError(f"This agent does not know the request {request.kind!r}; upgrade driftlet.")
    return _replace_withdrawn(device, recorder) or "Done."


def _replace_withdrawn(device: Device, recorder: Recorder) -> str | None:
    """A withdrawn version does not stay, even if the device comes back to it by a rollback of its own."""
    store = recorder.store
    line = lineage.ancestry(store, recorder.device, store.devices.get(recorder.device).version)
    if not (line and line[0].withdrawn):
        return None
    if not (sound := next((version for version in line if not version.withdrawn), None)):
        raise DriftletError("No version from before that answer is kept; deploy one with `driftlet versions MODEL`.")
    return install(device, recorder, sound)


def install(device: Device, recorder: Recorder, version: Version) -> str:
    """An open episode goes on: only labels end one."""
    store = recorder.store
    if version.withdrawn:
        raise DriftletError(f"Version {version.number} was not deployed: it holds an answer that was undone.")
    with recorder.transaction():
        running = store.devices.get(recorder.device).version
    if (info := recorder.identify(device)).model_crc != version.crc or info.source == "none":
        model = store.versions.model(recorder.device, version.number)
        base = None if running is None else store.versions.model(recorder.device, running)
        device.push(model.blob(), _start_at(model, base, info.concept_id), False, base=base.blob() if base else None)
    with recorder.transaction():
        store.versions.mark_running(recorder.device, recorder.owner, version.number)
    return f"The device now runs version {version.number}."


def _start_at(model: Model, running: Model | None, active: int) -> int:
    """The concept that is active, if the new model has it too."""
    same = running and running.features.pack() == model.features.pack() and active in model.resident
    return active if same else model.resident[-1]

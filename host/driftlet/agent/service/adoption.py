"""What a device learnt with no host becomes its next version."""

from pathlib import Path

from driftlet.agent import residence
from driftlet.agent.loop import ModelChangedError
from driftlet.agent.policy import Policy
from driftlet.agent.service.recorder import Recorder
from driftlet.agent.store import Version
from driftlet.device import Device, RefusedError
from driftlet.errors import DriftletError
from driftlet.model import Model
from driftlet.train.learnt import adopt_learnt, holds_lessons


def adopt(recorder: Recorder, folder: Path, device: Device, policy: Policy | None) -> Version | None:
    """Stores the device's lessons, then gives them back as the host packs them. None if it has none to adopt.

    Should the agent die in between, the device still holds them, and they are adopted again.
    """
    store, info = recorder.store, device.info()
    if not info.source.startswith("slot") or not holds_lessons(blob := device.read_blob()):
        return None
    with recorder.transaction():
        parent = store.devices.get(recorder.device).version
    base = Model.load(folder) if parent is None else store.versions.model(recorder.device, parent)
    try:
        adoption = adopt_learnt(base, blob)
        model = residence.touch(adoption.model, adoption.ids[info.concept_id])
        model = residence.fit_to_device(model, (policy or Policy.for_model(model)).concepts, info, model)
    except DriftletError, KeyError:
        return None
    with recorder.transaction():
        reason = adoption.summary if adoption.learnt else "what the device had learnt, adopted before"
        number = store.versions.add(recorder.device, model, reason, parent)
    if (now := device.info()).model_crc != info.model_crc:
        raise ModelChangedError
    active = adoption.ids[now.concept_id]
    try:
        device.push(model.blob(), active if active in model.resident else model.resident[-1], False, base=blob)
    except RefusedError:
        return None
    with recorder.transaction():
        store.versions.mark_running(recorder.device, recorder.owner, number)
    return store.versions.get(recorder.device, number)

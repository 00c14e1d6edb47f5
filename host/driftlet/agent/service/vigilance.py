"""Keeps a device as sensitive as its vigils ask, and no more. All that it needs is in the store and the model."""

from dataclasses import replace

from driftlet.agent.local_time import clock_time
from driftlet.agent.service.deploying import install
from driftlet.agent.service.recorder import Recorder
from driftlet.agent.store import Store, Version
from driftlet.device import Device, RefusedError
from driftlet.device.protocol import model_crc
from driftlet.model import Model
from driftlet.train.summary import span_words

_PERIOD = 5
_AFTER_REFUSAL = 3600


def _twin(store: Store, running: Version, model: Model) -> Version:
    """It has the same parent and episode, so that a rollback or an undone answer treats the two alike."""
    likeness = model_crc(model.blob()), running.parent, running.episode, False
    for version in store.versions.read(running.device):
        if (version.crc, version.parent, version.episode, version.withdrawn) == likeness:
            return version
    how = "more sensitive for a while" if model.settings.usual_quiet_windows else "with the usual sensitivity"
    reason = f"version {running.number}, {how}"
    return store.versions.get(running.device, store.versions.add(running.device, model, reason, *likeness[1:3]))


class Vigilance:
    def __init__(self) -> None:
        self._last, self._pause = 0.0, _PERIOD

    def tend(self, device: Device, recorder: Recorder, model: Model) -> bool:
        """Returns whether the device now runs another version.

        It waits for an open episode to end, since a laxer limit could explain the change away.
        """
        store, now = recorder.store, recorder.store.clock()
        if 0 <= now - self._last < self._pause or model.settings.detector == "paper":
            return False
        self._last, self._pause = now, _PERIOD
        vigils = store.stories.vigils(recorder.device)
        vigil = max(reversed(vigils), key=lambda vigil: vigil.factor, default=None)
        settings = model.settings.sharpened(vigil.factor if vigil else 1)
        if settings.quiet_windows == model.settings.quiet_windows or device.info().episode:
            return False
        wanted = replace(model, settings=settings)
        with recorder.transaction():
            running = store.versions.get(recorder.device)
            if running.withdrawn or wanted.blob() == model.blob():
                return False
            twin = _twin(store, running, wanted)
        text = f"one false alarm in {span_words(settings.quiet_windows, model.sensor)}"
        try:
            install(device, recorder, twin)
        except RefusedError as error:
            self._pause, text = _AFTER_REFUSAL, f"It could not be set for {text}: {error}"
            store.timeline.add(recorder.device, "rejected", text, urgent=True, key=f"vigil {twin.device} {twin.number}")
            return False
        if vigil:
            terms = ", ".join(store.stories.get(vigil.story).terms[:3])
            text = f"More sensitive until {clock_time(vigil.until)}, because of the story of {terms}: {text}."
        else:
            text = f"Back on the usual setting: {text}."
        store.timeline.add(recorder.device, "sensitivity", text, source="foresee")
        return True

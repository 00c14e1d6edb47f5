"""Fetching one device's profile, again and again."""

import contextlib
from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager

from driftlet.agent.health.profiles import Profiles
from driftlet.agent.store import Store
from driftlet.device import Device, Info, RefusedError
from driftlet.health.devices import Scale, profile_of
from driftlet.model import Model
from driftlet.model.concept import Encoder

EVERY = 30.0
"""Seconds. A reset of the device loses the windows of at most so long."""


class Collector:
    """`transaction` opens one of the store's, and fails if the device has been taken over."""

    def __init__(self, store: Store, device: str, transaction: Callable[[], AbstractContextManager[object]]) -> None:
        self._store, self._device, self._transaction = store, device, transaction
        self._profiles = Profiles(store)
        self._fetched, self._running = 0.0, -1

    def tend(self, device: Device, info: Info, concept_id: int, classes: Sequence[str], model: Model | None) -> None:
        """Fetches if it is time, or if the encoder may have changed. `model` is the running one, if it is known."""
        running, now = (info.model_crc + concept_id) % 2**32, self._store.clock()
        if running != self._running or not 0 <= now - self._fetched < EVERY:
            with contextlib.suppress(RefusedError):  # firmware that does not know the command
                self._fetch(device, info, running, classes, model)
            self._fetched, self._running = now, running

    def _fetch(self, device: Device, info: Info, running: int, classes: Sequence[str], model: Model | None) -> None:
        latest = self._profiles.latest(self._device)
        if not (tally := device.tally(latest.tally if latest else None)):
            return
        counts, scale = tally.since(latest.tally if latest else None, info.channels), Scale.of(info, model)
        start, same_boot = latest.time if latest else self._store.clock(), latest and latest.tally.boot == tally.boot
        if info.rate_hz and not same_boot:
            windows = counts.classes.sum() + counts.faulty + counts.missing
            booted = self._store.clock() - windows * info.window / info.rate_hz
            start = max(start, booted) if latest else booted
        rescaled = latest and same_boot and latest.scale.key != scale.key  # so these levels are of two scales
        encoder = self._encoder(counts.encoder, info.model_crc, model)
        profile = profile_of(counts, None if rescaled else scale, classes, encoder)
        with self._transaction():
            self._profiles.add(self._device, profile, start, tally, scale)
        if counts.encoder != running:
            device.tally(tally)  # which lets it count the new encoder's latents

    def _encoder(self, name: int, crc: int, running: Model | None) -> Encoder | None:
        """Its name is a model's CRC plus a concept's id: of the running model, or else of the version that had it."""
        if running and (at := (name - crc) % 2**32) < len(running.concepts):
            return running.concepts[at].encoder
        for version in self._store.versions.read(self._device):
            if (at := (name - version.crc) % 2**32) < version.concepts:
                return self._store.versions.model(self._device, version.number).concepts[at].encoder
        return None

"""Which version a device runs, and which must go when an answer changes."""

import contextlib
import functools
from pathlib import Path

from driftlet.agent.labels import FAULT
from driftlet.agent.service.asking import label_of
from driftlet.agent.store import Store, Version
from driftlet.device.protocol import model_crc
from driftlet.errors import DriftletError
from driftlet.model import Model


@functools.lru_cache(4)
def _loaded(file: Path, changed: int) -> Model:
    """A whole fleet may start from one file."""
    return Model.load(file)


@functools.lru_cache(4096)
def _crc_of(file: Path, changed: int) -> int:
    return model_crc(_loaded(file, changed).blob())


def _in_folder(folder: Path, crc: int) -> Path | None:
    for file in sorted(folder.glob("versions/*.npz"), reverse=True):
        with contextlib.suppress(DriftletError, OSError):
            if _crc_of(file, file.stat().st_mtime_ns) == crc:
                return file
    return None


def recognise(store: Store, folder: Path, device: str, crc: int) -> Version | None:
    """The device's own version with this CRC; or a new one, if the model folder or another device has such a model."""
    running = store.devices.get(device).version
    if own := [version for version in reversed(store.versions.read(device)) if version.crc == crc]:
        return max(own, key=lambda version: (not version.withdrawn, version.number == running))
    if file := _in_folder(folder, crc):
        model = _loaded(file, file.stat().st_mtime_ns)
        reason = f"version {file.stem.lstrip('0')} of {folder.resolve().name}"
    elif other := store.versions.with_crc(crc):
        model = store.versions.model(other.device, other.number)
        reason = f"version {other.number} of device {store.devices.get(other.device).name}"
    else:
        return None
    return store.versions.get(device, store.versions.add(device, model, reason, running))


def ancestry(store: Store, device: str, number: int | None) -> list[Version]:
    """This version, the one that it was made from, and so on."""
    versions, line = {version.number: version for version in store.versions.read(device)}, []
    while number in versions:
        line.append(versions[number])
        number = line[-1].parent
    return line


def take_up_again(store: Store, episode: int, indexes: list[int] | None = None) -> None:
    """Hands these samples of an episode, or all, back to the loop."""
    if row := store.progress.row(episode):
        store.progress.mark(episode, indexes, held=True)
        store.progress.update(episode, progress={**(row["progress"] or {}), "wanted": 0})


def relabel(store: Store, number: int) -> None:
    """Brings an episode in line with a question's answer as it stands. Doing so twice changes nothing.

    If labels that were learnt no longer hold, every version that has them is withdrawn. The lessons that the device
    had after them are learnt again, from their own labels.
    """
    question, answer = store.questions.get(number), store.questions.standing(number)
    label, samples = answer and label_of(answer), store.episodes.samples(question.episode, number)
    given = {sample.label for sample in samples if sample.label}
    if given == ({label} if label else set()):
        return
    indexes = [sample.index for sample in samples]
    store.progress.mark(question.episode, indexes, asked=True, label=None)
    take_up_again(store, question.episode, indexes)
    if given - {FAULT} or label == FAULT:
        withdraw(store, question.device, question.episode)


def withdraw(store: Store, device: str, episode: int) -> None:
    """The versions that an episode gave, and those learnt on top of them."""
    running = {version.number for version in ancestry(store, device, store.devices.get(device).version)}
    tainted: set[int] = set()
    for version in store.versions.read(device):
        learnt_on_top = version.episode is not None and version.parent in tainted
        if version.withdrawn or not (version.episode == episode or learnt_on_top):
            continue
        tainted.add(version.number)
        store.versions.update(device, version.number, withdrawn=True)
        if version.episode and (version.number in running or version.episode == episode):
            store.progress.update(version.episode, taught=None)
            take_up_again(store, version.episode)
    if tainted:
        store.questions.unsettle(device)

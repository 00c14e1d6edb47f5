"""As much of a model as it takes to put a device's events into words, from its blob."""

import itertools
import struct

import numpy as np

from driftlet.data import Sensor
from driftlet.data.source import numbered_channels
from driftlet.device import Info
from driftlet.model import Model, Settings
from driftlet.model.blob import sections_of
from driftlet.model.columns import Column
from driftlet.model.features import Features, SignalFeatures, TableFeatures
from driftlet.model.readout import Scale, unpack_scales
from driftlet.model.sections import Section

_SOME_COLUMN = Column(0, 1)
_SIGNAL = struct.Struct("<18xB7xHxB2x")
"""A signal's flags, edge and bands."""
_MEANS, _TRIMS = 1, 2


def trims_of(packed: bytes, channels: int) -> np.ndarray | None:
    """Each channel's zero and gain, if a signal's features section has them."""
    has_trims = _SIGNAL.unpack_from(packed)[0] & _TRIMS
    return np.frombuffer(packed[-8 * channels :], "<f4").reshape(channels, 2) if has_trims else None


def scales_of(blob: bytes) -> dict[int, Scale]:
    return unpack_scales(b"".join(sections_of(blob)[Section.READOUTS]))


def _features(packed: bytes, sensor: Sensor) -> Features:
    channels = len(sensor.channels)
    if sensor.kind == "table":
        forms = struct.iter_unpack("<2xH12x", packed[20:])
        places = tuple(index + form // 2 for index, (form,) in enumerate(forms))
        return TableFeatures(sensor, (_SOME_COLUMN,) * len(places), places)
    flags, edge, bands = _SIGNAL.unpack_from(packed)
    means = (_SOME_COLUMN,) * channels * (flags & _MEANS)
    start = _SIGNAL.size + 4 * channels + len(_SOME_COLUMN.pack()) * len(means) + 2 * edge
    edges = itertools.accumulate(struct.unpack_from(f"<{bands}H", packed, start), initial=1)
    return SignalFeatures(sensor, tuple(itertools.pairwise(edges)), edge, (), (), means)


def outline(blob: bytes, info: Info, channels: tuple[str, ...] = ()) -> Model:
    """It has no concepts, and cannot run. A blob has no names of channels: they are numbered, unless `channels` fit."""
    sections = {kind: found[0] for kind, found in sections_of(blob).items()}
    channels = channels if len(channels) == info.channels else numbered_channels(info.channels)
    sensor = Sensor("table" if info.kind == "table" else "signal", channels, info.window, info.rate_hz)
    names = sections[Section.CLASSES]
    classes = tuple(name.decode(errors="ignore") for name in names[1:].split(b"\0")[: names[0]])
    vote_window, votes = struct.unpack_from("<6x2B", sections[Section.SETTINGS])
    features = _features(sections[Section.FEATURES], sensor)
    return Model(features, classes, (), settings=Settings(votes=(votes, vote_window)))

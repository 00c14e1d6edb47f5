"""As much of a model as it takes to put a device's events into words, from its blob."""

import itertools
import struct

from driftlet.data import Sensor
from driftlet.data.source import numbered_channels
from driftlet.device import Info
from driftlet.model import Model, Settings
from driftlet.model.blob import HEADER_SIZE
from driftlet.model.columns import Column
from driftlet.model.features import Features, SignalFeatures, TableFeatures
from driftlet.model.sections import Section

_SOME_COLUMN = Column(0, 1)


def _features(packed: bytes, sensor: Sensor) -> Features:
    channels = len(sensor.channels)
    if sensor.kind == "table":
        forms = struct.iter_unpack("<2xH12x", packed[20:])
        places = tuple(index + form // 2 for index, (form,) in enumerate(forms))
        return TableFeatures(sensor, (_SOME_COLUMN,) * len(places), places)
    header = struct.Struct("<18xH6xHxB2x")
    has_means, edge, bands = header.unpack_from(packed)
    means = (_SOME_COLUMN,) * channels * has_means
    start = header.size + 4 * channels + len(_SOME_COLUMN.pack()) * len(means) + 2 * edge
    edges = itertools.accumulate(struct.unpack_from(f"<{bands}H", packed, start), initial=1)
    return SignalFeatures(sensor, tuple(itertools.pairwise(edges)), edge, (), (), means)


def outline(blob: bytes, info: Info, channels: tuple[str, ...] = ()) -> Model:
    """It has no concepts, and cannot run. A blob has no names of channels: they are numbered, unless `channels` fit."""
    sections, at = dict[int, bytes](), HEADER_SIZE
    while at < len(blob):
        kind, size = struct.unpack_from("<II", blob, at)
        sections.setdefault(kind, blob[at + 8 : at + 8 + size])
        at += 8 + size
    channels = channels if len(channels) == info.channels else numbered_channels(info.channels)
    sensor = Sensor("table" if info.kind == "table" else "signal", channels, info.window, info.rate_hz)
    names = sections[Section.CLASSES]
    classes = tuple(name.decode(errors="ignore") for name in names[1:].split(b"\0")[: names[0]])
    vote_window, votes = struct.unpack_from("<6x2B", sections[Section.SETTINGS])
    features = _features(sections[Section.FEATURES], sensor)
    return Model(features, classes, (), settings=Settings(votes=(votes, vote_window)))

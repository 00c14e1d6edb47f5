"""Takes the concepts that a device learnt by itself into the host's model, from the blob that it runs."""

import struct
import zlib
from dataclasses import dataclass, replace

import numpy as np

from driftlet.core.monitor import CoreMonitor
from driftlet.core.trace import padded
from driftlet.errors import DriftletError
from driftlet.model import Concept, Encoder, Mode, Model
from driftlet.model.blob import sections_of
from driftlet.model.mode import Limits
from driftlet.model.network import Layer, Network
from driftlet.model.sections import Section
from driftlet.train.first import assemble
from driftlet.train.modes import nearest_mode

_EXEMPLARS = 0x4C45
"""The type of the sections after the answers, in which a device keeps each learnt mode's labelled windows."""
_MODE = struct.Struct("<BB5H5I")
_LAYER = struct.Struct("<4H3H2b2i")
"""The start of a network of one layer, with one factor."""
_INPUT_SCALE, _LOGIT_SCALE = 1 / 32, 1 / 4


class ForeignBlobError(DriftletError):
    def __init__(self) -> None:
        super().__init__("The device runs neither this model nor one that it learnt from it; use `driftlet push`.")


@dataclass(frozen=True)
class Adoption:
    model: Model
    """With the blob's concepts resident."""
    ids: dict[int, int]
    """The model's id for each concept of the blob. They differ where the device took the id of an evicted concept."""
    learnt: tuple[int, ...]
    """The model's concepts that are new, or were extended."""

    @property
    def summary(self) -> str:
        return f"concept{'s' * (len(self.learnt) > 1)} {', '.join(map(str, self.learnt))} learnt on the device"


def holds_lessons(blob: bytes) -> bool:
    """Whether a device has made or extended a concept of this blob. Only such modes have no latent limits."""
    return any(packed[2:4] == bytes(2) for packed in sections_of(blob)[Section.MODE])


def _layer(packed: bytes, input_scale: float) -> Layer:
    layers, inputs, outputs, _, columns, rows, _, zero, _, multiplier, shift = _LAYER.unpack_from(packed)
    if (layers, zero, multiplier) != (1, 0, 2**30) or len(packed) != _LAYER.size + rows * (4 + columns):
        raise ForeignBlobError
    bias = np.frombuffer(packed, "<i4", rows, _LAYER.size)
    pairs = np.frombuffer(packed, "<i2", offset=_LAYER.size + 4 * rows).reshape(-1, columns).astype(int)
    even = pairs.astype(np.int8)
    weights = np.stack([even, (pairs - even) >> 8], axis=1).reshape(rows, columns).astype(np.int8)
    scale = 2.0 ** (shift - 1) * _LOGIT_SCALE / input_scale
    return Layer(weights[:outputs, :inputs], bias[:outputs], input_scale, 0, scale, _LOGIT_SCALE, 0, relu=False)


def _key(mode: Mode) -> tuple[int, bytes]:
    return mode.class_index, padded(mode.centroid).tobytes()


class _Reader:
    def __init__(self, model: Model, blob: bytes) -> None:
        CoreMonitor(blob)  # checks the structure, and that the device's arithmetic is the host's
        self.sections = sections_of(blob)
        if Section.FEATURES.holding(self.sections[Section.FEATURES][0]) != Section.FEATURES.holding(
            model.features.pack()
        ):
            raise ForeignBlobError
        packed = self.sections[Section.CLASSES][0]
        names = [name.decode(errors="replace") for name in packed[1:].split(b"\0")[: packed[0]]]
        self.classes = tuple(dict.fromkeys([*model.classes, *names]))
        self.class_indexes = [self.classes.index(name) for name in names]
        self.stored = {_key(mode): mode for concept in model.concepts for mode in concept.modes}
        centroid = model.concepts[0].modes[0].centroid
        self.count, self.width = len(centroid), len(padded(centroid))

    def vectors(self, packed: bytes, offset: int, rows: int) -> np.ndarray:
        return np.frombuffer(packed, "<i2", rows * self.width, offset).reshape(rows, -1)[:, : self.count].copy()

    def key(self, packed: bytes) -> tuple[int, bytes]:
        return self.class_indexes[packed[0]], packed[_MODE.size : _MODE.size + 2 * self.width]

    def exemplars(self, centroid: np.ndarray, kindred: Mode) -> np.ndarray:
        """The labelled windows or, if the device had no room for them, the kindred mode's moved into their place."""
        for packed in self.sections[_EXEMPLARS]:
            rows = max(len(packed) - 8, 0) // (2 * self.width)
            if rows and packed[2:8] == struct.pack("<HI", rows, zlib.crc32(padded(centroid).tobytes())):
                return self.vectors(packed, 8, rows)
        return (kindred.exemplars.astype(int) - kindred.centroid + centroid).clip(-32768, 32767).astype(np.int16)

    def mode(self, packed: bytes, factors: bytes) -> Mode:
        if known := self.stored.get(self.key(packed)):
            return known
        class_index, idle, _, weight, noise, rms, peak, energy, _, allowance, slack, _ = _MODE.unpack_from(packed)
        centroid, gain, baseline = self.vectors(packed, _MODE.size, 3)
        kindred = nearest_mode(centroid, [mode for mode in self.stored.values() if mode.factors.pack() == factors])
        if not kindred or gain.min() < 1:
            raise ForeignBlobError
        limits = Limits(
            energy=energy / 64,
            allowance=allowance / 256,
            wander=kindred.limits.wander,
            slack=slack / 256,
            weight=weight / 256,
            wear_rms=rms,
            wear_peak=peak,
        )
        mode = replace(
            kindred,
            class_index=self.class_indexes[class_index],
            exemplars=self.exemplars(centroid, kindred),
            centroid=centroid,
            sigma=8 * 2**14 / gain.astype(float),
            noise=float(noise),
            baseline=baseline,
            limits=limits,
            idle=bool(idle),
        )
        return replace(mode, limits=replace(limits, usual=float(np.median(mode.trace(mode.exemplars).energy))))

    def networks(self, place: int) -> tuple[Encoder, Network]:
        centre, gain = self.vectors(self.sections[Section.CONCEPT][place], 4, 2)
        encoder = Encoder(centre, gain, Network((_layer(self.sections[Section.ENCODER][place], _INPUT_SCALE),)))
        head = _layer(self.sections[Section.HEAD][place], _LOGIT_SCALE)
        weights = np.zeros((len(self.classes), head.weights.shape[1]), np.int8)
        bias, rows = np.full(len(self.classes), -128, np.int32), self.class_indexes[: len(head.bias)]
        weights[rows], bias[rows] = head.weights, head.bias
        return encoder, Network((replace(head, weights=weights, bias=bias),))


def _keys(concept: Concept) -> set[tuple[int, bytes]]:
    return set(map(_key, concept.modes))


def adopt_learnt(model: Model, blob: bytes) -> Adoption:
    """`model` with what a device added to it. Concepts that the device evicted stay, and so does all that is newer.

    Raises `ForeignBlobError` if the blob does not stem from `model`.
    """
    reader, concepts = _Reader(model, blob), list(model.concepts)
    packed_modes = list(zip(reader.sections[Section.MODE], reader.sections[Section.FACTORS], strict=False))
    ids, learnt = {}, []
    for place, packed in enumerate(reader.sections[Section.CONCEPT]):
        device_id, count = struct.unpack_from("<HH", packed)
        own, packed_modes = packed_modes[:count], packed_modes[count:]
        keys = {reader.key(mode) for mode, _ in own}
        twins = [concept.id for concept in model.concepts if keys <= _keys(concept)]
        if twins:
            ids[device_id] = device_id if device_id in twins else twins[0]
            continue
        extends = device_id < len(model.concepts) and _keys(model.concepts[device_id]) <= keys
        ids[device_id] = concept_id = device_id if extends else len(concepts)
        modes = [reader.mode(*parts) for parts in own]
        concepts[concept_id : concept_id + 1] = [assemble(concept_id, *reader.networks(place), modes)]
        learnt.append(concept_id)
    resident = [concept_id for concept_id in model.resident if concept_id in ids.values()]
    resident = list(dict.fromkeys([*resident, *ids.values()]))
    adopted = replace(model, classes=reader.classes, concepts=tuple(concepts), resident=tuple(resident))
    return Adoption(adopted, ids, tuple(learnt))

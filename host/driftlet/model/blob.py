"""A model as the device holds it. docs/blob.md gives every byte."""

import struct
import zlib
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from driftlet.core.monitor import known_answers
from driftlet.core.trace import padded
from driftlet.model.concept import Concept
from driftlet.model.features import Features
from driftlet.model.mode import Latent, Mode
from driftlet.model.rivals import pack_rivals
from driftlet.model.sections import Section
from driftlet.model.settings import Settings

MAGIC, VERSION = b"DFLT", 1
HEADER_SIZE = 16

Part = tuple[str, bytes]
"""Some whole sections, and what they are."""


def _as_published(concept: Concept) -> Concept:
    """One cluster a class, whose limit is its variance on the latent's real scale."""
    step, modes = concept.encoder.network.layers[-1].output_scale, []
    for class_index in sorted(concept.verified):
        group = [mode for mode in concept.modes if mode.class_index == class_index]
        shares = [len(mode.exemplars) for mode in group]
        centroid = np.average([mode.latent.centroid for mode in group], axis=0, weights=shares)
        spreads = [mode.latent.variance + (mode.latent.centroid - centroid) ** 2 for mode in group]
        variance = np.average(spreads, axis=0, weights=shares)
        modes.append(replace(group[0], latent=Latent(centroid, variance, variance * step)))
    return replace(concept, modes=tuple(modes))


def _concept_parts(concept: Concept, others: Sequence[Mode], classes: Sequence[str]) -> list[Part]:
    encoder, name = concept.encoder, f"concept {concept.id}"
    header = struct.pack("<HH", concept.id, len(concept.modes))
    vectors = padded(np.array([encoder.centre, encoder.gain])).tobytes()
    parts = [
        (f"{name}: each feature's centre and gain", Section.CONCEPT.holding(header, vectors)),
        (f"{name}: the encoder", Section.ENCODER.holding(encoder.network.pack())),
        (f"{name}: the head", Section.HEAD.holding(concept.head.pack())),
    ]
    for index, mode in enumerate(concept.modes):
        title = f"{name}, mode {index} ({classes[mode.class_index]})"
        parts.append((f"{title}: limits, centroid, spread, baseline and whitening", mode.sections))
        parts.append((f"{title}: rivals in other concepts", Section.RIVALS.holding(pack_rivals(mode, others))))
    return parts


def _header(parts: Sequence[Part], sections: int) -> bytes:
    body = b"".join(data for _, data in parts)
    rest = struct.pack("<IHH", HEADER_SIZE + len(body), VERSION, sections)
    return MAGIC + struct.pack("<I", zlib.crc32(rest + body)) + rest


def blob_parts(
    features: Features, classes: Sequence[str], concepts: Sequence[Concept], settings: Settings
) -> list[Part]:
    """Joined, these are the blob."""
    paper = settings.detector == "paper"
    if paper:
        concepts = [_as_published(concept) for concept in concepts]
    votes, vote_window = settings.vote_rule
    flags = paper | settings.distinct << 1
    rule = struct.pack("<3H2B", len(concepts), flags, round(256 * settings.limit), vote_window, votes)
    names = (name.encode() + b"\0" for name in classes)
    parts = [
        ("feature settings", Section.FEATURES.holding(features.pack())),
        ("class names", Section.CLASSES.holding(bytes([len(classes)]), *names)),
        ("detector settings", Section.SETTINGS.holding(rule)),
    ]
    for concept in concepts:
        others = [] if paper else [mode for other in concepts if other is not concept for mode in other.modes]
        parts += _concept_parts(concept, others, classes)
    sections = 4 + sum(3 + 3 * len(concept.modes) for concept in concepts)
    readouts = [concept.readout.pack(concept.id) for concept in concepts if concept.readout]
    tail = [("each concept's offset and step", Section.READOUTS.holding(*readouts))] if readouts else []
    sections += len(tail)

    def finished(answers: bytes) -> list[Part]:
        body = [*parts, ("known answers", Section.ANSWERS.holding(answers)), *tail]
        return [("magic, CRC, size and format version", _header(body, sections)), *body]

    draft = b"".join(data for _, data in finished(bytes(4 + 4 * len(concepts))))
    return finished(known_answers(draft, len(concepts)))


def sections_of(blob: bytes) -> dict[int, list[bytes]]:
    """The contents of a blob's sections, by type and in order."""
    found, at = defaultdict(list), HEADER_SIZE
    while at + 8 <= len(blob):
        kind, size = struct.unpack_from("<II", blob, at)
        found[kind].append(blob[at + 8 : at + 8 + size])
        at += 8 + size
    return found

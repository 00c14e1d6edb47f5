"""The steps of an update: what to send, and what the device can copy from the blob that it runs."""

from collections.abc import Iterator
from typing import NamedTuple

from driftlet.device.protocol import ALIGNMENT, CHUNK, MAX_COPY

SHORTEST_COPY = 96
"""Below this, the extra commands cost more than the bytes that they save."""


class Step(NamedTuple):
    offset: int
    data: bytes
    source: int | None = None
    """Where the running blob has the same bytes."""


def plan(blob: bytes, running: bytes) -> Iterator[Step]:
    """Steps that write `blob` in order, padded to the alignment. A blob's sections start at multiples of four."""
    blob += b"\xff" * (-len(blob) % ALIGNMENT)
    places = {hash(running[at : at + SHORTEST_COPY]): at for at in range(len(running) - SHORTEST_COPY, -1, -4)}
    sent = offset = 0
    while offset < len(blob):
        source = places.get(hash(blob[offset : offset + SHORTEST_COPY]))
        size = 0 if source is None else _common(blob[offset : offset + MAX_COPY], running[source : source + MAX_COPY])
        if size:
            if sent < offset:
                yield Step(sent, blob[sent:offset])
            yield Step(offset, blob[offset : offset + size], source)
            sent = offset = offset + size
        else:
            offset += ALIGNMENT
            if offset - sent == CHUNK or offset == len(blob):
                yield Step(sent, blob[sent:offset])
                sent = offset


def _common(one: bytes, other: bytes) -> int:
    size = 0
    while size < len(one) and one[size : size + ALIGNMENT] == other[size : size + ALIGNMENT]:
        size += ALIGNMENT
    return size

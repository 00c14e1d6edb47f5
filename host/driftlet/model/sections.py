"""The typed sections that a blob is made of."""

import struct
from enum import IntEnum


class Section(IntEnum):
    """As `driftlet_section_type_t`."""

    FEATURES = 1
    CLASSES = 2
    SETTINGS = 3
    CONCEPT = 4
    ENCODER = 5
    HEAD = 6
    MODE = 7
    FACTORS = 8
    RIVALS = 9
    ANSWERS = 10
    READOUTS = 11

    def holding(self, *parts: bytes) -> bytes:
        """A section of this type, padded to a multiple of 4 bytes."""
        contents = b"".join(parts)
        contents += bytes(-len(contents) % 4)
        return struct.pack("<II", self, len(contents)) + contents

"""Lines to and from bytes. docs/protocol.md gives the grammar."""

import base64
import re
import struct
import zlib
from dataclasses import dataclass

import numpy as np

from driftlet.device.messages import Event, Info, Log, Sample, Status

VERSION = 1
CHUNK = 160
"""Bytes of data in a command, which then fits a 256-byte receive buffer."""
ALIGNMENT = 16
"""Of every write to a slot."""
MAX_COPY = 4096
MAX_READ = 1024
MAX_LINE = 1 << 14
EVENT_KINDS = {"drift", "escalate", "recall", "deploy", "dismiss", "anomaly", "sensor-fault", "sensor-ok"}

START = re.compile(rb"@[0-9a-f]{8} \d")
FRAME = re.compile(rb"(@([0-9a-f]{8}) (\d+) ([a-z-]+)((?: [a-z]+=[\w-]+)*)(?: :([\w+/=]*))?)\*([0-9a-f]{8})$")
CONTROL = re.compile(r"\x1b\[[0-9;]*[A-Za-z]|[\x00-\x08\x0a-\x1f\x7f-\x9f]")


@dataclass(frozen=True)
class Frame:
    """A line from the device that passed its CRC."""

    boot: int
    sequence: int
    kind: str
    fields: dict[str, str]
    data: bytes

    def __getitem__(self, name: str) -> int:
        return int(self.fields[name])


def ahead(number: int, other: int) -> int:
    """How far `number` is past `other`, on counters that wrap at 2**32; negative if behind."""
    return (number - other + 2**31) % 2**32 - 2**31


def encode(boot: int, sequence: int, verb: str, *numbers: int, data: bytes = b"") -> bytes:
    """One command.

    >>> encode(0x5F3A91C2, 7, "collect", 100, 1)[:-10]
    b'>5f3a91c2 7 collect 100 1'
    """
    text = " ".join([f">{boot:08x} {sequence} {verb}", *map(str, numbers)]).encode()
    if data:
        text += b" :" + base64.b64encode(data)
    return b"%s*%08x\n" % (text, zlib.crc32(text))


class Decoder:
    """Splits a device's bytes into frames and log text. Damaged frames are dropped."""

    def __init__(self) -> None:
        self._rest = b""
        self.unframed = 0
        """Bytes since the piece that held the last frame."""

    def decode(self, received: bytes) -> list[Frame | Log]:
        *lines, self._rest = (self._rest + received).split(b"\n")
        self.unframed += len(received)
        while len(self._rest) > 2 * MAX_LINE:  # text with no end of line, which a frame may yet follow
            lines.append(self._rest[:MAX_LINE])
            self._rest = self._rest[MAX_LINE:]
        found: list[Frame | Log] = []
        for line in filter(None, lines):
            start = START.search(line)
            before = line[: start.start()] if start else line
            if before and (text := CONTROL.sub("", before.decode(errors="replace"))).strip():
                found.append(Log(text))
            match = FRAME.search(line.rstrip(b"\r"), start.start()) if start else None
            if match and zlib.crc32(match[1]) == int(match[7], 16):
                fields = dict(field.split("=") for field in match[5].decode().split())
                data, self.unframed = base64.b64decode(match[6] or b""), 0
                found.append(Frame(int(match[2], 16), int(match[3]), match[4].decode(), fields, data))
        return found


def event(frame: Frame) -> Event:
    return Event(
        kind=frame.kind,
        boot=frame.boot,
        sequence=frame.sequence,
        concept_id=frame["concept"],
        class_index=frame["class"],
        cause=frame.fields["cause"],
        **{name: frame[name] for name in ("index", "episode", "severity", "feature", "change")},
    )


def sample(frame: Frame) -> Sample:
    return Sample(frame["index"], frame["episode"], frame["class"], np.frombuffer(frame.data, "<i2"))


def samples(frame: Frame) -> list[Sample]:
    """One for each window that a sample or a summary stands for."""
    if frame.kind == "sample":
        return [sample(frame)]
    words, windows = np.frombuffer(frame.data, "<u2"), frame["windows"]
    clusters, notes = words[:-windows].reshape(frame["clusters"], -1, 2), words[-windows:].tolist()
    centroids, spreads = clusters[..., 0].astype(np.int16), clusters[..., 1]
    indexes = (frame["index"] + np.cumsum(words[-windows:] >> 9, dtype=np.int64)) % 2**32
    return [
        Sample(index, frame["episode"], note >> 3 & 63, centroids[note & 7], spread=spreads[note & 7])
        for index, note in zip(indexes.tolist(), notes, strict=True)
    ]


def status(frame: Frame) -> Status:
    return Status(
        concept_id=frame["concept"],
        class_index=frame["class"],
        drifted=bool(frame["drifted"]),
        usable=bool(frame["usable"]),
        **{name: frame[name] for name in ("index", "episode", "evidence", "severity", "output", "votes", "took")},
    )


def info(frame: Frame) -> Info:
    return Info(
        device_id=frame.fields["device"],
        boot=frame.boot,
        protocol_version=frame["protocol"],
        blob_version=frame["format"],
        source=frame.fields["source"],
        start_error=frame.fields["start"],
        model_crc=int(frame.fields["model"], 16),
        model_size=frame["size"],
        concept_id=frame["concept"],
        episode=frame["episode"],
        episode_index=frame["since"],
        windows=frame["windows"],
        kind=frame.fields["input"],
        channels=frame["channels"],
        window=frame["readings"],
        rate_hz=frame["rate"] / 1000 or None,
        counts_per_unit=struct.unpack(">f", bytes.fromhex(frame.fields["scale"]))[0] or None,
        features=frame["features"],
        ram_size=frame["ram"],
        ram_needed=frame["needed"],
        slot_size=frame["slot"],
    )


def model_crc(blob: bytes) -> int:
    """The CRC that names a blob, as `Info.model_crc` gives it."""
    return int.from_bytes(blob[4:8], "little")

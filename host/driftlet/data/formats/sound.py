"""WAV of any depth, and the other lossless sound files."""

from collections.abc import Iterator
from pathlib import Path

import soundfile

from driftlet.data.source import CHUNK_VALUES, Chunk, Source, numbered_channels
from driftlet.data.units import FULL_SCALE
from driftlet.errors import DriftletError


def open_sound(path: Path) -> Source:
    """Up to 16 bits give counts; deeper and float files give fractions of full scale."""

    def unreadable(error: soundfile.LibsndfileError) -> DriftletError:
        return DriftletError(f"{path} is not a readable sound file ({error.error_string.rstrip('.')}): save it again")

    try:
        info = soundfile.info(path)
    except soundfile.LibsndfileError as error:
        raise unreadable(error) from error
    is_counts = info.subtype not in ("PCM_24", "PCM_32", "FLOAT", "DOUBLE")

    def chunks() -> Iterator[Chunk]:
        size, dtype = CHUNK_VALUES // info.channels, "int16" if is_counts else "float64"
        try:
            with soundfile.SoundFile(path) as file:
                for start in range(0, info.frames, size):
                    yield Chunk(file.read(min(size, info.frames - start), dtype, always_2d=True))
        except soundfile.LibsndfileError as error:
            raise unreadable(error) from error

    return Source(
        name=str(path),
        format=f"{info.format}, {info.subtype_info}",
        form="stream",
        channels=numbered_channels(info.channels),
        rows=info.frames,
        chunks=chunks,
        numbers="counts" if is_counts else "real",
        units=(FULL_SCALE,) * info.channels,
        rate_hz=float(info.samplerate),
    )

"""A device's running profile, as `driftlet_profile_t` holds it. docs/protocol.md gives the bins."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from driftlet.device.protocol import ahead

LATENTS, CLASSES, LEVELS, CHANNELS = 8, 32, 128, 8
LAYOUT = np.dtype(
    [
        ("latents", "<u4", (LATENTS, LATENTS)),
        *((name, "<u4") for name in ("encoder", "since", "counted", "stored", "faulty", "missing")),
        ("classes", "<u4", (CLASSES,)),
        ("levels", "<u4", (LEVELS,)),
    ]
)
LATENT_CENTRES = np.arange(LATENTS) * 32 - 112
"""Of the bins of an int8 latent."""


def level_centres(kind: str, channels: int) -> np.ndarray:
    """Of each channel's bins, in feature units."""
    bins = LEVELS >> (min(channels, CHANNELS) - 1).bit_length()
    return np.arange(bins) * ((2048 if kind == "table" else 8192) // bins) - 1024


@dataclass(frozen=True, eq=False)
class Counts:
    """The windows between two readings of a profile."""

    classes: np.ndarray
    levels: np.ndarray
    """(channels, bins), of the first eight channels."""
    faulty: int
    missing: int
    latents: np.ndarray
    """(8, bins), of the windows that one encoder took outside an episode. Rows past the latent's size mean nothing."""
    encoder: int
    """That encoder: its blob's CRC plus its concept's id, modulo 2**32."""


@dataclass(frozen=True)
class Tally:
    """What a device has counted since it booted. Store it together with the `Counts` that it gave."""

    boot: int
    data: bytes

    @property
    def latent_windows(self) -> int:
        """By the first row, which is sent first, and so holds no window that the other rows lack."""
        return int(np.frombuffer(self.data, "<u4", LATENTS).sum()) % 2**32

    def since(self, stored: Self | None, channels: int) -> Counts:
        """What has been added to `stored`, the last tally that the caller kept of this device."""
        old = stored if stored and stored.boot == self.boot else Tally(self.boot, bytes(len(self.data)))
        now = np.frombuffer(self.data, LAYOUT)[0]
        gain = (np.frombuffer(self.data, "<u4") - np.frombuffer(old.data, "<u4")).view(LAYOUT)[0]
        # Another host has had the latents in between, which may have been another encoder's.
        mixed = ahead(int(now["since"]), old.latent_windows) > 0
        levels = gain["levels"].reshape(-1, len(level_centres("signal", channels)))[:channels]
        return Counts(
            classes=gain["classes"].astype(np.int64),
            levels=levels.astype(np.int64),
            faulty=int(gain["faulty"]),
            missing=int(gain["missing"]),
            latents=gain["latents"].astype(np.int64) * (not mixed),
            encoder=int(now["encoder"]),
        )

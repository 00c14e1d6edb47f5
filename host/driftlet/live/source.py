"""What `record` reads from."""

from dataclasses import dataclass
from typing import Protocol

import numpy as np

from driftlet.device import Log


@dataclass(frozen=True)
class Shape:
    """What a source's readings are."""

    channels: tuple[str, ...]
    units: tuple[str | None, ...]
    kind: str | None = None
    """signal or table, if the source knows."""
    counts_per_unit: float | None = None
    device_id: str | None = None
    clocks: int = 0
    """How many of the first channels only tell the time, or count the readings."""


@dataclass(frozen=True, eq=False)
class Block:
    """Consecutive readings."""

    values: np.ndarray
    """(readings, channels), in the sensor's units."""
    gap: bool
    """They do not follow on from the last block."""


class Source(Protocol):
    name: str
    shape: Shape | None
    """Known by the time of the first block."""

    def read(self) -> list[Block | Log]:
        """What has come, after a short wait. Raises `LinkError`."""

    def stop(self, failed: bool) -> list[Block | Log]:
        """Frees the port, and gives what was still on its way. `failed` says that `read` has raised."""

    def rate_hz(self) -> float | None: ...

    def warnings(self) -> list[str]: ...

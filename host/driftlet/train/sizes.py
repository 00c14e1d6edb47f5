"""The smallest changes that mean anything. Calibration may raise these, and never lowers them."""

import math
from dataclasses import dataclass, replace

from driftlet.data.recording import Sensor
from driftlet.model import Recipe
from driftlet.model.features import Features

_DB, _SIGMA = 256 / 3.0103, 256


@dataclass(frozen=True)
class Sizes:
    """In feature units."""

    floor: float
    """No feature counts as steadier than this, however still it was while it was recorded."""
    sudden: float
    """The RMS of a sudden change."""
    level: float
    """All features together are taken to wobble by this much, as they do with a sensor's gain."""
    slow: float
    """The RMS of a slow one."""
    slow_peak: float
    """A slow change in one feature alone."""
    tolerance: float
    """The largest share of the evidence that a window can give which an allowance, or a slack, may take."""
    rank: int = Recipe.rank
    """The most factors that a mode's whitening takes out."""
    restless: float = math.inf
    """The RMS by which the machine was seen to wander when it was first recorded, if that is known."""


def sizes_for(sensor: Sensor, columns: int | None = None) -> Sizes:
    if sensor.kind == "signal":
        return Sizes(
            floor=1 * _DB, sudden=0.6 * _DB, level=0.5 * _DB, slow=2.5 * _DB, slow_peak=9 * _DB, tolerance=1 / 5
        )
    sudden = min(0.15, 0.5 / math.sqrt(columns or len(sensor.channels))) * _SIGMA  # half a sigma in one column
    return Sizes(floor=0.15 * _SIGMA, sudden=sudden, level=0, slow=0.5 * _SIGMA, slow_peak=1 * _SIGMA, tolerance=1 / 10)


def mode_sizes(features: Features, rank: int) -> Sizes:
    """For a model that may have been compressed."""
    return replace(sizes_for(features.sensor, features.count), rank=rank)

"""The choices in a check."""

import math
import re
from dataclasses import dataclass, replace
from typing import Self

from driftlet.errors import DriftletError
from driftlet.health.distances import DISTANCES

METHODS = ("median", "std", "sarima", "sarima-std")
TRAILING_DAYS = (7, 14, 21, 28)


@dataclass(frozen=True)
class Settings:
    method: str = "median"
    distance: str = "hellinger"
    days: int = 28
    """Of the trailing baseline."""
    sigmas: float | None = None
    """The half-width of every band. None learns it from each metric's history."""
    season: int | None = None
    """In periods. None finds it, and 1 is no season."""

    def with_baseline(self, baseline: str) -> tuple[Self, str | None]:
        """Takes a trailing baseline such as "14d". Any other is given back, as the name of a static reference."""
        if match := re.fullmatch(r"(\d{1,4}) ?d(ays)?", baseline):
            return replace(self, days=int(match[1])), None
        return self, baseline

    def __post_init__(self) -> None:
        for name, choices in (("method", METHODS), ("distance", DISTANCES), ("days", TRAILING_DAYS)):
            if (value := getattr(self, name)) not in choices:
                raise DriftletError(f"{value!r} will not do for {name}; choose from {', '.join(map(str, choices))}.")
        if self.sigmas is not None and not 0 < self.sigmas < math.inf:
            raise DriftletError(f"A band cannot be {self.sigmas} sigmas wide; give a number over 0, such as 3.")
        if self.season is not None and self.season < 1:
            raise DriftletError(f"A season cannot be {self.season} periods long; give 1 for none, or more.")

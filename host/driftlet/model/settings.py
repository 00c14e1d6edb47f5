"""How readily the detector raises drift."""

import math
import re
from dataclasses import dataclass, replace
from typing import Literal, Self

from driftlet.data.recording import Sensor
from driftlet.errors import DriftletError

Detector = Literal["driftlet", "paper"]

_SECONDS = {"minute": 60, "hour": 3600, "day": 86_400, "week": 604_800, "month": 2_629_800, "year": 31_557_600}
_FEWEST, _MOST = 100, 1e15


@dataclass(frozen=True)
class Settings:
    quiet_windows: float = 1e7
    """Windows between false alarms, on a machine that goes on as it was recorded. This is the one knob."""
    detector: Detector = "driftlet"
    votes: tuple[int, int] | None = None
    """So many flagged windows of the last so many make a drift. By default this follows `quiet_windows`."""
    distinct: bool = False
    """The table's rows do not repeat, so repeats mean a stuck sensor."""
    usual_quiet_windows: float | None = None
    """What `quiet_windows` goes back to, while a story has it lowered. Models that are made from this one keep it."""

    def __post_init__(self) -> None:
        if not _FEWEST <= self.quiet_windows <= _MOST:
            raise DriftletError(
                f"One false alarm in {self.quiet_windows:,.0f} windows is out of range; "
                f"ask for one in {_FEWEST} to one in {_MOST:.0e}."
            )
        if self.votes and not 1 <= self.votes[0] <= self.votes[1] <= 32:
            raise DriftletError(f"{self.votes[0]} votes of {self.votes[1]} will not do; the vote window is 1 to 32.")

    @property
    def limit(self) -> float:
        """In nats. A cumulative sum of log-likelihood ratios passes it by chance at most once in e**limit windows."""
        return math.log(self.quiet_windows)

    @property
    def vote_rule(self) -> tuple[int, int]:
        if self.votes:
            return self.votes
        if self.detector == "paper":
            return 24, 32
        votes = max(3, round(self.limit / 3.2))
        return votes, votes + 3

    def sharpened(self, factor: float) -> Self:
        """With `factor` times the usual rate of false alarms. 1 gives the usual settings back."""
        usual = self.usual_quiet_windows or self.quiet_windows
        quiet = max(usual / factor, _FEWEST)
        return replace(self, quiet_windows=quiet, usual_quiet_windows=usual if quiet < usual else None)

    @classmethod
    def from_false_alarms(cls, text: str, sensor: Sensor) -> Self:
        """From a rate in the user's words: per minute, hour, day, week, month or year, or per so many windows.

        >>> Settings.from_false_alarms("2/day", Sensor("signal", ("x",), 100, rate_hz=100)).quiet_windows
        43200.0
        """
        number = r"\d+\.?\d*(?:e\d+)?"
        found = re.fullmatch(rf"({number})\s*(?:/|per|in|an?)\s*({number})?\s*([a-z]*?)s?", text.strip().lower())
        unit = found and (found[3] or "window")
        if not found or unit not in (*_SECONDS, "window", "row") or not float(found[1]):
            raise DriftletError(f"'{text}' is no false-alarm rate; write it as 1/day, 2/week or 1/100000 windows.")
        span = float(found[2] or 1) / float(found[1])
        if unit not in _SECONDS:
            return cls(span)
        if not sensor.rate_hz:
            raise DriftletError(f"'{text}' needs the sample rate; give --rate, or write it as 1/100000 windows.")
        return cls(span * _SECONDS[unit] * sensor.rate_hz / sensor.window)

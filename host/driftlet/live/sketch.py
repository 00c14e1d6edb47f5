"""Readings from any sketch that prints them, a line each."""

import contextlib
import itertools
import statistics
from collections import deque

import numpy as np

from driftlet.data.cadence import Cadence, find_cadence
from driftlet.data.lines import LineParser, Reading
from driftlet.data.source import are_named
from driftlet.data.table import roles
from driftlet.device import LinkError, Log
from driftlet.live.pace import Pace
from driftlet.live.probe import WAIT, Probe
from driftlet.live.source import Block, Shape

_ANSWER_TIME = 1.0
"""Seconds of readings after which a device that has not answered is not driftlet's."""
_PAUSE = 0.25
"""Seconds of silence that no port or driver causes."""
_BITS_A_BYTE = 10


class SketchSource:
    """It holds the first readings back while the probe asks, since driftlet's firmware may print numbers too."""

    name = "a sketch's lines"

    def __init__(self, probe: Probe) -> None:
        self.shape: Shape | None = None
        self._probe, self._parser, self._pace = probe, LineParser(), Pace()
        self._held: list[tuple[Reading, bool]] = []
        self.first_reading: float | None = None
        self._waits = deque[float](maxlen=64)
        self._cadence: Cadence | None = None
        self._last_clock = np.nan
        self._count = self._pauses = 0
        self._silence, self._broken, self._follows = 0.0, False, True

    def read(self) -> list[Block | Log]:
        start = self._probe.clock()
        lines = self._probe.read()
        now = self._probe.clock()
        # Only time spent waiting is the sketch's silence. While the host is busy, the port's buffer fills.
        self._silence += min(now - start, 2 * WAIT)
        logs = self._parse(lines, now)
        if self.shape or (self.first_reading and now > self.first_reading + _ANSWER_TIME):
            return logs + self._release()
        if not self._probe.answered:
            self._probe.ask()
        return logs

    def _parse(self, lines: list[str], now: float) -> list[Block | Log]:
        logs: list[Block | Log] = []
        before = self._count
        for line in lines:
            self._take(self._parser.feed(line))
            for _, text in self._parser.log:
                logs.append(Log(text))
                self._broken |= text[0] in "+-.,0123456789"  # a reading that was damaged on the way
            self._parser.log.clear()
        if self._count > before:
            self.first_reading = self.first_reading or now
            self._pace.add(now, self._count, self._follows)
            self._follows = True
        return logs

    def _take(self, readings: list[Reading]) -> None:
        if readings and self._silence:
            if len(self._waits) >= 3 and self._silence > max(_PAUSE, 3 * statistics.median(self._waits)):
                self._pauses += 1
                self._broken, self._follows = self._broken or not self._cadence, False
            if self._count:
                self._waits.append(self._silence)
            self._silence = 0
        self._count += len(readings) + (self._broken and self._follows and bool(readings))
        for reading in readings:
            self._held.append((reading, self._broken))
            self._broken = False

    def _learn(self, values: np.ndarray) -> Shape:
        """A leading column of millis() or of line numbers is kept, under a name that no reader takes for a channel."""
        names, units, clocks = list(self._parser.channels), self._parser.units, 0
        unnamed = not are_named(names)
        for name, unit, column in list(zip(names, units, values.T, strict=True))[: min(len(names) - 1, 2)]:
            counts = roles.counts_rows(name, column, unnamed)
            if not counts and not roles.tells_time(name, unit, column, unnamed):
                break
            self._cadence = self._cadence or (Cadence(1, False) if counts else find_cadence([column]))
            names[clocks] = ("count" if counts else "time") if unnamed else name
            clocks += 1
        if unnamed:
            names[clocks:] = self._parser.channels[: len(names) - clocks]
        return Shape(tuple(names), units, clocks=clocks)

    def _release(self) -> list[Block | Log]:
        held, self._held = self._held, []
        if not held:
            return []
        values, gaps = np.array([reading.values for reading, _ in held]), np.array([gap for _, gap in held])
        if not self.shape:
            skip = int(held[0][0].line == 1 and _starts_cut(values[:, 0]))
            values, gaps = values[skip:], gaps[skip:]
            self.shape = self._learn(values)
        if self._cadence:
            gaps |= self._cadence.gaps(np.diff(values[:, 0], prepend=self._last_clock))
            self._last_clock = values[-1, 0]
        cuts = [0, *np.flatnonzero(gaps[1:]) + 1, len(values)]
        return [Block(values[start:end], bool(gaps[start])) for start, end in itertools.pairwise(cuts)]

    def stop(self, failed: bool) -> list[Block | Log]:
        """A last line that has no end may have been cut short, so it is left out."""
        logs = []
        with contextlib.closing(self._probe), contextlib.suppress(LinkError):
            if not failed:
                logs = self._parse(self._probe.read(), self._probe.clock())
        self._take(self._parser.finish())
        return logs + self._release()

    def rate_hz(self) -> float | None:
        return self._pace.rate_hz()

    def warnings(self) -> list[str]:
        found, rate = [], self.rate_hz()
        bits = rate and rate * self._probe.bytes / self._count * _BITS_A_BYTE
        if bits and 0.9 < bits / self._probe.baud < 1.05:
            found.append(
                f"The link is full, so printing sets the rate, and not the sensor. A model will expect {rate:.4g} Hz: "
                "raise the baud rate in the sketch and with --baud, or print fewer digits."
            )
        if self._pauses > 4:
            found.append(
                f"The sketch paused {self._pauses} times. If it samples first and prints afterwards, the measured rate "
                "is that of the printing: give the sensor's with --rate."
            )
        return found


def _starts_cut(column: np.ndarray) -> bool:
    """Whether the port was opened in the middle of the first line, so that its first number lost some digits."""
    rest = column[1:]
    return len(rest) > 4 and bool(abs(column[0] - np.median(rest)) > 1.5 * np.ptp(rest))

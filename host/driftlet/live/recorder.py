"""From a port to a folder that `train` reads."""

from collections import deque
from collections.abc import Callable
from pathlib import Path

import numpy as np

from driftlet.data.plurals import counted, listing
from driftlet.device import Log
from driftlet.errors import DriftletError
from driftlet.live.firmware import FirmwareSource
from driftlet.live.probe import Probe
from driftlet.live.sketch import SketchSource
from driftlet.live.source import Block, Source
from driftlet.live.take import Take, class_folder

_SYNC_EVERY = 1.0
_LEVEL_SECONDS = 0.5
_PATIENCE = 10.0
"""Seconds without a reading, after which a recording of a set length gives up."""
_USUAL_WINDOW = 512


class Recorder:
    """Records one class from one port. `rate_hz`, if given, takes the place of the measured rate."""

    def __init__(self, url: str, baud: int, folder: Path, label: str, rate_hz: float | None = None) -> None:
        self._folder, self._given_rate = class_folder(folder, label), rate_hz
        self._probe = Probe(url, baud)
        self.source: Source = SketchSource(self._probe)
        self.take: Take | None = None
        """From the first reading on."""
        self.rate_hz = rate_hz
        self.failure: DriftletError | None = None
        """What ended the recording early."""
        self.log = deque[str](maxlen=5)
        """The last lines that were not readings."""
        self._opened = self._synced = self._ended = self._probe.clock()
        self._began: float | None = None
        self._recent = deque[tuple[float, np.ndarray]]()
        self._low, self._high = np.array(np.inf), np.array(-np.inf)

    @property
    def seconds(self) -> float:
        """Since the first reading."""
        return self._ended - self._began if self._began else 0.0

    @property
    def waited(self) -> float:
        return self._ended - self._opened

    def run(self, seconds: float | None, go_on: Callable[[], bool]) -> None:
        """Records for `seconds`, or until `go_on` says no or the port fails. What has come is always kept."""
        try:
            while go_on() and not (seconds and self._is_over(seconds)):
                self._step()
        except DriftletError as error:
            self.failure = error
        finally:
            try:
                self._keep(self.source.stop(failed=self.failure is not None))
            except DriftletError as error:
                self.failure = self.failure or error
            self.rate_hz = self._given_rate or self.source.rate_hz()
            if self.take:
                self.take.close(self.rate_hz)
        if not (self.take and self.take.readings):
            raise self.failure or DriftletError(f"Nothing was recorded: {self.advice}")

    def _is_over(self, seconds: float) -> bool:
        return self.seconds >= seconds if self._began else self.waited >= max(seconds, _PATIENCE)

    def _step(self) -> None:
        self._keep(self.source.read())
        self._ended = self._probe.clock()
        if isinstance(self.source, SketchSource):
            if self._probe.answered and not self.take:
                self.source, self._began = FirmwareSource(self._probe.device()), None
            else:
                self._began = self.source.first_reading
        elif self.take:
            self._began = self._began or self._ended
        if self.take and self._ended > self._synced + _SYNC_EVERY:
            self.rate_hz, self._synced = self._given_rate or self.source.rate_hz(), self._ended
            self.take.sync(self.rate_hz)

    def _keep(self, items: list[Block | Log]) -> None:
        now = self._probe.clock()
        for item in items:
            if isinstance(item, Log):
                self.log.append(item.text)
                continue
            assert self.source.shape
            self.take = self.take or Take(self._folder, self.source.shape)
            self.take.add(item)
            self._recent.append((now, item.values))
            self._low = np.fmin(self._low, np.fmin.reduce(item.values))
            self._high = np.fmax(self._high, np.fmax.reduce(item.values))
        while len(self._recent) > 8 and self._recent[0][0] < now - _LEVEL_SECONDS:
            self._recent.popleft()

    def levels(self) -> list[tuple[str, float, float]]:
        """Each channel's name, and its mean and RMS swing of late."""
        if not (shape := self.source.shape) or not self._recent:
            return []
        recent = np.ma.masked_invalid(np.vstack([values for _, values in self._recent]).astype(float))
        means, swings = recent.mean(axis=0).filled(np.nan), recent.std(axis=0).filled(0)
        return list(zip(shape.channels, means.tolist(), swings.tolist(), strict=True))[shape.clocks :]

    @property
    def advice(self) -> str:
        """Why no readings may be coming."""
        if isinstance(self.source, FirmwareSource):
            return "the firmware answers, but its sensor gives no readings; check the sensor's wiring."
        if any("\ufffd" in line for line in self.log):
            return f"the text is garbled at {self._probe.baud} baud; give the sketch's own rate with --baud."
        if self.log:
            return f"no line holds only numbers, such as 0.02,-0.01,0.98. The last was {self.log[-1][:60]!r}."
        if self._probe.bytes:
            return "too few whole lines have come to tell their format; each reading must end with a new line."
        return "the port is silent; check that it is the board's, and that the sketch prints its readings."

    def warnings(self) -> list[str]:
        """What would make the recording a poor one to train on."""
        found, shape, take = self.source.warnings(), self.source.shape, self.take
        assert shape
        assert take
        ranges = list(zip(shape.channels, (self._high - self._low).tolist(), strict=True))[shape.clocks :]
        if stuck := [name for name, size in ranges if not size > 0 and take.readings > 1]:
            found.append(f"{listing(stuck)} never changed. Check the sensor, and its wiring.")
        if not self.rate_hz:
            found.append("It was too short to measure the rate. Record for longer, or give --rate.")
        if shape.kind == "signal" and take.gaps and take.longest < _USUAL_WINDOW:
            found.append(f"The longest stretch has {counted(take.longest, 'reading')}, and no window can be longer.")
        return found

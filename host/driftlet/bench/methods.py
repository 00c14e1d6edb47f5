"""The detectors of the comparison: what may be tuned in each, and how each is run and measured."""

import math
import time
import tracemalloc
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Mapping, Sequence
from copy import deepcopy
from dataclasses import dataclass, replace
from typing import Any, Literal

import numpy as np
from sklearn.linear_model import LogisticRegression

from driftlet.agent.replay import replay
from driftlet.bench.baselines import D3, Detector, ScoreWatcher, Threshold, alarms_of, river
from driftlet.bench.cases import Case
from driftlet.bench.scores import GOALS, Score, score
from driftlet.bench.streams import Stream
from driftlet.core.monitor import KINDS, CoreMonitor
from driftlet.errors import DriftletError
from driftlet.model import Model, Settings
from driftlet.train.study import Figures, Range, Search, Values

FEWEST_QUIET_WINDOWS = 1e5
"""Streams of some thousand windows would favour settings that raise a false alarm every few minutes."""
_HOST_DELAY = 100
"""Windows from a drift to its deploy, about as the agent takes."""
_LEAST_TIMED = 0.02
"""Seconds."""


@dataclass(frozen=True)
class Run:
    """One detector on one stream."""

    alarms: list[int]
    right: int
    """Windows given the right class."""
    labels: int
    seconds: float
    """Of CPU time, from features to alarms."""


@dataclass(frozen=True)
class Method(ABC):
    name: str
    space: Mapping[str, Range | tuple[Any, ...]]
    start: Values

    @abstractmethod
    def rehearse(self, case: Case, values: Values) -> Iterator[list[int]]:
        """The alarms on each tuning stream."""

    @abstractmethod
    def run(self, case: Case, stream: Stream, values: Values) -> Run: ...

    @abstractmethod
    def memory(self, case: Case, values: Values) -> int:
        """Bytes."""

    def search(self, cases: Sequence[Case], only_best: bool = False) -> Search:
        """With `only_best`, a trial is given up once it has more mistakes than an earlier one had in all."""
        fewest = math.inf

        def objective(values: Values) -> Figures:
            nonlocal fewest
            total = Score()
            for case in cases:
                for stream, alarms in zip(case.tuning, self.rehearse(case, values), strict=True):
                    total += score(alarms, stream.changes, len(stream.piece))
                    if only_best and total.mistakes > fewest:
                        raise DriftletError("An earlier trial did better.")
            fewest = min(fewest, total.mistakes)
            return total.figures()

        return Search(self.space, self.start, objective, dict.fromkeys(GOALS, "minimize"))


def votes_of(values: Values) -> tuple[int, int]:
    """So many of the last so many. A share is searched, since the range of a count would depend on the window."""
    return max(1, round(values["vote_share"] * values["vote_window"])), values["vote_window"]


@dataclass(frozen=True)
class OnCore(Method):
    """driftlet's detector or the paper's, in the device's own C."""

    detector: Literal["driftlet", "paper"]

    def configured(self, model: Model, values: Values) -> Model:
        """With no values, the detector's defaults."""
        settings = replace(model.settings, detector=self.detector)
        if values:
            quiet_windows = values.get("quiet_windows", settings.quiet_windows)
            settings = replace(settings, quiet_windows=quiet_windows, votes=votes_of(values))
        return replace(model, settings=settings)

    def rehearse(self, case: Case, values: Values) -> Iterator[list[int]]:
        """Retraining at every alarm of every trial would take hours, so the host deploys concepts learnt beforehand."""
        first, both = (self.configured(model, values).blob() for model in (case.model, case.adapted))
        for stream, rows in zip(case.tuning, case.tuning_features, strict=True):
            alarms, start, monitor = [], 0, CoreMonitor(first)
            while start < len(rows):
                results = monitor.observe(rows[start:])
                drifts = np.flatnonzero(results["kind"] == KINDS.index("drift")).tolist()
                lasting = next((at for at in drifts if results["drifted"][at : at + _HOST_DELAY].all()), len(rows))
                alarms += [start + at for at in drifts if at <= lasting]
                start += lasting + _HOST_DELAY
                changed = sum(change.start + change.settled < 2 * start for change in stream.changes) % 2
                monitor = CoreMonitor(both, case.adapted.resident[-1] if changed else 0)
            yield alarms

    def run(self, case: Case, stream: Stream, values: Values) -> Run:
        """The whole loop. It is timed again with no host, holding every concept that it came to have."""
        result = replay(self.configured(case.model, values), stream.piece.recording(case.model.sensor))
        blob, rows, seconds, rounds = result.model.blob(), case.features(stream.piece), 0.0, 0
        while seconds < _LEAST_TIMED:
            monitor, begun = CoreMonitor(blob), time.process_time()
            monitor.observe(rows)
            seconds, rounds = seconds + time.process_time() - begun, rounds + 1
        right = int(np.sum(np.array(result.predictions) == stream.piece.labels))
        return Run(result.indexes("drift"), right, len(result.labelled), seconds / rounds)

    def memory(self, case: Case, values: Values) -> int:
        """RAM and flash on a device, with both conditions learnt."""
        model = self.configured(case.adapted, values)
        return model.ram + len(model.blob())


def _classified(case: Case, rows: np.ndarray, labels: np.ndarray, alarms: list[int]) -> tuple[int, int]:
    """Windows right, and labels read, by a linear classifier that learns anew from the windows after each alarm."""
    centre, sigma = case.known.mean(axis=0), case.known.std(axis=0) + 16

    def fitted(x: np.ndarray, y: np.ndarray) -> np.ndarray:
        if len(set(y)) == 1:
            return np.full(len(rows), y[0])
        return LogisticRegression(max_iter=1000).fit((x - centre) / sigma, y).predict((rows - centre) / sigma)

    predictions = fitted(case.known, case.training.labels).astype(object)
    read = np.zeros(len(rows), bool)
    for alarm in alarms:
        if not read[alarm]:
            lesson = slice(alarm, alarm + case.labels_a_concept)
            read[lesson] = True
            predictions[lesson.stop :] = fitted(rows[lesson], labels[lesson])[lesson.stop :]
    return int(np.sum(predictions == labels)), int(read.sum())


@dataclass(frozen=True)
class InPython(Method):
    make: Callable[..., Detector]
    """From the features that come before a stream, and the values."""

    def rehearse(self, case: Case, values: Values) -> Iterator[list[int]]:
        detector = self.make(case.known, **values)
        return (alarms_of(deepcopy(detector), rows) for rows in case.tuning_features)

    def run(self, case: Case, stream: Stream, values: Values) -> Run:
        """It starts from the windows just before the stream, as in tuning: a gap in time would look like a change."""
        detector, rows = self.make(case.features(case.interval), **values), case.features(stream.piece)
        begun = time.process_time()
        alarms = alarms_of(detector, rows)
        seconds = time.process_time() - begun
        return Run(alarms, *_classified(case, rows, stream.piece.labels, alarms), seconds)

    def memory(self, case: Case, values: Values) -> int:
        """The most that Python holds for it while it watches a sudden change."""
        rows = case.features(case.scored[0].piece)
        tracemalloc.start()
        try:
            detector = self.make(case.known, **values)
            tracemalloc.reset_peak()
            alarms_of(detector, rows)
            return tracemalloc.get_traced_memory()[1]
        finally:
            tracemalloc.stop()


def on_core(detector: Literal["driftlet", "paper"], fewest_quiet: float = FEWEST_QUIET_WINDOWS) -> OnCore:
    usual = Settings(detector=detector, quiet_windows=max(Settings().quiet_windows, fewest_quiet))
    votes, window = usual.vote_rule
    space = {"vote_window": Range(2, 32, log=True), "vote_share": Range(0.2, 1.0)}
    start = {"vote_window": window, "vote_share": votes / window}
    if detector == "driftlet":
        space["quiet_windows"] = Range(fewest_quiet, max(1e12, fewest_quiet), log=True)
        start["quiet_windows"] = usual.quiet_windows
    return OnCore(detector, space, start, detector)


def _watching(name: str, test: Callable[..., Any], **tuned: tuple[Range, float]) -> InPython:
    """A test of the K-means score. `tuned` gives each of its arguments a range and a starting value."""
    tuned |= {"clusters": (Range(2, 32, log=True), 8), "collect": (Range(30, 200, log=True), 100)}

    def make(known: np.ndarray, clusters: int, collect: int, **values: Any) -> Detector:
        return ScoreWatcher(known, test(**values), clusters, collect)

    return InPython(name, {key: v[0] for key, v in tuned.items()}, {key: v[1] for key, v in tuned.items()}, make)


def baselines() -> list[InPython]:
    drift = river("drift")

    def kswin(alpha: float, recent: int, older: int) -> Any:
        return drift.KSWIN(alpha, 2 * recent + older, recent, seed=0)

    return [
        InPython(
            "D3",
            {"old": Range(50, 250, log=True), "new": Range(15, 80, log=True), "auc": Range(0.65, 0.95)},
            {"old": 100, "new": 30, "auc": 0.8},
            D3,
        ),
        _watching("K-means", Threshold, limit=(Range(0.5, 6.0, log=True), 2.0), span=(Range(1, 48, log=True), 8)),
        _watching("ADWIN", drift.ADWIN, delta=(Range(1e-5, 0.9, log=True), 0.002), clock=(Range(1, 32, log=True), 8)),
        _watching(
            "KSWIN",
            kswin,
            alpha=(Range(1e-7, 1e-2, log=True), 1e-4),
            recent=(Range(10, 50, log=True), 30),
            older=(Range(1, 100, log=True), 40),
        ),
        _watching(
            "Page-Hinkley",
            drift.PageHinkley,
            delta=(Range(0.005, 2.0, log=True), 0.25),
            threshold=(Range(5.0, 200.0, log=True), 50.0),
        ),
    ]

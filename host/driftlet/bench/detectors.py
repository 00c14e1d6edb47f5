"""The comparison of drift detectors: each is tuned on some streams, and scored on later ones."""

import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from threadpoolctl import threadpool_limits

from driftlet.bench.baselines import D3, alarms_of
from driftlet.bench.cases import Case, build_cases, choose_pairs
from driftlet.bench.conditions import Conditions
from driftlet.bench.methods import Method, baselines, on_core
from driftlet.bench.scores import Score, best, score
from driftlet.bench.streams import KINDS, Stream
from driftlet.train.study import Values, run_study

_SLIDING_TESTS = 60


@dataclass(frozen=True)
class Result:
    """One detector on all the scored streams."""

    name: str
    values: Values
    """What tuning chose; empty for defaults."""
    by_kind: dict[str, Score]
    alarms: list[list[int]]
    """For each stream."""
    accuracy: float | None
    """None for one class."""
    labels: float
    """A stream."""
    seconds: float
    """A window."""
    memory: int

    @property
    def total(self) -> Score:
        return sum(self.by_kind.values(), Score())

    def to_json(self) -> dict[str, Any]:
        return {
            "name": self.name,
            **self.total.to_json(),
            "accuracy": self.accuracy,
            "labels_a_stream": self.labels,
            "microseconds_a_window": 1e6 * self.seconds,
            "memory_bytes": self.memory,
            "settings": self.values,
            "kinds": {kind: part.to_json() for kind, part in self.by_kind.items()},
            "alarms": self.alarms,
        }


@dataclass(frozen=True)
class Comparison:
    streams: list[tuple[str, Stream]]
    """Those that were scored, each with its case's name."""
    results: list[Result]
    """driftlet with its defaults comes first."""
    trials: int
    sliding_d3_seconds: float
    """A window, when the tuned D3 refits at every one."""
    simulated: bool
    notes: tuple[str, ...]

    @property
    def speed_ups(self) -> dict[str, float]:
        """driftlet's speed, as a multiple of D3's."""
        ours, d3 = self.results[0], next(result for result in self.results if result.name == "D3")
        return {"tuned_d3": d3.seconds / ours.seconds, "sliding_d3": self.sliding_d3_seconds / ours.seconds}

    def to_json(self) -> dict[str, Any]:
        return {
            "detectors": [result.to_json() for result in self.results],
            "streams": [
                {"pair": name, "kind": stream.kind, "windows": len(stream.piece), "changes": stream.changes}
                for name, stream in self.streams
            ],
            "trials": self.trials,
            "speed_up": self.speed_ups,
            "simulated": self.simulated,
            "notes": self.notes,
        }


def assess(name: str, method: Method, values: Values, cases: Sequence[Case]) -> Result:
    streams = [(case, stream) for case in cases for stream in case.scored]
    runs = [method.run(case, stream, values) for case, stream in streams]
    by_kind = dict.fromkeys(KINDS, Score())
    for (_, stream), run in zip(streams, runs, strict=True):
        by_kind[stream.kind] += score(run.alarms, stream.changes, len(stream.piece))
    windows = sum(part.windows for part in by_kind.values())
    return Result(
        name,
        values,
        by_kind,
        [run.alarms for run in runs],
        accuracy=sum(run.right for run in runs) / windows if len(cases[0].model.classes) > 1 else None,
        labels=sum(run.labels for run in runs) / len(runs),
        seconds=sum(run.seconds for run in runs) / windows,
        memory=method.memory(cases[0], values),
    )


def _time_sliding_d3(case: Case, values: Values) -> float:
    """Seconds for each window, on steady data."""
    rows = np.resize(case.known, (values["old"] + values["new"] - 1 + _SLIDING_TESTS, case.known.shape[1]))
    detector = D3(rows[: values["old"]], values["old"], values["new"], auc=1, step=1)
    alarms_of(detector, rows[values["old"] : -_SLIDING_TESTS])
    begun = time.process_time()
    alarms_of(detector, rows[-_SLIDING_TESTS:])
    return (time.process_time() - begun) / _SLIDING_TESTS


def compare_detectors(
    conditions: Conditions,
    pairs: int = 3,
    trials: int = 20,
    seed: int = 0,
    progress: Callable[[str], object] = lambda stage: None,
) -> Comparison:
    """Every detector gets `trials` of tuning. driftlet is also scored with none."""
    ours = on_core("driftlet")
    methods = [ours, on_core("paper"), *baselines()]
    with threadpool_limits(1):  # idle threads would count as CPU time
        cases = build_cases(conditions, choose_pairs(conditions, pairs, seed), seed, progress=progress)
        progress("Scoring driftlet with its defaults")
        results = [assess("driftlet", ours, {}, cases)]
        for method in methods:
            progress(f"Tuning and scoring {method.name}")
            values = best(run_study(method.search(cases, only_best=True), trials, seed=seed)).values
            results.append(assess("driftlet, tuned" if method is ours else method.name, method, values, cases))
        sliding = _time_sliding_d3(cases[0], next(result.values for result in results if result.name == "D3"))
    streams = [(case.name, stream) for case in cases for stream in case.scored]
    return Comparison(streams, results, trials, sliding, conditions.each[-1].simulated, conditions.notes)

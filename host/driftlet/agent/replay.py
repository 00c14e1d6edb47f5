"""The whole loop on a recording: the agent, and a device that is fed the windows."""

import contextlib
import json
import math
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from driftlet.agent.event_text import event_record
from driftlet.agent.labels import Question
from driftlet.agent.loop import Agent, Note, Report
from driftlet.agent.policy import Policy
from driftlet.data import UNLABELLED, Recording
from driftlet.device import Device, Event
from driftlet.device.messages import RESULT
from driftlet.model import Model
from driftlet.model.monitor import values_of
from driftlet.model.readout import rmse, to_targets

_PIECE = 1 << 15
"""Windows."""


@dataclass
class StreamLabels:
    """Answers from a stream's own labels, `delay` windows after it was asked."""

    length: int
    delay: int = 0
    seen: int = 0
    """Windows that the device has had."""
    offset: int = 0
    """The device's index of the stream's first window."""
    read: list[int] = field(default_factory=list)
    names: dict[str, int] = field(default_factory=lambda: {UNLABELLED: 0})
    due: dict[int, int] = field(default_factory=dict)

    def __post_init__(self) -> None:
        self.codes = np.zeros(self.length, np.uint8)

    def add(self, start: int, labels: np.ndarray) -> None:
        changes = np.flatnonzero(np.concatenate([[True], labels[1:] != labels[:-1]]))
        codes = [self.names.setdefault(label, len(self.names)) for label in labels[changes].tolist()]
        self.codes = self.codes.astype(np.min_scalar_type(len(self.names)), copy=False)
        self.codes[start : start + len(labels)] = np.repeat(codes, np.diff(changes, append=len(labels)))

    def answer(self, question: Question) -> Mapping[int, str]:
        names, answers = list(self.names), {}
        for sample in question.samples:
            if self.due.setdefault(sample.index, self.seen + self.delay) <= self.seen:
                del self.due[sample.index]
                answers[sample.index] = label = names[self.codes[sample.index - self.offset]]
                self.read += [sample.index - self.offset] * bool(label)
        return answers

    @property
    def next_due(self) -> int:
        return min((due for due in self.due.values() if due > self.seen), default=self.length)


@dataclass(frozen=True)
class Replay:
    """What happened."""

    model: Model
    """As the agent left it."""
    events: list[dict[str, Any]]
    """As `event_record` gives them."""
    results: np.ndarray
    """A `device.messages.RESULT` for each window, in the core's own units."""
    labelled: list[int]
    """The windows whose label was read."""
    accuracy: float | None
    """Over the usable windows that have a label, if any do."""
    values: np.ndarray | None = None
    """A regression's prediction for each window; NaN where it was not usable."""
    rmse: float | None = None

    @property
    def predictions(self) -> list[Any]:
        """Class names; or a regression's values, with None where there is none."""
        return self._predicted(slice(None))

    def _predicted(self, part: slice) -> list[Any]:
        if self.values is not None:
            return [None if math.isnan(value) else value for value in self.values[part].tolist()]
        return np.array(self.model.classes, object)[self.results["class_index"][part]].tolist()

    def indexes(self, kind: str) -> list[int]:
        return [event["index"] for event in self.events if event["kind"] == kind]

    def _summary(self) -> dict[str, Any]:
        edges = np.flatnonzero(np.diff(self.results["drifted"], prepend=False, append=False))
        return {
            "events": self.events,
            "labelled": self.labelled,
            "drifted": edges.reshape(-1, 2).tolist(),
            "accuracy": self.accuracy,
            **({"rmse": self.rmse} if self.model.target else {}),
            "concepts": len(self.model.concepts),
        }

    def to_json(self) -> dict[str, Any]:
        return {**self._summary(), "predictions": self.predictions}

    def json_text(self) -> Iterator[str]:
        """`to_json` as text, in pieces: whole, it would take more memory than all the rest of a long replay."""
        yield json.dumps(self._summary())[:-1] + ', "predictions": ['
        for at, part in enumerate(_pieces(len(self.results))):
            yield ", " * bool(at) + json.dumps(self._predicted(part))[1:-1]
        yield "]}"


def _pieces(length: int) -> Iterator[slice]:
    return (slice(start, start + _PIECE) for start in range(0, length, _PIECE))


def _accuracy(classes: tuple[str, ...], labels: StreamLabels, results: np.ndarray) -> float | None:
    indexes, right, scored = np.array([classes.index(name) if name in classes else -1 for name in labels.names]), 0, 0
    for part in _pieces(len(results)):
        counts = (labels.codes[part] > 0) & results["usable"][part]
        right += int(np.sum(counts & (indexes[labels.codes[part]] == results["class_index"][part])))
        scored += int(counts.sum())
    return right / scored if scored else None


def replay(
    model: Model,
    stream: Recording,
    policy: Policy | None = None,
    *,
    label_delay: int = 0,
    clusters: int = 0,
    traces: bool = True,
    device: Device | None = None,
    watch: Callable[[dict[str, Any] | Note], object] = lambda news: None,
) -> Replay:
    """Runs `stream` through `device`, by default one in this process. `watch` hears each event and note.

    With `clusters`, that device uploads summaries in place of samples. Without `traces`, the results leave out
    what only a plot needs.
    """
    events: list[dict[str, Any]] = []
    fields = list(RESULT.fields or ()) if traces else ["class_index", "drifted", "usable"]
    results = np.empty(stream.length, [(name, RESULT[name]) for name in fields])
    labels = StreamLabels(stream.length, label_delay)
    values = np.full(stream.length if model.target else 0, np.nan)

    def report(news: Report) -> None:
        if isinstance(news, Event):
            events.append(event_record(news, agent.model) | {"index": news.index - labels.offset})
            watch(events[-1])
        elif isinstance(news, Note):
            watch(news)

    blob, start_at = model.blob(), model.resident[-1]
    with contextlib.nullcontext(device) if device else Device.in_process(blob, start_at, clusters) as fed:
        fed.pause_sensor()
        labels.offset = fed.info().windows
        agent = Agent(model, fed, labels, policy, report)
        for batch in stream.batches():
            start = labels.seen
            labels.add(start, batch.labels)
            while labels.seen < start + len(batch.labels):
                part = slice(labels.seen - start, labels.next_due - start)
                done = fed.feed(batch.windows[part], batch.missing[part])
                results[labels.seen : labels.seen + len(done)] = done[fields]
                if model.target:
                    values[labels.seen : labels.seen + len(done)] = values_of(agent.model, done)
                labels.seen += len(done)
                agent.step()

    if model.target:
        targets = to_targets(labels.names)[labels.codes]
        known = ~np.isnan(values + targets)
        error = rmse(values[known], targets[known]) if known.any() else None
        return Replay(agent.model, events, results, sorted(labels.read), None, values, error)
    return Replay(agent.model, events, results, sorted(labels.read), _accuracy(agent.model.classes, labels, results))

"""A search's result for people and for programs: the Pareto front, and the model before and after."""

from dataclasses import asdict, dataclass
from typing import Any

import numpy as np

from driftlet.budget.latency import estimate_latency
from driftlet.budget.limits import network_bytes
from driftlet.budget.quantities import time_words
from driftlet.data.plurals import listing
from driftlet.model import Model
from driftlet.model.features import SignalFeatures, TableFeatures
from driftlet.train.first import Training
from driftlet.train.search import Candidate, Search

Table = tuple[tuple[str, ...], list[tuple[str, ...]]]
_NOTABLE_LOSS = 0.01


@dataclass(frozen=True)
class Point:
    """One model."""

    widths: tuple[int, ...]
    """From the features to the classes."""
    rank: int
    flash_bytes: int
    ram_bytes: int
    network_bytes: int
    latency_p95_ms: float
    accuracy: float | None
    fits: bool

    def cells(self) -> tuple[str, ...]:
        sizes = (f"{size:,}" for size in (self.flash_bytes, self.ram_bytes, self.network_bytes))
        accuracy = "-" if self.accuracy is None else f"{self.accuracy:.1%}"
        return "-".join(map(str, self.widths)), str(self.rank), *sizes, time_words(self.latency_p95_ms / 1e3), accuracy


_HEADINGS = ("widths", "rank", "flash", "RAM", "networks", "latency", "accuracy")


def _point(search: Search, model: Model, accuracy: float) -> Point:
    concept = model.concepts[0]
    layers = (*concept.encoder.network.layers, *concept.head.layers)
    return Point(
        (model.features.count, *(len(layer.bias) for layer in layers)),
        model.recipe.rank,
        len(model.blob()),
        model.ram,
        network_bytes(model),
        1e3 * estimate_latency(model, search.limits.timed_on).p95,
        accuracy if len(model.classes) > 1 else None,
        not search.limits.problems(model),
    )


def held_out_accuracy(training: Training) -> float:
    rows, truth = training.examples.rows[training.held_out], training.examples.classes[training.held_out]
    return float(np.mean(training.model.concepts[0].classify(rows) == truth))


def pareto_front(search: Search) -> list[Candidate]:
    """The candidates that no smaller one equals in both accuracy and features, from the smallest up."""
    front: list[Candidate] = []
    for own in sorted(search.candidates, key=lambda own: (len(own.model.blob()), -own.accuracy)):
        count = own.model.features.count
        if not any(other.accuracy >= own.accuracy and other.model.features.count >= count for other in front):
            front.append(own)
    return front


def front_words(search: Search) -> str:
    accuracy = f"Accuracy is on {search.checked:,} windows that they did not learn from. "
    return (
        f"Of {len(search.candidates)} candidates, these are the best for their size and features. "
        + accuracy * (len(search.best.model.classes) > 1)
        + f"Latency is the estimated p95 on {search.limits.timed_on.name}, and sizes are in bytes."
    )


def front_table(search: Search) -> Table:
    """The front, with the usual recipe and the chosen one even if they are not on it."""
    shown, rows = {*pareto_front(search), search.candidates[0], search.chosen}, []
    for own in sorted((own for own in search.candidates if own in shown), key=lambda own: len(own.model.blob())):
        marks = ["usual"] * (own is search.candidates[0]) + ["chosen"] * (own is search.chosen)
        marks += ["does not fit"] * bool(own.problems)
        rows.append((*_point(search, own.model, own.accuracy).cells(), ", ".join(marks)))
    return (*_HEADINGS, ""), rows


def _outcomes(search: Search) -> dict[str, tuple[Point, float]]:
    """With the smallest change that every mode notices."""
    return {
        name: (
            _point(search, own.model, held_out_accuracy(own)),
            round(own.model.size_of(max(own.smallest_changes)), 1),
        )
        for name, own in (("before", search.usual), ("after", search.best))
    }


def comparison_words(search: Search) -> str:
    if search.best is search.usual:
        return "The usual model fits, and no other did clearly better."
    count = search.usual.held_out.sum()
    return f"The usual model and the chosen one, on the last {count:,} windows, which had no part in the choice:"


def comparison_table(search: Search) -> Table | None:
    if search.best is search.usual:
        return None
    unit = search.best.model.unit
    rows = [(name, *point.cells(), f"{change} {unit}") for name, (point, change) in _outcomes(search).items()]
    return ("", *_HEADINGS, "notices"), rows


def losses(search: Search) -> list[str]:
    """What the smaller model has given up."""
    before, after, found = search.usual.model.features, search.best.model.features, []
    if isinstance(after, TableFeatures) and after.count < before.count:
        gone = [name for place, name in enumerate(after.sensor.channels) if place not in after.kept]
        found.append(f"It ignores {len(gone)} columns, and so misses a change in those alone: {listing(gone, 8)}.")
    if isinstance(after, SignalFeatures) and after.count < before.count:
        widest = max(high - low for low, high in after.bands) / (after.fft_size / 2)
        found.append(
            f"Its bands still cover the spectrum, but the widest takes {widest:.0%} of it, "
            "so a new tone must be louder to be noticed."
        )
    if (lost := held_out_accuracy(search.usual) - held_out_accuracy(search.best)) > _NOTABLE_LOSS:
        found.append(f"It is {100 * lost:.1f} points less accurate than the usual model.")
    return found


def search_record(search: Search) -> dict[str, Any]:
    """For JSON."""
    front = pareto_front(search)
    candidates = [
        {**asdict(_point(search, own.model, own.accuracy)), "on_front": own in front, "chosen": own is search.chosen}
        for own in search.candidates
    ]
    ends = {name: {**asdict(point), "smallest_change": change} for name, (point, change) in _outcomes(search).items()}
    return {"candidates": candidates, **ends, "losses": losses(search)}

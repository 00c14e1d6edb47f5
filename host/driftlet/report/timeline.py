"""What a device made of its windows, over time. The plot's size does not grow with their number."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import FigureBase
from matplotlib.patches import Patch
from matplotlib.ticker import StrMethodFormatter

from driftlet.agent.replay import Replay
from driftlet.data import Sensor
from driftlet.report.style import AMBER, BLUE, FAINT, GREEN, GREY, INK, PURPLE, RED, colour, label

CAPTION = (
    "Evidence is how sure the device is that something has changed: when it stays over the limit, the device raises "
    "drift, and the plot is red until the episode ends. Severity is then the distance from the first training."
)
HEIGHT = 6.0
LIMIT = 256
"""Of evidence, as the device gives it."""
MARKS = {
    "drift": ("v", RED),
    "escalate": ("^", RED),
    "deploy": ("s", GREEN),
    "recall": ("D", BLUE),
    "dismiss": ("o", GREY),
    "sensor-fault": ("X", PURPLE),
    "offline": ("x", GREY),
    "anomaly": ("|", AMBER),
}
"""The marker and colour of each kind of event that is drawn."""
_STEPS = 700
_CLASS_STEPS = 140
_MOST_CLASSES = 9
_MOST_EVIDENCE = 1.5
_UNITS = (("days", 86_400), ("hours", 3600), ("minutes", 60), ("seconds", 1))


def draw_events(axes: Axes, places: dict[str, np.ndarray], span: tuple[float, float]) -> None:
    """One lane for each kind of event. Marks that would hide one another are drawn once."""
    kinds = [kind for kind in MARKS if len(places.get(kind, ()))] + [kind for kind in places if kind not in MARKS]
    step = (span[1] - span[0]) / _STEPS
    for lane, kind in enumerate(kinds):
        marker, tint = MARKS.get(kind, ("*", INK))
        apart = places[kind][np.unique((places[kind] - span[0]) // step, return_index=True)[1]]
        axes.plot(apart, np.full(len(apart), lane), marker, color=tint, markersize=6, clip_on=False)
    axes.set_yticks(range(len(kinds)), map(label, kinds), color=INK)
    axes.set(xlim=span, ylim=(max(len(kinds), 1) - 0.4, -0.6))
    if not kinds:
        axes.text(0.5, 0.5, "no events", transform=axes.transAxes, ha="center", va="center", color=GREY)


def draw_level(axes: Axes, edges: np.ndarray, usual: np.ndarray, most: np.ndarray, name: str) -> None:
    axes.stairs(most, edges, fill=True, color=BLUE, alpha=0.22, linewidth=0)
    axes.stairs(usual, edges, baseline=None, color=BLUE, linewidth=1.1)
    axes.set_ylabel(name)
    axes.set_ylim(0, max(1.1 * most.max(), 1))


def draw_evidence(axes: Axes, edges: np.ndarray, usual: np.ndarray, most: np.ndarray) -> None:
    """`usual` and `most` are as the device gives them."""
    top = _MOST_EVIDENCE
    draw_level(axes, edges, np.minimum(usual / LIMIT, top), np.minimum(most / LIMIT, top), "evidence")
    axes.axhline(1, color=RED, linewidth=1, linestyle="--")
    axes.set_ylim(0, top * 1.1)
    axes.set_yticks([0, 1], ["0", "limit"])


def shade(axes: Axes, edges: np.ndarray, chosen: np.ndarray, tint: str, alpha: float) -> None:
    """Colours the chosen steps, from top to bottom."""
    spans = edges[np.flatnonzero(np.diff(chosen, prepend=False, append=False))].reshape(-1, 2)
    bars, transform = [(start, end - start) for start, end in spans], axes.get_xaxis_transform()
    axes.broken_barh(bars, (0, 1), color=tint, alpha=alpha, linewidth=0, transform=transform)


def time_scale(sensor: Sensor, windows: int) -> tuple[float, str]:
    """What one window is on the plot's axis, and the axis's name."""
    if not sensor.rate_hz:
        return 1, "window" if sensor.kind == "signal" else "row"
    seconds = sensor.window / sensor.rate_hz
    name, length = next((unit for unit in _UNITS if windows * seconds >= 3 * unit[1]), _UNITS[-1])
    return seconds / length, name


def _cuts(count: int, steps: int) -> np.ndarray:
    return np.linspace(0, count, min(count, steps) + 1).astype(int)


def _means(values: np.ndarray, cuts: np.ndarray) -> np.ndarray:
    return np.add.reduceat(values, cuts[:-1], dtype=float) / np.diff(cuts)


def _draw_classes(axes: Axes, results: np.ndarray, names: Sequence[str], scale: float) -> None:
    cuts, classes, usable = _cuts(len(results), _CLASS_STEPS), results["class_index"], results["usable"]
    counts = np.bincount(classes[usable])
    shown = np.sort(np.argsort(-counts, kind="stable")[: min(_MOST_CLASSES, np.count_nonzero(counts))])
    layers = [(label(names[index]), colour(index), usable & (classes == index)) for index in shown.tolist()]
    layers += [("other classes", GREY, usable & ~np.isin(classes, shown)), ("no usable readings", FAINT, ~usable)]
    floor, keys = np.zeros(len(cuts) - 1), list[tuple[Any, str]]()
    for name, tint, members in layers:
        if members.any():
            top = floor + _means(members, cuts)
            axes.stairs(top, cuts * scale, baseline=floor, fill=True, color=tint, linewidth=0)
            keys.append((Patch(color=tint), name))
            floor = top
    axes.set(ylabel="class", ylim=(0, 1), yticks=[])
    axes.figure.legend(*zip(*keys, strict=True), loc="outside lower center", ncols=min(len(keys), 5))


def draw_replay(figure: FigureBase, replay: Replay) -> list[Axes]:
    """Gives the panels, from the top: events, evidence, severity, concept and class."""
    results, model = replay.results, replay.model
    scale, axis_name = time_scale(model.sensor, len(results))
    cuts = _cuts(len(results), _STEPS)
    edges = cuts * scale
    places = {kind: np.array(replay.indexes(kind)) * scale for kind in MARKS}
    lanes = sum(len(found) > 0 for found in places.values())
    panels = figure.subplots(5, sharex=True, height_ratios=[max(lanes, 2) * 0.2, 1.2, 1.2, 0.55, 0.7])
    events, evidence, severity, concepts, classes = panels

    def levels(field: str) -> tuple[np.ndarray, np.ndarray]:
        return _means(results[field], cuts), np.maximum.reduceat(results[field], cuts[:-1])

    draw_events(events, places, (0, edges[-1]))
    draw_evidence(evidence, edges, *levels("evidence"))
    usual, most = levels("severity")
    draw_level(severity, edges, usual * model.size_of(1), most * model.size_of(1), f"severity ({model.unit})")
    concepts.stairs(results["concept_id"][cuts[1:] - 1], edges, baseline=None, color=INK, linewidth=1.4)
    concepts.set(ylabel="concept", ylim=(-0.4, max(len(model.concepts), 2) - 0.6))
    concepts.locator_params("y", integer=True, nbins=3)
    _draw_classes(classes, results, model.classes, scale)
    drifted = np.logical_or.reduceat(results["drifted"], cuts[:-1])
    for axes in (events, evidence, severity, concepts):
        shade(axes, edges, drifted, RED, 0.1)
        axes.tick_params(bottom=False)
    classes.set_xlabel(axis_name)
    classes.xaxis.set_major_formatter(StrMethodFormatter("{x:,.10g}"))
    figure.align_ylabels()
    return list(panels)

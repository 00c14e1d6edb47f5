"""Features as a person reads them: a signal's spectrum, or a table's columns."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import FigureBase
from matplotlib.ticker import StrMethodFormatter

from driftlet.data.recording import UNTRIMMED
from driftlet.model import Concept, Mode, Model
from driftlet.model.features import SignalFeatures
from driftlet.report.style import BLUE, RED, colour, label

_MOST_CHANNELS = 4
_MOST_COLUMNS = 16
_MOST_IN_LEGEND = 12
_DASHES = ("-", "--", ":", "-.")


@dataclass(frozen=True)
class Curve:
    name: str
    rows: np.ndarray
    """int16 features. Their median is drawn, in a band that holds eight windows in ten."""
    colour: str
    dashes: str = "-"


def height(model: Model) -> float:
    """Inches that these plots need."""
    if isinstance(model.features, SignalFeatures):
        return 1.2 + 1.7 * min(len(model.sensor.channels), _MOST_CHANNELS)
    return 1.0 + 0.24 * min(model.features.count, _MOST_COLUMNS)


def caption(model: Model) -> str:
    """How to read them."""
    is_signal = isinstance(model.features, SignalFeatures)
    count, most = len(model.sensor.channels), _MOST_CHANNELS if is_signal else _MOST_COLUMNS
    chosen = f" Shown are the {most} of {count} {'channels' if is_signal else 'columns'} that differ most."
    if is_signal:
        usual = "A line is the usual level, and its band holds eight windows in ten. 6 dB is twice the amplitude."
    else:
        usual = "A dot is the usual value, and its bar holds eight rows in ten. A sigma is the spread in training."
    return usual + chosen * (count > most)


def mode_names(model: Model, concept: Concept) -> list[str]:
    """Each mode's class, numbered where the class has several."""
    classes = [mode.class_index for mode in concept.modes]
    return [
        label(model.classes[index])
        + (f" ({classes[: at + 1].count(index)})" if classes.count(index) > 1 else "")
        + ", at rest" * concept.modes[at].idle
        for at, index in enumerate(classes)
    ]


def draw_modes(figure: FigureBase, model: Model, concept: Concept) -> None:
    curves, classes = [], [mode.class_index for mode in concept.modes]
    for at, (name, mode) in enumerate(zip(mode_names(model, concept), concept.modes, strict=True)):
        dashes = _DASHES[classes[:at].count(mode.class_index) % len(_DASHES)]
        curves.append(Curve(name, mode.exemplars, colour(mode.class_index), dashes))
    draw_curves(figure, model, curves)


def draw_change(figure: FigureBase, model: Model, before: np.ndarray, after: np.ndarray, name: str = "before") -> None:
    draw_curves(figure, model, [Curve(name, before, BLUE), Curve("after", after, RED)])


def nearest_mode(concept: Concept, class_index: int, rows: np.ndarray) -> Mode:
    """Of that class, if the concept has it."""
    modes = [mode for mode in concept.modes if mode.class_index == class_index] or concept.modes
    usual = np.median(rows, axis=0)
    return min(modes, key=lambda mode: float(np.linalg.norm(mode.centroid - usual)))


def draw_curves(figure: FigureBase, model: Model, curves: Sequence[Curve]) -> None:
    levels = np.array([np.quantile(curve.rows, [0.1, 0.5, 0.9], axis=0) for curve in curves]) * model.size_of(1)
    if isinstance(model.features, SignalFeatures):
        axes = _draw_spectra(figure, model.features, curves, levels)
    else:
        axes = _draw_columns(figure, model, curves, levels)
    shown = min(len(curves), _MOST_IN_LEGEND)
    names = [curve.name for curve in curves[:shown]]
    figure.legend(axes.lines[:shown], names, loc="outside upper right", ncols=min(shown, 4))


def _most_different(medians: np.ndarray, most: int) -> np.ndarray:
    """Of (curves, things, ...), the things in which the curves lie furthest apart."""
    spread = np.ptp(medians, axis=0).reshape(medians.shape[1], -1).max(axis=1)
    return np.sort(np.argsort(-spread, kind="stable")[:most])


def _draw_spectra(figure: FigureBase, features: SignalFeatures, curves: Sequence[Curve], levels: np.ndarray) -> Axes:
    sensor, bands = features.sensor, len(features.bands)
    levels = levels[..., : len(sensor.channels) * bands].reshape(len(curves), 3, -1, bands)
    gains = np.array(sensor.trims or [UNTRIMMED])[:, 1:]
    levels = levels - 20 * np.log10(gains * (sensor.counts_per_unit or 1))
    frequencies = (np.mean(features.bands, axis=1) - 0.5) / features.fft_size * (sensor.rate_hz or 100)
    channels = _most_different(levels[:, 1], _MOST_CHANNELS)
    panels = figure.subplots(len(channels), sharex=True, squeeze=False)[:, 0]
    for axes, channel in zip(panels, channels, strict=True):
        for curve, (low, usual, high) in zip(curves, levels[:, :, channel], strict=True):
            axes.plot(frequencies, usual, curve.dashes, color=curve.colour)
            if len(curves) <= _MOST_IN_LEGEND:
                axes.fill_between(frequencies, low, high, color=curve.colour, alpha=0.13, linewidth=0)
        axes.set_ylabel("level (dB)")
        if len(sensor.channels) > 1:
            axes.set_title(label(sensor.channels[channel]))
    axes.set_xlim(0, (sensor.rate_hz or 100) / 2)
    axes.xaxis.set_major_formatter(StrMethodFormatter("{x:,g}"))
    axes.set_xlabel("frequency (Hz)" if sensor.rate_hz else "frequency (% of the sample rate)")
    return axes


def _draw_columns(figure: FigureBase, model: Model, curves: Sequence[Curve], levels: np.ndarray) -> Axes:
    columns, axes = _most_different(levels[:, 1], _MOST_COLUMNS), figure.subplots()
    for at, (curve, (low, usual, high)) in enumerate(zip(curves, levels[..., columns], strict=True)):
        places = np.arange(len(columns)) + 0.6 * ((at + 0.5) / len(curves) - 0.5)
        axes.plot(usual, places, "o", color=curve.colour, markersize=4)
        axes.hlines(places, low, high, color=curve.colour, alpha=0.4)
    axes.set_yticks(range(len(columns)), [label(model.features.describe(column)) for column in columns])
    axes.invert_yaxis()
    axes.set_xlabel("distance from the training average (sigma)")
    return axes

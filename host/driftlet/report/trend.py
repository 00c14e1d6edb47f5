"""A live device's evidence, severity and events, against the clock."""

from datetime import datetime

import numpy as np
from matplotlib import dates
from matplotlib.figure import FigureBase

from driftlet.report.style import FAINT, RED
from driftlet.report.timeline import LIMIT, draw_events, draw_evidence, draw_level, shade

_STEPS = 480
_SHORTEST_STEP = 75
"""Seconds: a little more than lies between two points."""


def draw_trend(
    figure: FigureBase, points: np.ndarray, marks: dict[str, np.ndarray], span: tuple[float, float], unit: str | None
) -> None:
    """`points` are rows of time, evidence (1 at the limit), severity and whether it was drifted.

    Times are seconds since 1970. Stretches with no point are grey, so that silence does not look like health.
    """
    edges = np.linspace(*span, min(_STEPS, int((span[1] - span[0]) / _SHORTEST_STEP)) + 1)
    points = points[points[:, 0] >= span[0]]
    steps = (np.searchsorted(edges, points[:, 0], "right") - 1).clip(max=len(edges) - 2)
    counts = np.bincount(steps, minlength=len(edges) - 1)
    sums, most = np.zeros((2, len(counts), 3))
    np.add.at(sums, steps, points[:, 1:])
    np.maximum.at(most, steps, points[:, 1:])
    usual = np.where(counts[:, None], sums / counts[:, None].clip(1), np.nan)

    def days(seconds: np.ndarray) -> np.ndarray:
        return seconds / 86_400 + dates.date2num(np.datetime64(0, "s"))  # type: ignore[no-untyped-call]

    edges, lanes = days(edges), max(len(marks), 2) * 0.2
    events, evidence, severity = figure.subplots(3, sharex=True, height_ratios=[lanes, 1.1, 1.1])
    draw_events(events, {kind: days(times.clip(max=span[1])) for kind, times in marks.items()}, (edges[0], edges[-1]))
    draw_evidence(evidence, edges, LIMIT * usual[:, 0], LIMIT * most[:, 0])
    draw_level(severity, edges, usual[:, 1], most[:, 1], f"severity ({unit})" if unit else "severity")
    for axes in (evidence, severity):
        shade(axes, edges, most[:, 2] > 0, RED, 0.1)
        shade(axes, edges, counts == 0, FAINT, 0.7)
    zone = datetime.now().astimezone().tzinfo
    locator = dates.AutoDateLocator(zone)  # type: ignore[no-untyped-call]
    formatter = dates.ConciseDateFormatter(locator, zone)  # type: ignore[no-untyped-call]
    severity.xaxis.set(major_locator=locator, major_formatter=formatter)
    figure.align_ylabels()

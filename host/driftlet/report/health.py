"""Plots and a page of a health check."""

from collections import Counter
from collections.abc import Sequence

import numpy as np
from matplotlib import dates
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from driftlet.health import Column, Findings, Metric
from driftlet.health.distances import shares
from driftlet.health.periods import spell_length
from driftlet.health.tables import BINS
from driftlet.report.page import Page
from driftlet.report.style import BLUE, GREY, RED, label

CAPTION = (
    "The shaded band is what was expected, and a red mark is an alert. Where there is no band, nothing was checked."
)
_MOST_PLOTS, _MOST_ROWS, _MOST_CATEGORIES = 12, 200, 8
_MANY = 400
"""Periods, above which dots would merge, and shapes are better drawn as a bitmap."""


def columns_by_concern(findings: Findings) -> list[tuple[str | None, int]]:
    """Each column, or None for the number of rows, with its number of alerts. Those with any come first."""
    counts = Counter(alert.column for alert in findings.alerts)
    names = [*(column.name for column in findings.history.columns), None]
    return [(name, counts[name]) for name in sorted(names, key=lambda name: not counts[name])]


def _shown(findings: Findings, name: str | None) -> list[Metric]:
    own = [metric for metric in findings.metrics if metric.column == name]
    return [m for m in own if m.monitor in ("mean", "distribution") or m.outside.any()] or own[:1]


def _histograms(findings: Findings, name: str | None) -> Column | None:
    column = findings.history.column(name) if name else None
    return column if column and column.present.max() > 1 and column.bins != ("usable",) else None


def height(findings: Findings, name: str | None) -> float:
    return 0.5 + 1.7 * max(len(_shown(findings, name)) + bool(_histograms(findings, name)), 1)


def _draw_metric(axes: Axes, edges: np.ndarray, metric: Metric, marked: Sequence[int]) -> None:
    middles, many = (edges[1:] + edges[:-1]) / 2, len(edges) > _MANY
    # A band that is still wide from a short history must not squash the values.
    edge = [np.median(side[np.isfinite(side)]) for side in (metric.low, metric.high) if np.isfinite(side).any()]
    known = np.concatenate([metric.values[~np.isnan(metric.values)], edge]) if edge else np.zeros(1)
    room = 0.1 * np.ptp(known)
    floor = known.min() - room if metric.monitor in ("mean", "highest", "lowest") else 0
    sides = (np.where(metric.checked, side, np.nan) for side in (metric.low, metric.high))
    low, high = (np.repeat(side.clip(floor, known.max() + room), 2) for side in sides)
    axes.fill_between(np.repeat(edges, 2)[1:-1], low, high, color=BLUE, alpha=0.15, linewidth=0, rasterized=many)
    axes.plot(middles, metric.values, color=BLUE, marker="" if many else ".", markersize=4, linewidth=1)
    flagged = np.union1d(np.flatnonzero(metric.outside), marked).astype(int)
    axes.plot(middles[flagged], metric.values[flagged], "o", color=RED, markersize=5)
    axes.set_title(label(metric.title, 80) + (f" ({label(metric.unit)})" if metric.unit else ""))


def _draw_histograms(axes: Axes, edges: np.ndarray, column: Column) -> None:
    used, counts = np.flatnonzero(column.counts.any(axis=0)), shares(column.counts)
    if column.is_categorical:
        used = used[:_MOST_CATEGORIES]
        rows, counts = np.arange(len(used) + 1) - 0.5, counts[:, used]
        axes.set_yticks(range(len(used)), [label(str(column.bins[at]), 16) for at in used])
    else:
        used = np.arange(used[0], used[-1] + 1)
        centres, counts = np.array(column.bins)[used], counts[:, used]
        step = np.diff(centres)[0] if len(centres) > 1 else 1
        if np.allclose(np.diff(centres), step):
            rows = np.append(centres, centres[-1] + step) - step / 2
        else:  # bins of unlike widths would show as stripes
            rows = np.linspace(centres[0], centres[-1], BINS // 2 + 1)
            counts = counts @ np.eye(BINS // 2)[np.searchsorted(rows[1:-1], centres)]
    axes.pcolormesh(edges, rows, counts.T, cmap="Blues", vmin=0, rasterized=True)
    axes.set_title(f"the values of {label(column.name, 60)}; darker is more often")
    axes.grid(False)


def draw_column(figure: Figure, findings: Findings, name: str | None) -> None:
    """Its main metrics, any other that raised an alert, and its histograms over time."""
    history, metrics, column = findings.history, _shown(findings, name), _histograms(findings, name)
    edges = dates.date2num(history.edges.tz_localize(None).to_numpy())  # type: ignore[no-untyped-call]
    panels = figure.subplots(max(len(metrics) + bool(column), 1), sharex=True, squeeze=False)[:, 0]
    for axes, metric in zip(panels, metrics, strict=False):
        bandless = {"mean": "creep", "volume": "silent"}.get(metric.monitor)
        times = [alert.time for alert in findings.alerts if (alert.column, alert.monitor) == (name, bandless)]
        _draw_metric(axes, edges, metric, [int(history.edges.searchsorted(time)) for time in times])
    if column:
        _draw_histograms(panels[-1], edges, column)
    elif not metrics:
        panels[0].text(0.5, 0.5, "Too few values so far.", color=GREY, ha="center", transform=panels[0].transAxes)
    locator = dates.AutoDateLocator()  # type: ignore[no-untyped-call]
    formatter = dates.ConciseDateFormatter(locator)  # type: ignore[no-untyped-call]
    panels[-1].xaxis.set(major_locator=locator, major_formatter=formatter)
    panels[-1].set_xlim(edges[0], edges[-1])


def health_page(title: str, results: Sequence[Findings]) -> Page:
    page, plots = Page(title), 0
    for findings in sorted(results, key=lambda findings: not findings.alerts):
        history = findings.history
        if len(results) > 1:
            page.heading(history.name)
        period = spell_length(history.length)
        page.facts(
            {"alerts": len(findings.alerts), f"periods of {period}": len(history.rows), "checked": findings.checked}
        )
        page.notes(findings.notes)
        if latest := findings.alerts[-_MOST_ROWS:]:
            page.table(("from", "monitor", "what"), [(history.spell(a.time), a.monitor, a.text) for a in latest])
        for name, count in columns_by_concern(findings):
            if plots < _MOST_PLOTS and (count or len(results) == 1):
                plots += 1
                with page.plot(CAPTION, height=height(findings, name)) as figure:
                    draw_column(figure, findings, name)
    return page

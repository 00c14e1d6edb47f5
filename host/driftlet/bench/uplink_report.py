"""Accuracy against bytes sent, as a table, sentences and a plot."""

from pathlib import Path

from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter

from driftlet.bench.presentation import Table, save_picture
from driftlet.bench.uplink import Uplinks
from driftlet.model.compact import METHODS
from driftlet.report.page import Page
from driftlet.report.style import GREY, INK, colour

_HEIGHT = 4.6
_CLOSE = 0.02
_NAMES = {
    "raw": "raw rows",
    "random": "random rows",
    "cg": "centroids (CG)",
    "ecg": "centroids and spreads (ECG)",
    "md": "mock data (MD)",
    "pca": "PCA",
    "dct": "DCT",
    "cvae": "conditional VAE",
}


def table(uplinks: Uplinks) -> Table:
    raw, several = uplinks.points[0].accuracy, uplinks.repeats > 1
    rows = [
        [_NAMES[p.method], f"{p.bytes:,}", f"{p.share:.1%}", f"{p.accuracy:.1%}", f"{100 * (p.accuracy - raw):+.1f}"]
        + [f"{p.worst:.1%}"] * several
        for p in uplinks.points
    ]
    return ["sent", "bytes", "of raw", "accuracy", "points"] + ["worst run"] * several, rows


def explanation(uplinks: Uplinks) -> list[str]:
    raw = uplinks.points[0]
    best = min((p for p in uplinks.points if p.accuracy >= raw.accuracy - _CLOSE), key=lambda p: p.bytes)
    return [
        f"The fewest bytes within {100 * _CLOSE:.0f} points of the raw rows: {_NAMES[best.method]}, {best.bytes:,} B, "
        f"which is {best.share:.1%} of theirs.",
        f"Each stands for {uplinks.sent:,} windows, at {uplinks.bits} bits a value, with its header and CRC. The "
        f"device's int8 networks learnt from it alone, and were tried on {uplinks.held_out:,} other windows.",
    ]


def _draw(uplinks: Uplinks, figure: Figure) -> None:
    axes, raw = figure.subplots(), uplinks.points[0]
    axes.axhline(raw.accuracy, color=INK, linewidth=0.8)
    looks = [(INK, "*"), (GREY, "x--"), *((colour(at), f"{marker}-") for at, marker in enumerate("osD^vP"))]
    for method, (shade, style) in zip(METHODS, looks, strict=True):
        if points := [point for point in uplinks.points if point.method == method]:
            axes.plot([p.bytes for p in points], [p.accuracy for p in points], style, color=shade, label=_NAMES[method])
    axes.set(title="Accuracy: higher and further left is better", xscale="log", xlabel="bytes sent")
    axes.xaxis.set_major_formatter("{x:,.0f}")
    axes.yaxis.set_major_formatter(PercentFormatter(1))
    figure.legend(loc="outside right upper")


def save_plot(uplinks: Uplinks, path: Path) -> None:
    save_picture(lambda figure: _draw(uplinks, figure), _HEIGHT, path)


def page(uplinks: Uplinks) -> Page:
    page = Page("Accuracy against bytes sent")
    for line in (*uplinks.notes, *explanation(uplinks)):
        page.text(line)
    with page.plot("The line marks the raw rows.", height=_HEIGHT) as figure:
        _draw(uplinks, figure)
    page.table(*table(uplinks))
    return page

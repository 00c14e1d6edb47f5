"""The comparison of detectors, as tables, sentences and plots."""

from collections.abc import Sequence
from pathlib import Path

from matplotlib.figure import Figure

from driftlet.bench.detectors import Comparison, Result
from driftlet.bench.presentation import Table, or_dash, rounded, save_picture, size_words
from driftlet.bench.streams import KINDS
from driftlet.report.page import Page
from driftlet.report.style import AMBER, BLUE, GREY, INK, label

_BARS_HEIGHT = 4.8


def totals(results: Sequence[Result]) -> Table:
    rows = [
        [
            result.name,
            f"{result.total.mdr:.0%} ({result.total.missed}/{result.total.changes})",
            or_dash(result.total.mtd, ".1f"),
            str(result.total.false),
            or_dash(result.accuracy, ".1%"),
            f"{result.labels:.0f}",
            rounded(1e6 * result.seconds),
            size_words(result.memory),
        ]
        for result in results
    ]
    return ["detector", "MDR", "MTD", "false", "accuracy", "labels", "us/window", "memory"], rows


def kinds(results: Sequence[Result]) -> Table:
    rows = [
        [result.name, *(f"{or_dash(s.mtd, '.1f')} ({s.missed}, {s.false})" for s in result.by_kind.values())]
        for result in results
    ]
    return ["detector", *KINDS], rows


def explanation(comparison: Comparison) -> list[str]:
    total, faster = comparison.results[0].total, comparison.speed_ups
    return [
        f"{len(comparison.streams)} streams, {total.windows:,} windows, {total.changes} "
        f"{'simulated ' * comparison.simulated}changes. Every detector but the first had {comparison.trials} trials of "
        "tuning, on earlier windows.",
        "MDR is the share of changes missed, and MTD the mean number of windows until a change was found. Labels are "
        "those read in one stream. The steady streams hold a few knocks, and no change. Memory is flash and RAM on a "
        "device for driftlet and the paper's detector, and Python's peak, refitting included, for the others.",
        f"From features to alarm, driftlet (in C, with its networks) is {faster['tuned_d3']:,.0f} times as fast as the "
        f"tuned D3 (scikit-learn), and {faster['sliding_d3']:,.0f} times as fast as a D3 that refits at every window.",
    ]


def _draw_bars(comparison: Comparison, figure: Figure) -> None:
    results, (_, cells) = comparison.results, totals(comparison.results)
    panels: list[tuple[str, list[float], int | None]] = [
        ("Changes missed", [r.total.missed for r in results], 1),
        ("Windows until a change is found", [r.total.mtd or 0 for r in results], 2),
        ("False alarms", [r.total.false for r in results], 3),
        ("Windows given the wrong class", [1 - (1 if r.accuracy is None else r.accuracy) for r in results], None),
        ("Microseconds a window", [r.seconds for r in results], 6),
        ("Memory", [r.memory for r in results], 7),
    ]
    colours = [BLUE if result.name.startswith("driftlet") else GREY for result in results]
    for axes, (title, values, column) in zip(figure.subplots(2, 3, sharey=True).flat, panels, strict=True):
        bars = axes.barh([result.name for result in results], values, color=colours)
        wrong = ["-" if r.accuracy is None else f"{1 - r.accuracy:.1%}" for r in results]
        axes.bar_label(bars, [row[column] for row in cells] if column else wrong, padding=3)
        axes.set(title=title, xticks=[], xlim=(0, 1.45 * max(values) or 1), ylim=(len(results) - 0.4, -0.6))
        axes.grid(False)
        axes.spines["bottom"].set_visible(False)
    figure.suptitle("Shorter is better" + " (simulated changes)" * comparison.simulated, x=0.01, ha="left")


def _draw_alarms(comparison: Comparison, first: int, figure: Figure) -> None:
    names = [result.name for result in comparison.results]
    for number, axes in enumerate(figure.subplots(len(KINDS), sharex=True), first):
        stream = comparison.streams[number][1]
        ends = [*(change.start for change in stream.changes[1::2]), len(stream.piece)]
        for change, end in zip(stream.changes[::2], ends, strict=False):
            axes.axvspan(change.start, change.settled, color=AMBER, alpha=0.12, linewidth=0)
            axes.axvspan(change.settled, end, color=AMBER, alpha=0.3, linewidth=0)
        for row, result in enumerate(comparison.results):
            alarms, colour = result.alarms[number], BLUE if result.name.startswith("driftlet") else INK
            axes.plot(alarms, [row] * len(alarms), "o", markersize=4, color=colour)
        axes.axvline(len(stream.piece), color=GREY, linewidth=0.8)
        axes.set_yticks(range(len(names)), names, fontsize=8)
        axes.set(title=stream.kind, ylim=(len(names) - 0.4, -0.6), xlim=(0, None), autoscalex_on=True)
        axes.grid(False, axis="x")
    axes.set(xlabel="window", xlim=(0, 1.01 * max(len(s.piece) for _, s in comparison.streams[first : number + 1])))


def save_plot(comparison: Comparison, path: Path) -> None:
    save_picture(lambda figure: _draw_bars(comparison, figure), _BARS_HEIGHT, path)


def page(comparison: Comparison) -> Page:
    page, ours = Page("Drift detectors compared"), comparison.results[0].total
    page.facts(
        {
            "changes that driftlet found": f"{len(ours.delays)} of {ours.changes}",
            "windows until it found one": or_dash(ours.mtd, ".1f"),
            "its false alarms": ours.false,
            "its speed against D3": f"{comparison.speed_ups['tuned_d3']:,.0f} times",
        }
    )
    for note in comparison.notes:
        page.text(note)
    with page.plot("Each detector on all the streams.", height=_BARS_HEIGHT) as figure:
        _draw_bars(comparison, figure)
    page.table(*totals(comparison.results))
    for line in explanation(comparison):
        page.text(line)
    page.heading("By kind of stream")
    page.text("Windows until a change was found, and in brackets the changes missed and the false alarms.")
    page.table(*kinds(comparison.results))
    page.heading("Every alarm")
    caption = (
        "A dot is an alarm. The second condition is shaded, more lightly while it comes in. "
        "A good detector has a dot just after each change, and none elsewhere."
    )
    for first in range(0, len(comparison.streams), len(KINDS)):
        page.heading(label(comparison.streams[first][0], 80), 3)
        with page.plot(caption, height=7.5) as figure:
            _draw_alarms(comparison, first, figure)
    page.heading("What tuning chose")
    settings = ((r.name, ", ".join(f"{k} {v:.3g}" for k, v in r.values.items())) for r in comparison.results[1:])
    page.table(["detector", "settings"], settings)
    return page

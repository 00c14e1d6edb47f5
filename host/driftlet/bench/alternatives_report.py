"""The comparison with other learners, as a table, sentences and a plot."""

from pathlib import Path

from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter

from driftlet.bench.alternatives import Standing, Standings, Supply
from driftlet.bench.presentation import Table, rounded, save_picture, size_words
from driftlet.report.page import Page
from driftlet.report.style import AMBER, BLUE, GREY

_HEIGHT = 4.6


def _supplies(standings: Standings) -> dict[Supply, str]:
    return {"none": "no labels", "few": f"{standings.results[0].labels:,} labels", "all": "every label"}


def _by_name(standings: Standings) -> dict[str, dict[Supply, Standing]]:
    methods: dict[str, dict[Supply, Standing]] = {}
    for result in standings.results:
        methods.setdefault(result.name, {})[result.supply] = result
    return methods


def table(standings: Standings) -> Table:
    def cells(run: Standing | None) -> list[str]:
        if run is None:
            return ["-"] * 3
        return [f"{run.accuracy:.1%}", rounded(run.microseconds_a_window), size_words(run.memory_bytes)]

    supplies = _supplies(standings)
    rows = [
        [name, *(cell for supply in supplies for cell in cells(runs.get(supply)))]
        for name, runs in _by_name(standings).items()
    ]
    return ["method", *(cell for title in supplies.values() for cell in (title, "us", "memory"))], rows


def explanation(standings: Standings) -> list[str]:
    ours, *others = standings.results
    few, every = (max((r for r in others if r.supply == s), key=lambda r: r.accuracy) for s in ("few", "all"))
    return [
        f"driftlet got {ours.accuracy:.1%} of {standings.windows:,} windows right, and read {ours.labels:,} labels. "
        f"With as many, evenly spread, the best of the others is {few.name}, at {few.accuracy:.1%}. "
        f"With every label it is {every.name}, at {every.accuracy:.1%}.",
        "us is microseconds of CPU time a window, with all learning and retraining. Memory is driftlet's flash and RAM "
        "on a device, and the size of another's saved state, with the rows that it keeps.",
    ]


def _draw(standings: Standings, figure: Figure) -> None:
    methods = _by_name(standings)
    accuracy, memory = figure.subplots(1, 2, sharey=True, width_ratios=(5, 2))
    looks = zip(_supplies(standings).items(), (GREY, BLUE, AMBER), "xoD", strict=True)
    for (supply, title), colour, marker in looks:
        runs = {row: runs[supply] for row, runs in enumerate(methods.values()) if supply in runs}
        accuracy.plot([run.accuracy for run in runs.values()], list(runs), marker, color=colour, label=title)
        memory.plot([run.memory_bytes / 1000 for run in runs.values()], list(runs), marker, color=colour)
    accuracy.axvline(standings.results[0].accuracy, color=BLUE, linewidth=0.8)
    accuracy.set_yticks(range(len(methods)), list(methods))
    accuracy.set(title="Accuracy: further right is better", ylim=(len(methods) - 0.4, -0.6))
    accuracy.xaxis.set_major_formatter(PercentFormatter(1, decimals=0))
    memory.set(title="Memory, kB: further left is better", xscale="log")
    memory.xaxis.set_major_formatter("{x:,g}")
    figure.legend(loc="outside lower center", ncols=3)


def save_plot(standings: Standings, path: Path) -> None:
    save_picture(lambda figure: _draw(standings, figure), _HEIGHT, path)


def page(standings: Standings) -> Page:
    page = Page("driftlet and other learners")
    for line in (*standings.notes, *explanation(standings)):
        page.text(line)
    with page.plot("The line marks driftlet. Dots read as many labels as it did.", height=_HEIGHT) as figure:
        _draw(standings, figure)
    page.table(*table(standings))
    return page

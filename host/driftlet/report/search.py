"""The part of a training report that shows a search."""

from matplotlib.axes import Axes
from matplotlib.ticker import LogLocator, NullFormatter, PercentFormatter, StrMethodFormatter

from driftlet.report.page import Page
from driftlet.report.style import GREY, INK, RED, colour
from driftlet.train import front
from driftlet.train.search import Candidate, Search

_CAPTION = (
    "Each dot is a candidate; up and to the left is better. A hollow one does not fit. The grey steps are the best "
    "that each size gave. More features show the detector more, so they decide between equals."
)


def _draw(axes: Axes, search: Search) -> None:
    several = len(search.best.model.classes) > 1

    def place(own: Candidate) -> tuple[int, float]:
        return len(own.model.blob()), own.accuracy if several else own.model.features.count

    sizes, heights = zip(*sorted(map(place, search.candidates)), strict=True)
    axes.step(sizes, [max(heights[: at + 1]) for at in range(len(heights))], where="post", color=GREY, linewidth=1)
    for index, count in enumerate(sorted({own.model.features.count for own in search.candidates})):
        axes.plot([], [], "o", color=colour(index), label=f"{count} features")
        for own in search.candidates:
            if own.model.features.count == count:
                axes.plot(*place(own), "o", color=colour(index), fillstyle="none" if own.problems else "full")
    for name, own, marker in (("usual", search.candidates[0], "s"), ("chosen", search.chosen, "o")):
        axes.plot(*place(own), marker, color=INK, fillstyle="none", markersize=13, label=name)
    if search.limits.flash:
        axes.axvline(search.limits.flash, color=RED, linestyle="--", linewidth=1, label="limit")
    axes.set(xscale="log", xlabel="flash (bytes)", ylabel="accuracy" if several else "features")
    axes.xaxis.set_major_locator(LogLocator(subs=(1, 2, 3, 5, 7)))
    axes.xaxis.set_major_formatter(StrMethodFormatter("{x:,.0f}"))
    axes.xaxis.set_minor_formatter(NullFormatter())
    if several:
        axes.yaxis.set_major_formatter(PercentFormatter(1))
        axes.set_ylim(min(axes.get_ylim()[0], 0.98), min(axes.get_ylim()[1], 1 + 0.08 * max(1 - min(heights), 0.02)))


def add_search(page: Page, search: Search) -> None:
    page.heading("The search for a model that fits")
    page.text(front.front_words(search))
    with page.plot(_CAPTION, height=4) as figure:
        _draw(figure.subplots(), search)
        figure.legend(loc="outside right upper", labelspacing=0.9)
    page.table(*front.front_table(search))
    page.text(front.comparison_words(search))
    if table := front.comparison_table(search):
        page.table(*table)
    for loss in front.losses(search):
        page.warning(loss)

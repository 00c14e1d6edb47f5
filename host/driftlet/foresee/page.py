"""The report: when each story ran, and the topics around it."""
# mypy: allow-untyped-calls

from collections.abc import Sequence

import numpy as np
from matplotlib import dates
from matplotlib.axes import Axes

from driftlet.foresee.stories import Reader, Story
from driftlet.foresee.topics import SAMPLE, Topic, around
from driftlet.report.page import Page
from driftlet.report.style import BLUE, GREY, INK, RED, label

_MOST_DRAWN = 30
_MOST_PERIODS = 400


def _counts(reader: Reader, story: Story, first: int, last: int) -> tuple[np.ndarray, np.ndarray]:
    """The edges of periods, as days, and the texts with the story's first term in each."""
    corpus, step = reader.corpus, (last - first) // _MOST_PERIODS + 1
    edges = np.array([reader.plan.every.start(period) for period in range(first, last + 1 + step, step)])
    times = corpus.seconds[corpus.having(story.column, range(len(corpus.texts)))]
    return dates.date2num(edges.astype("M8[s]")), np.diff(np.searchsorted(times, edges))


def _date_axis(axes: Axes) -> None:
    locator = dates.AutoDateLocator(minticks=3, maxticks=9)
    axes.xaxis.set(major_locator=locator, major_formatter=dates.ConciseDateFormatter(locator))


def _middle(story: Story) -> float:
    return float(dates.date2num(story.time + (story.end - story.time) / 2))


def _draw_lanes(axes: Axes, reader: Reader, stories: Sequence[Story]) -> None:
    lanes = {story.column: story for story in stories}
    for lane, story in enumerate(lanes.values()):
        edges, counts = _counts(reader, story, reader.periods[0], reader.periods[-1])
        axes.stairs(-lane + 0.8 * counts / counts.max(), edges, baseline=-lane, fill=True, color=BLUE, alpha=0.7)
        told = [_middle(other) for other in stories if other.column == story.column]
        axes.plot(told, [-lane] * len(told), "^", color=RED)
    axes.set_ylim(0.5 - len(lanes), 1)
    axes.set_yticks(-np.arange(len(lanes)), [label(story.terms[0]) for story in lanes.values()])
    _date_axis(axes)


def _draw_rise(axes: Axes, reader: Reader, story: Story) -> None:
    last = min(story.period + reader.plan.hold, reader.periods[-1])
    edges, counts = _counts(reader, story, max(story.period - reader.plan.past, reader.periods[0]), last)
    colours = np.where((edges[:-1] <= _middle(story)) & (_middle(story) < edges[1:]), RED, BLUE)
    axes.bar(edges[:-1], counts, 0.9 * np.diff(edges), align="edge", color=colours)
    axes.set_title(f"Texts with '{label(story.terms[0])}'")
    axes.yaxis.get_major_locator().set_params(integer=True)  # type: ignore[call-arg]
    _date_axis(axes)


def _draw_topics(axes: Axes, periods: dict[str, list[Topic]]) -> None:
    means = []
    for at, topics in enumerate(periods.values()):
        heights, shares = [topic.similarity for topic in topics], [topic.share for topic in topics]
        axes.scatter([at] * len(topics), heights, 500 * np.array(shares), RED if at == 1 else BLUE, alpha=0.4, lw=0)
        means.append(np.average(heights, weights=shares) if topics else np.nan)
        if topics:
            name = label(", ".join(topics[0].terms), 22)
            axes.annotate(name, (at, heights[0]), (0, 8), textcoords="offset points", ha="center", color=INK)
    axes.plot(means, color=GREY, marker="_")
    axes.set(xlim=(-0.6, 2.6), xticks=range(3), xticklabels=list(periods), title="Topics, by similarity to the concept")
    axes.margins(y=0.25)


def stories_page(reader: Reader, stories: Sequence[Story]) -> Page:
    page, corpus, drawn = Page(f"Stories about {reader.subject.phrase}"), reader.corpus, stories[-_MOST_DRAWN:]
    first, last = (f"{corpus.date(time):%Y-%m-%d}" for time in corpus.seconds[[0, -1]])
    page.facts({"stories": len(stories), "texts": f"{len(corpus.texts):,}", "from": first, "to": last})
    page.notes([*corpus.notes, *reader.warnings()])
    if stories:
        caption = "Texts with each story's first term, each lane to its own scale. A triangle is when it was told."
        with page.plot(caption, height=0.8 + 0.3 * len({story.column for story in drawn})) as figure:
            _draw_lanes(figure.subplots(), reader, drawn)
        rows = [[s.when, ", ".join(s.terms), s.texts, f"{s.expected:.1f}", f"{s.relevance:.2f}"] for s in stories]
        page.table(["period", "terms", "texts", "expected", "relevance"], rows)
    page.heading("The concept")
    terms = reader.description(reader.periods[-1]).terms
    page.text("In the last period, the phrase was widened by these terms." if terms else "No term widened the phrase.")
    sources = dict.fromkeys(terms.values())
    page.notes([f"{source}: {', '.join(term for term in terms if terms[term] == source)}" for source in sources])
    if len(drawn) < len(stories):
        page.text(f"Only the last {len(drawn)} stories are drawn.")
    for story in drawn:
        page.heading(f"{story.when}: {', '.join(story.terms[:4])}")
        page.notes(story.examples)
        caption = f"Red is the story's period. Circles are the topics of up to {SAMPLE} texts, and the line their mean."
        with page.plot(caption, height=2.5) as figure:
            rise, topics = figure.subplots(1, 2)
            _draw_rise(rise, reader, story)
            _draw_topics(topics, around(reader, story))
    return page

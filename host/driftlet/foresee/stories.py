"""Stories: terms that rise together in texts about the concept. A period is judged with no later text."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any, Literal

import numpy as np

from driftlet.foresee import rising
from driftlet.foresee.corpus import Corpus
from driftlet.foresee.description import Description, Subject
from driftlet.foresee.periods import Span
from driftlet.health.periods import WEEK

_RELEVANCE = (0.27, 0.35)
"""A term's texts must be nearer to the concept than nine in ten earlier texts, within these bounds."""
_USUAL_SAMPLE = 96
_SLOW = 3
"""Periods that are also tested as one, for a rise too slow to show in any of them."""
_DESCRIBED_FROM = 26 * WEEK
_SAMPLE = 12
"""Texts from which a term's relevance is judged."""
_DOUBT = 0.1
_FEWEST_A_PERIOD = 5
_MOST_TERMS = 8
_EXAMPLES = 3


@dataclass(frozen=True)
class Plan:
    every: Span = field(default_factory=lambda: Span(WEEK))
    rule: Literal["binomial", "paper"] = "binomial"
    relevance: float | None = None
    """The least mean similarity to the concept, of the texts that have a term. By default it follows the past."""

    @property
    def past(self) -> int:
        """Periods against which one is tested."""
        return max(4, round(8 * WEEK / self.every.seconds))

    @property
    def hold(self) -> int:
        """Periods after a story in which it is not told again."""
        return max(_SLOW - 1, round(4 * WEEK / self.every.seconds))


@dataclass(frozen=True)
class Story:
    time: datetime
    """The start of its period."""
    end: datetime
    terms: tuple[str, ...]
    """The strongest first."""
    examples: tuple[str, ...]
    texts: int
    """Of the period, with the first term."""
    expected: float
    """As many as the past would have given."""
    relevance: float
    period: int
    column: int
    """Of the first term, in the corpus."""

    @property
    def when(self) -> str:
        return f"{self.time:%Y-%m-%d %H:%M}".removesuffix(" 00:00")

    def to_json(self) -> dict[str, Any]:
        times = {"time": self.time.isoformat(), "end": self.end.isoformat()}
        figures = {"texts": self.texts, "expected": round(self.expected, 1), "relevance": round(self.relevance, 2)}
        return times | {"terms": list(self.terms), "examples": list(self.examples)} | figures


@dataclass(frozen=True, eq=False)
class _Rise:
    column: int
    rows: np.ndarray
    """The period's texts that have the term."""
    expected: float


def spread(rows: np.ndarray, most: int) -> list[int]:
    """At most so many, evenly over time."""
    return rows[np.linspace(0, len(rows) - 1, min(most, len(rows))).round().astype(int)].tolist()


def _share(rows: np.ndarray, others: np.ndarray) -> float:
    return float(np.isin(rows, others).mean())


def _merge(rises: list[_Rise]) -> list[list[_Rise]]:
    """A term joins a commoner one that is in half of its texts. `rises` and each group are strongest first.

    A group's first term names it, so that must cover half of it: "grinding" rather than "pump", and no hashtag.
    """
    roots: dict[_Rise, list[_Rise]] = {}
    for rise in sorted(rises, key=lambda rise: rise.expected - len(rise.rows)):
        shares = {root: _share(rise.rows, root.rows) for root in roots}
        home = max(shares, key=shares.__getitem__, default=rise)
        roots.setdefault(home if shares.get(home, 0) >= 0.5 else rise, []).append(rise)
    return [
        sorted(group, key=lambda rise: (_share(root.rows, rise.rows) < 0.5, rises.index(rise)))
        for root, group in roots.items()
    ]


@dataclass
class _Thread:
    """The periods in which a story was last told, and last gave a rising term."""

    told: int
    heard: int


class Reader:
    """Goes through a corpus period by period."""

    def __init__(self, corpus: Corpus, subject: Subject, plan: Plan | None = None) -> None:
        self.corpus, self.subject, self.plan = corpus, subject, plan or Plan()
        self.periods: list[int] = np.unique(self.plan.every.number(corpus.seconds)).tolist()
        """Those that have texts."""
        self._passed_over: list[tuple[float, str]] = []

    def rows(self, first: int, count: int = 1) -> range:
        """Of so many periods."""
        return self.corpus.between(self.plan.every.start(first), self.plan.every.start(first + count))

    def warnings(self) -> list[str]:
        """Why silence may mean nothing."""
        if len(self.periods) < 2:
            return ["All the texts are of one period, so there is no past to compare with; try a shorter --every."]
        if len(self.corpus.texts) < _FEWEST_A_PERIOD * len(self.periods):
            return [f"A period has under {_FEWEST_A_PERIOD} texts, so few rises can show; try a longer --every."]
        return []

    def near_miss(self) -> str | None:
        """After `stories`: the most relevant of the terms that rose and were not told."""
        if not self._passed_over:
            return None
        relevance, word = max(self._passed_over)
        return (
            f"'{word}' rose, but is not quite relevant; --relevance {math.floor(100 * relevance) / 100} would tell it."
        )

    def _history(self, period: int) -> range:
        start = self.plan.every.start(period)
        return self.corpus.between(start - max(_DESCRIBED_FROM, self.plan.past * self.plan.every.seconds), start)

    def description(self, period: int) -> Description:
        """From the texts before the period, so that its own news cannot make itself relevant."""
        return self.subject.describe(self.corpus, self._history(period))

    def stories(self) -> Iterator[Story]:
        threads: dict[int, _Thread] = {}
        for period in self.periods:
            if self.plan.rule == "paper":
                yield from self._as_published(period)
            elif rises := self._rises(period):
                threads = {key: old for key, old in threads.items() if period - old.heard <= self.plan.hold}
                yield from self._judge(period, self._unheard(period, rises, threads), threads)

    def _unheard(self, period: int, rises: list[_Rise], threads: dict[int, _Thread]) -> list[_Rise]:
        """Terms in the wake of a running story are held back, unless its own first term rises anew after the hold."""
        for rise in rises:
            if rise.column in threads and period - threads[rise.column].told > self.plan.hold:
                del threads[rise.column]
        for column, thread in threads.items():
            rows = self.corpus.having(column, self.rows(period))
            others = [rise for rise in rises if _share(rise.rows, rows) < 0.5]
            if len(others) < len(rises):
                rises, thread.heard = others, period
        return rises

    def _judge(self, period: int, rises: list[_Rise], threads: dict[int, _Thread]) -> Iterator[Story]:
        if not rises:
            return
        description = self.description(period)
        least = self._least_relevance(period, description) if self.plan.relevance is None else self.plan.relevance
        # Terms of one event are one story, even if the term that ties them together is not relevant itself.
        events = {rise: number for number, group in enumerate(_merge(rises)) for rise in group}
        groups: dict[int, list[_Rise]] = {}
        for group in _merge([rise for rise in rises if self._is_relevant(description, rise, least)]):
            groups.setdefault(events[group[0]], []).extend(group)
        for group in groups.values():
            threads[group[0].column] = _Thread(period, period)
            yield self._tell(period, group, description)

    def _is_relevant(self, description: Description, rise: _Rise, least: float) -> bool:
        """Most terms are far from the concept, and a few of their texts show that."""
        few = [self.corpus.texts[row] for row in spread(rise.rows, _SAMPLE)[::3]]
        if self.subject.similarity(description, few).max() < least - _DOUBT:
            return False
        if (relevance := float(self._scores(description, rise)[1].mean())) < least:
            self._passed_over.append((relevance, self.corpus.words[rise.column]))
        return relevance >= least

    def _least_relevance(self, period: int, description: Description) -> float:
        """The sample is of round row numbers, so the next period's is mostly the same, and embedded already."""
        rows = self._history(period)
        step = 1 << (len(rows) // (2 * _USUAL_SAMPLE)).bit_length()
        if not (sample := self.corpus.texts[rows.start + -rows.start % step : rows.stop : step]):
            return _RELEVANCE[0]
        return float(np.clip(np.quantile(self.subject.similarity(description, sample), 0.9), *_RELEVANCE))

    def _rises(self, period: int) -> list[_Rise]:
        corpus, past, rows = self.corpus, self.plan.past, self.rows(period)
        stretches = [
            (self.rows(first, period + 1 - first), self.rows(first - past, past))
            for first in (period, period + 1 - _SLOW)
        ]
        if not (looks := [(corpus.counts(now), corpus.counts(before)) for now, before in stretches if before]):
            return []
        rises: dict[int, _Rise] = {}
        for look, column in rising.binomial(looks):
            now, before = looks[look]
            rise = _Rise(column, corpus.having(column, rows), before.terms[column] / before.texts * len(rows))
            if len(rise.rows) >= max(2, now.terms[column] / now.texts * len(rows) - 1e-9):  # else it is fading
                rises.setdefault(column, rise)
        return list(rises.values())

    def _as_published(self, period: int) -> Iterator[Story]:
        """All that a period has against the last, with no test of relevance and nothing held back."""
        corpus, rows, last = self.corpus, self.rows(period), self.rows(period - 1)
        if last and (columns := rising.paper(corpus.counts(rows), before := corpus.counts(last))):
            expected = before.terms * len(rows) / len(last)
            rises = [_Rise(column, corpus.having(column, rows), expected[column]) for column in columns]
            yield self._tell(period, rises, self.description(period), len(rises))

    def _scores(self, description: Description, rise: _Rise) -> tuple[list[str], np.ndarray]:
        texts = [self.corpus.texts[row] for row in spread(rise.rows, _SAMPLE)]
        return texts, self.subject.similarity(description, texts)

    def _tell(self, period: int, group: list[_Rise], description: Description, most: int = _MOST_TERMS) -> Story:
        corpus, lead, shown = self.corpus, group[0], group[:most]
        texts, scores = self._scores(description, lead)
        examples = dict.fromkeys(texts[at] for at in np.argsort(-scores.round(4), kind="stable"))
        rows = np.unique(np.concatenate([rise.rows for rise in shown]))
        return Story(
            time=corpus.date(self.plan.every.start(period)),
            end=corpus.date(self.plan.every.start(period + 1)),
            terms=tuple(corpus.spellings([rise.column for rise in shown], rows)),
            examples=tuple(examples)[:_EXAMPLES],
            texts=len(lead.rows),
            expected=float(lead.expected),
            relevance=float(scores.mean()),
            period=period,
            column=lead.column,
        )

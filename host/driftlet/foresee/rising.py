"""Which terms rise. Each rule gives their columns, the strongest first."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy import stats

FALSE_DISCOVERIES = 0.01


@dataclass(frozen=True)
class Counts:
    """Of a stretch of time."""

    terms: np.ndarray
    """For each term, the texts that have it."""
    texts: int


def binomial(looks: Sequence[tuple[Counts, Counts]]) -> list[tuple[int, int]]:
    """Each look is a recent stretch and the past before it. Gives pairs of a look and a term.

    If nothing has changed, a text with the term is recent as often as any text is. The test of that is exact, and
    takes the past as a sample too, so a short past raises no false alarms. Terms that are too rare ever to pass do
    not count as tests (Tarone), and Benjamini and Hochberg's rule picks among the rest.

    >>> binomial([(Counts(np.array([1, 9, 12]), 100), Counts(np.array([0, 0, 90]), 800))])
    [(0, 1)]
    """
    shares = np.array([now.texts / (now.texts + past.texts) for now, past in looks])
    recent = np.array([now.terms for now, _ in looks])
    totals = recent + np.array([past.terms for _, past in looks])
    look, term = np.nonzero(totals)
    least = shares[look] ** totals[look, term]
    order = np.argsort(least, kind="stable")
    tested = order[least[order] <= FALSE_DISCOVERIES / np.arange(1, len(order) + 1)]
    if not len(tested):
        return []
    tested = least <= least[tested[-1]]
    look, term = look[tested], term[tested]
    chances = stats.binom.sf(recent[look, term] - 1, totals[look, term], shares[look])
    passed = np.flatnonzero(stats.false_discovery_control(chances) <= FALSE_DISCOVERIES)
    return [(int(look[at]), int(term[at])) for at in passed[np.argsort(chances[passed], kind="stable")]]


def paper(now: Counts, last: Counts) -> list[int]:
    """The change in a term's share of all terms is over the mean change plus two standard deviations."""
    used = np.flatnonzero(now.terms + last.terms)
    changes = now.terms[used] / now.terms.sum() - last.terms[used] / last.terms.sum()
    order = np.argsort(-changes, kind="stable")
    return used[order[changes[order] > changes.mean() + 2 * changes.std()]].tolist()

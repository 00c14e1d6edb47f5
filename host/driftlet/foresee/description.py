"""The concept that the user watches for: a phrase, widened by the words that go with it."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy import stats

from driftlet.errors import DriftletError
from driftlet.foresee.cleaning import clean, terms_of
from driftlet.foresee.corpus import Corpus
from driftlet.foresee.embedding import Embedder, unit

_VOCABULARY = 1_500
"""The commonest words, among which others are looked for."""
_FEWEST_TEXTS = 3
_COMPANIONS = 40
_MOST_SIMILAR = 10
_SIMILAR = 0.45
_RELATED = 0.25
_SAME_THING = 0.6
"""The similarity at which a pictured term stands for a written one."""
_WIDENING = 0.5
"""The weight of all the added terms, where the phrase has 1."""
_NAMED = 0.7
"""The similarity of a text that has one of the user's own terms."""


@dataclass(frozen=True)
class Description:
    terms: dict[str, str]
    """Each with where it is from: yours, similar, co-occurring or pictured."""
    vector: np.ndarray


class Subject:
    """`terms` are the user's own, and `captions` say what cameras see, as sentences or as names of objects."""

    def __init__(self, phrase: str, embed: Embedder, terms: Sequence[str] = (), captions: Sequence[str] = ()) -> None:
        self.phrase, self.embed = " ".join(phrase.split()), embed
        if not (stems := terms_of(self.phrase)):
            raise DriftletError(f"The concept {phrase!r} has no word to go by; try one such as 'bearing failure'.")
        self._stems, self._vector = list(stems), embed([self.phrase])[0]
        self._own = {term: set(found) for term in terms if (found := terms_of(term))}
        seen = Counter(word for caption in captions for word in terms_of(clean(caption)).values())
        self._pictured = [word for word, _ in seen.most_common(_VOCABULARY)]

    def describe(self, corpus: Corpus, rows: range) -> Description:
        """From these texts alone."""
        counts = corpus.counts(rows).terms
        common = np.argsort(-counts, kind="stable")[:_VOCABULARY]
        common = common[counts[common] >= _FEWEST_TEXTS]
        words = [corpus.words[column] for column in common]
        likeness = self.embed(words) @ self._vector
        companions = sorted(self._companions(corpus, rows, common, counts), key=lambda at: -likeness[at])
        similar = np.argsort(-likeness, kind="stable")[:_MOST_SIMILAR]
        terms = {words[at]: "similar" for at in similar if likeness[at] >= _SIMILAR}
        for at in companions[: _COMPANIONS // 4]:
            if likeness[at] >= _RELATED:
                terms.setdefault(words[at], "co-occurring")
        if self._pictured:
            terms = self._also_pictured(terms)
        terms |= dict.fromkeys(self._own, "yours")
        return Description(terms, unit(self._vector + _WIDENING * unit(self.embed(list(terms)).sum(axis=0))))

    def _companions(self, corpus: Corpus, rows: range, common: np.ndarray, counts: np.ndarray) -> list[int]:
        """Positions in `common` of the terms that are in texts with the phrase's words more often than by chance."""
        own = [corpus.having(corpus.columns[stem], rows) for stem in self._stems if stem in corpus.columns]
        if not len(with_phrase := np.unique(np.concatenate([np.array([], int), *own]))):
            return []
        together = corpus.has[with_phrase].sum(axis=0)[common]
        chances = stats.binom.sf(together - 1, counts[common], len(with_phrase) / len(rows))
        return [at for at in np.argsort(chances, kind="stable")[:_COMPANIONS] if chances[at] < 0.01]

    def _also_pictured(self, terms: dict[str, str]) -> dict[str, str]:
        """The written terms that pictures show too, and the pictures' own words for them and for the phrase."""
        alike = self.embed([*terms, self.phrase]) @ self.embed(self._pictured).T >= _SAME_THING
        pictured = {self._pictured[at]: "pictured" for at in np.flatnonzero(alike.any(axis=0))}
        return pictured | {term: terms[term] for term, shown in zip(terms, alike, strict=False) if shown.any()}

    def similarity(self, description: Description, texts: Sequence[str]) -> np.ndarray:
        """Of each text to the concept: about 0 if it has nothing to do with it, and 1 at most."""
        likeness = self.embed(texts) @ description.vector
        if not self._own:
            return likeness
        named = [any(stems <= found.keys() for stems in self._own.values()) for found in map(terms_of, texts)]
        return np.where(named, likeness.clip(_NAMED), likeness)

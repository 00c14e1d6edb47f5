"""The topics of a period, and how near each is to the concept."""

from dataclasses import dataclass

import numpy as np
from sklearn.cluster import AgglomerativeClustering

from driftlet.foresee.description import Description
from driftlet.foresee.stories import Reader, Story, spread

SAMPLE = 80
"""Texts of a period."""
_MOST_TOPICS = 8
_TEXTS_A_TOPIC = 5
_NAMING_TERMS = 2


@dataclass(frozen=True)
class Topic:
    terms: tuple[str, ...]
    share: float
    """Of the period's texts."""
    similarity: float


def topics_of(reader: Reader, period: int, description: Description) -> list[Topic]:
    """Clusters of the texts' embeddings, the nearest to the concept first. Each is named by what sets it apart."""
    corpus, rows = reader.corpus, np.array(spread(np.array(reader.rows(period)), SAMPLE))
    if not len(rows):
        return []
    texts, count = [corpus.texts[row] for row in rows], min(_MOST_TOPICS, len(rows) // _TEXTS_A_TOPIC)
    groups = np.zeros(len(rows), int)
    if count > 1:
        groups = AgglomerativeClustering(count).fit_predict(reader.subject.embed(texts))
    scores, everywhere = reader.subject.similarity(description, texts), corpus.has[rows].sum(axis=0)
    topics = []
    for group in np.unique(groups):
        inside = groups == group
        here = corpus.has[rows[inside]].sum(axis=0)
        here[here < min(2, here.max())] = 0
        naming = np.argsort(-(here**2) / everywhere.clip(1), kind="stable")[:_NAMING_TERMS]
        terms = corpus.spellings(naming[here[naming] > 0], rows[inside])
        topics.append(Topic(tuple(terms), float(inside.mean()), float(scores[inside].mean())))
    return sorted(topics, key=lambda topic: -topic.similarity)


def around(reader: Reader, story: Story) -> dict[str, list[Topic]]:
    """With hindsight: no story depends on this."""
    description = reader.description(story.period)
    steps = {"before": -1, "during": 0, "after": 1}
    return {name: topics_of(reader, story.period + step, description) for name, step in steps.items()}

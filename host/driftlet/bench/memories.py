"""Nearest-neighbour learners that manage their own memory of labelled rows."""

from collections import deque
from dataclasses import dataclass

import numpy as np
from scipy.spatial.distance import cdist

from driftlet.bench.baselines import k_means

_NEIGHBOURS = 5


@dataclass(frozen=True)
class Memory:
    """Labelled rows, the oldest first."""

    rows: np.ndarray
    classes: np.ndarray

    def __len__(self) -> int:
        return len(self.classes)

    def __getitem__(self, which: slice | np.ndarray) -> Memory:
        return Memory(self.rows[which], self.classes[which])

    def __add__(self, later: Memory) -> Memory:
        if not len(self):
            return later
        return Memory(np.concatenate([self.rows, later.rows]), np.concatenate([self.classes, later.classes]))

    def distances(self, rows: np.ndarray) -> np.ndarray:
        return cdist(rows, self.rows) if len(self) else np.empty((len(rows), 0))

    def classify(self, rows: np.ndarray) -> np.ndarray:
        return _vote(self.distances(rows), self.classes)


_EMPTY = Memory(np.empty((0, 0), np.float32), np.empty(0, int))


def _nearest(distances: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The columns of each row's neighbours, and their distances."""
    count = min(_NEIGHBOURS, distances.shape[1])
    columns = np.argpartition(distances, count - 1, axis=1)[:, :count]
    return columns, distances[np.arange(len(distances))[:, None], columns]


def _vote(distances: np.ndarray, classes: np.ndarray) -> np.ndarray:
    """Each neighbour counts as the inverse of its distance. -1 if there are none."""
    if not len(classes):
        return np.full(len(distances), -1)
    columns, apart = _nearest(distances)
    alike = classes[columns][:, :, None] == classes[columns][:, None, :]
    support = (alike / (apart[:, None, :] + 1e-9)).sum(axis=2)
    return classes[columns[np.arange(len(columns)), support.argmax(axis=1)]]


def _consistent(old: Memory, recent: Memory, judges: np.ndarray) -> Memory:
    """Drops old rows that lie among a judge's neighbours of its own class, and have another. Judges index `recent`."""
    if not len(old):
        return old
    among = recent.distances(recent.rows[judges])
    among[np.arange(len(judges)), judges] = np.inf
    columns, apart = _nearest(among)
    own = recent.classes[judges, None]
    reach = np.where((recent.classes[columns] == own) & np.isfinite(apart), apart, -1).max(axis=1, keepdims=True)
    columns, apart = _nearest(old.distances(recent.rows[judges]))
    keep = np.ones(len(old), bool)
    keep[columns[(apart <= reach) & (old.classes[columns] != own)]] = False
    return old[keep]


class SelfAdjustingMemory:
    """SAM-kNN (Losing, Hammer and Wersing, 2016).

    The short-term memory is halved for as long as that would have lowered its error. What it drops goes to the
    long-term memory, unless recent rows contradict it. The one that has lately done best answers, or their union.
    """

    MOST, FEWEST, BETWEEN_REVIEWS = 500, 50, 10
    """Rows in each memory; and labels between choices of the short one's length, which is costly."""

    def __init__(self) -> None:
        self.short = self.long = _EMPTY
        self.hits, self.count = np.zeros((0, 3), bool), 0

    def _answers(self, rows: np.ndarray) -> np.ndarray:
        short, long = self.short.distances(rows), self.long.distances(rows)
        both = _vote(np.hstack([short, long]), np.concatenate([self.short.classes, self.long.classes]))
        return np.array([_vote(short, self.short.classes), both, _vote(long, self.long.classes)])

    def predict(self, rows: np.ndarray) -> np.ndarray:
        return self._answers(rows)[self.hits.sum(axis=0).argmax()]

    def learn(self, rows: np.ndarray, classes: np.ndarray) -> None:
        for at in range(len(rows)):
            new = Memory(rows[at : at + 1], classes[at : at + 1])
            self.hits = np.vstack([self.hits, classes[at] == self._answers(new.rows).T])
            self.short, self.count = self.short + new, self.count + 1
            self.long = _consistent(self.long, self.short, np.array([len(self.short) - 1]))
            if self.count % self.BETWEEN_REVIEWS == 0:
                self._review()

    def _review(self) -> None:
        rows, classes = self.short.rows, self.short.classes
        lengths = (rows**2).sum(axis=1)
        earlier = np.sqrt((lengths[:, None] + lengths - 2 * rows @ rows.T).clip(0))
        earlier[~np.tri(len(rows), k=-1, dtype=bool)] = np.inf

        def error(size: int) -> float:
            """Of the last `size` rows, each classified by those of them that came before it."""
            answers = _vote(earlier[-size:, -size:][_NEIGHBOURS:], classes[-size:])
            return float(np.mean(answers != classes[-size:][_NEIGHBOURS:]))

        sizes = [min(len(rows), self.MOST)]
        while sizes[-1] >= 2 * self.FEWEST:
            sizes.append(sizes[-1] // 2)
        size = min(sizes, key=error)
        dropped, self.short, self.hits = self.short[:-size], self.short[-size:], self.hits[-size:]
        self.long += _consistent(dropped, self.short, np.arange(size))
        if len(self.long) > self.MOST:
            groups = {index: self.long.rows[self.long.classes == index] for index in np.unique(self.long.classes)}
            self.long = _EMPTY
            for index, group in groups.items():
                centres = k_means(group, max(1, len(group) // 2))
                self.long += Memory(centres, np.full(len(centres), index))


class ConceptWindows:
    """A window of labelled rows for each concept, after FLORA3 (Widmer and Kubat, 1996), with neighbours for rules.

    When the active window's accuracy falls, a stored one that does well on the latest labels takes over, or a new one.
    """

    MOST, CONCEPTS, LATEST, FALL = 300, 8, 16, 0.25

    def __init__(self) -> None:
        self.windows = [_EMPTY]
        """The active one last."""
        self.hits: deque[bool] = deque(maxlen=self.MOST)

    def predict(self, rows: np.ndarray) -> np.ndarray:
        return self.windows[-1].classify(rows)

    def learn(self, rows: np.ndarray, classes: np.ndarray) -> None:
        for at in range(len(rows)):
            new = Memory(rows[at : at + 1], classes[at : at + 1])
            self.hits.append(bool(self.predict(new.rows)[0] == classes[at]))
            self.windows[-1] = (self.windows[-1] + new)[-self.MOST :]
            hits = np.array(self.hits)
            if len(hits) >= 2 * self.LATEST:
                usual, now = hits[: -self.LATEST].mean(), hits[-self.LATEST :].mean()
                if now < usual - self.FALL:
                    self._switch(hits[-self.LATEST :], usual - self.FALL)

    def _switch(self, hits: np.ndarray, enough: float) -> None:
        """The change is taken to have come with the first of the latest mistakes."""
        hits = hits[hits.argmin() :]
        self.windows[-1], latest = self.windows[-1][: -len(hits)], self.windows[-1][-len(hits) :]
        fits = [np.mean((window.classify(latest.rows) == latest.classes)[~hits]) for window in self.windows[:-1]]
        recalled = self.windows.pop(int(np.argmax(fits))) if fits and max(fits) >= enough else _EMPTY
        self.windows = [*self.windows, recalled + latest][-self.CONCEPTS :]
        self.hits.clear()

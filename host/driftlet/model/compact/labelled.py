"""Rows of features with their answers: what a summary stands for."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np


def to_features(values: np.ndarray) -> np.ndarray:
    return np.rint(values).clip(-32768, 32767).astype(np.int16)


@dataclass(frozen=True, eq=False)
class Labelled:
    rows: np.ndarray
    """int16 features."""
    labels: np.ndarray
    """Each row's class; in a regression, the target's name."""
    targets: np.ndarray | None = None
    """Each row's value, in a regression."""

    def __len__(self) -> int:
        return len(self.rows)

    def __getitem__(self, some: np.ndarray | slice) -> Self:
        return type(self)(self.rows[some], self.labels[some], None if self.targets is None else self.targets[some])

    @classmethod
    def join(cls, parts: Sequence[Self]) -> Self:
        targets = [part.targets for part in parts if part.targets is not None]
        rows, labels = np.vstack([part.rows for part in parts]), np.concatenate([part.labels for part in parts])
        return cls(rows, labels, np.concatenate(targets) if targets else None)

"""Which classes are taken for which."""

from collections.abc import Sequence

import numpy as np

from driftlet.report.page import Page
from driftlet.report.style import INK, label

_MOST_CLASSES = 16


def add_confusion(page: Page, names: Sequence[str], truth: np.ndarray, predicted: np.ndarray, which: str) -> None:
    """`truth` and `predicted` are indexes into `names`. `which` says what windows these are."""
    counts = np.bincount(truth.astype(int) * len(names) + predicted, minlength=len(names) ** 2).reshape(len(names), -1)
    mistakes = counts.sum(axis=0) + counts.sum(axis=1) - 2 * counts.diagonal()
    shown = np.sort(np.argsort(-mistakes, kind="stable")[:_MOST_CLASSES])
    caption = f"A row is the true class, and a column what the model said, for {which}. The diagonal is right."
    if len(shown) < len(names):
        caption += f" Shown are the {len(shown)} of {len(names)} classes with the most mistakes."
    shares = (counts / counts.sum(axis=1, keepdims=True).clip(1))[np.ix_(shown, shown)]
    size = min(2.0 + 0.45 * len(shown), 8.0)
    with page.plot(caption, size + 1.6, size) as figure:
        axes = figure.subplots()
        axes.pcolormesh(*[np.arange(len(shown))] * 2, shares, cmap="Blues", vmin=0, vmax=1.15, edgecolors="white")
        for (row, column), count in np.ndenumerate(counts[np.ix_(shown, shown)]):
            if count:
                ink = "white" if shares[row, column] > 0.6 else INK
                axes.text(column, row, f"{count:,}", ha="center", va="center", color=ink)
        ticks = [label(names[index], 18) for index in shown.tolist()]
        axes.set_xticks(range(len(shown)), ticks, rotation=30, ha="right", rotation_mode="anchor")
        axes.set_yticks(range(len(shown)), ticks)
        axes.set(xlabel="the model said", ylabel="it was")
        axes.invert_yaxis()
        axes.grid(False)
        axes.spines[:].set_visible(False)

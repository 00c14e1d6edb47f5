"""Cutting readings into windows."""

import itertools
from collections.abc import Iterable, Iterator

import numpy as np

from driftlet.data.resample import Resampler
from driftlet.data.source import Chunk, as_labels

MENDABLE_SHARE = 1 / 16
"""A channel that lacks up to this share of a window's readings has them filled in from their neighbours."""


def _stretches(chunks: Iterable[Chunk]) -> Iterator[tuple[np.ndarray, str, bool]]:
    """Readings with one label and no gap, the label, and whether the stretch ends with them."""
    held: tuple[np.ndarray, str] | None = None
    for chunk in chunks:
        starts = np.zeros(len(chunk.values), bool) if chunk.breaks is None else chunk.breaks.copy()
        if chunk.labels is not None:
            starts[1:] |= chunk.labels[1:] != chunk.labels[:-1]
        for start, stop in itertools.pairwise([0, *(np.flatnonzero(starts[1:]) + 1), len(starts)]):
            label = "" if chunk.labels is None else str(chunk.labels[start])
            if held:
                yield *held, bool(starts[start]) or label != held[1]
            held = chunk.values[start:stop], label
    if held:
        yield *held, True


def cut(chunks: Iterable[Chunk], window: int, resampler: Resampler | None) -> Iterator[Chunk]:
    """Windows that span no gap and no change of label. What is left at the end of a stretch is dropped."""
    rest: np.ndarray | None = None
    for values, label, is_last in _stretches(chunks):
        if resampler:
            values = resampler.push(mend(values[None])[0], is_last)
        if rest is not None and len(rest):
            values = np.concatenate([rest, values])
        count = len(values) // window
        rest = None if is_last else values[count * window :]
        if count:
            yield Chunk(values[: count * window].reshape(count, window, -1), np.full(count, label))


def cut_with_targets(chunks: Iterable[Chunk], window: int, resampler: Resampler | None) -> Iterator[Chunk]:
    """As `cut`, for labels that are numbers and may change at any reading. A window's is the mean of those it has."""

    def as_channel(chunk: Chunk) -> Chunk:
        assert chunk.labels is not None
        targets = np.where(chunk.labels == "", "nan", chunk.labels).astype(float)
        return Chunk(np.column_stack([chunk.values, targets]), None, chunk.breaks)

    for chunk in cut(map(as_channel, chunks), window, resampler):
        means = np.ma.masked_invalid(chunk.values[..., -1]).mean(axis=1).filled(np.nan)
        yield Chunk(chunk.values[..., :-1], as_labels(means))


def mend(windows: np.ndarray) -> np.ndarray:
    """Fill in a few missing readings. Channels that lack more, or more than a few in a row, keep their NaNs."""
    absent = np.isnan(windows)
    if not absent.any():
        return windows
    windows, shares = windows.copy(), absent.mean(axis=1)
    for index, channel in np.argwhere((shares > 0) & (shares <= MENDABLE_SHARE)):
        present = np.flatnonzero(~absent[index, :, channel])
        holes = np.flatnonzero(absent[index, :, channel])
        widths = np.diff(present, prepend=-1, append=windows.shape[1]) - 1
        holes = holes[widths[np.searchsorted(present, holes)] <= 4]
        windows[index, holes, channel] = np.interp(holes, present, windows[index, present, channel])
    return windows

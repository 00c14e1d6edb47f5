"""Distances between histograms with the same bins, along the last axis. An empty histogram gives NaN."""

import numpy as np


def shares(counts: np.ndarray) -> np.ndarray:
    with np.errstate(invalid="ignore"):
        return counts / np.sum(counts, axis=-1, keepdims=True)


def hellinger(counts: np.ndarray, baseline: np.ndarray) -> np.ndarray:
    """From 0 for the same shape, to 1 for no bin in common.

    >>> hellinger(np.array([[2, 2, 0], [0, 0, 5]]), np.array([1, 1, 0])).tolist()
    [0.0, 1.0]
    """
    return np.sqrt(np.square(np.sqrt(shares(counts)) - np.sqrt(shares(baseline))).sum(axis=-1) / 2).clip(0, 1)


def kolmogorov_smirnov(counts: np.ndarray, baseline: np.ndarray) -> np.ndarray:
    """The largest gap between the cumulative shares: the test's statistic, which unlike its p-value is a size."""
    return np.abs(np.cumsum(shares(counts) - shares(baseline), axis=-1)).max(axis=-1)


def total_variation(counts: np.ndarray, baseline: np.ndarray) -> np.ndarray:
    """The Kolmogorov-Smirnov statistic under the worst order of the bins: for categories, which have none."""
    return np.abs(shares(counts) - shares(baseline)).sum(axis=-1) / 2


def kullback_leibler(counts: np.ndarray, baseline: np.ndarray) -> np.ndarray:
    """In nats. A bin that only the baseline lacks is given half a count there, so that the result is finite."""
    lacking = (counts > 0) & (baseline == 0) & np.any(baseline, axis=-1, keepdims=True)
    own, other = shares(counts), shares(baseline + lacking / 2)
    with np.errstate(divide="ignore", invalid="ignore"):
        return np.where(own == 0, 0, own * np.log(own / other)).sum(axis=-1).clip(0)


DISTANCES = {"hellinger": hellinger, "ks": kolmogorov_smirnov, "kl": kullback_leibler}

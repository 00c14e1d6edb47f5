"""Each way to sum up the rows of one class in a few matrices, and to get rows back from them.

A `fit` spends at most `values` numbers, unless even its smallest form needs more. A `draw` gives `count` rows.
"""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np
from numpy.random import Generator

Matrices = Sequence[np.ndarray]
_MOST_CLUSTERS = 256


class Method(NamedTuple):
    matrices: int
    fit: Callable[[np.ndarray, int, Generator], Matrices]
    draw: Callable[[Matrices, int, Generator], np.ndarray]


def _evenly(shares: np.ndarray, count: int) -> np.ndarray:
    """`count` indexes, each as often as its share says."""
    return np.searchsorted(np.cumsum(shares), (np.arange(count) + 0.5) / count * shares.sum())


def _fit_random(rows: np.ndarray, values: int, random: Generator) -> Matrices:
    return [rows[np.sort(random.permutation(len(rows))[: max(1, values // rows.shape[1])])]]


def _draw_rows(matrices: Matrices, count: int, random: Generator) -> np.ndarray:
    return matrices[0][_evenly(np.ones(len(matrices[0])), count)]


def _clusters(rows: np.ndarray, count: int, random: Generator) -> Matrices:
    """Each cluster's share of the rows, centroid and sigma."""
    from sklearn.cluster import KMeans

    count = max(1, min(count, _MOST_CLUSTERS, len(np.unique(rows, axis=0))))
    owners = KMeans(count, n_init=2, random_state=int(random.integers(2**31))).fit_predict(rows)
    groups = [rows[owners == number] for number in np.unique(owners)]
    return [
        np.array([[len(group) / len(rows)] for group in groups]),
        np.array([group.mean(axis=0) for group in groups]),
        np.array([group.std(axis=0) for group in groups]),
    ]


def _fit_cg(rows: np.ndarray, values: int, random: Generator) -> Matrices:
    return _clusters(rows, values // (rows.shape[1] + 1), random)[:2]


def _draw_cg(matrices: Matrices, count: int, random: Generator) -> np.ndarray:
    shares, centroids = matrices
    return centroids[_evenly(shares, count)]


def _fit_ecg(rows: np.ndarray, values: int, random: Generator) -> Matrices:
    """The clusters of a class share one sigma for each feature, which leaves room for twice as many."""
    shares, centroids, sigmas = _clusters(rows, (values - rows.shape[1]) // (rows.shape[1] + 1), random)
    sigma = np.sqrt(np.sum(shares * sigmas**2, axis=0))[:, None]
    return [centroids, np.vstack([sigma, shares / shares.max() * max(sigma.max(), 1)])]


def _draw_ecg(matrices: Matrices, count: int, random: Generator) -> np.ndarray:
    centroids, rest = matrices
    sigma, shares = np.split(np.abs(rest.ravel()), [centroids.shape[1]])
    return random.normal(centroids[_evenly(shares, count)], sigma)


def _fit_md(rows: np.ndarray, values: int, random: Generator) -> Matrices:
    """The last column, which is a regression's target, is a linear function of the others, with noise."""
    centred = rows - rows.mean(axis=0)
    inputs = centred[:, :-1]
    slopes = np.linalg.solve(inputs.T @ inputs + len(rows) * np.eye(inputs.shape[1]), inputs.T @ centred[:, -1])
    centred[:, -1] -= inputs @ slopes
    return [np.array([rows.mean(axis=0), centred.std(axis=0)]), slopes[None]]


def _draw_md(matrices: Matrices, count: int, random: Generator) -> np.ndarray:
    (mean, sigma), (slopes,) = matrices
    centred = sigma * random.standard_normal((count, len(mean)))
    centred[:, -1] += centred[:, :-1] @ slopes
    return mean + centred


def _fit_pca(rows: np.ndarray, values: int, random: Generator) -> Matrices:
    count, width = rows.shape
    mean = rows.mean(axis=0, keepdims=True)
    components = np.linalg.svd(rows - mean, full_matrices=False)[2][: max(1, (values - width) // (count + width))]
    return [mean, components * np.sqrt(width), (rows - mean) @ components.T / np.sqrt(width)]


def _draw_pca(matrices: Matrices, count: int, random: Generator) -> np.ndarray:
    mean, components, scores = matrices
    return mean + _draw_rows([scores], count, random) @ components


def _fit_dct(rows: np.ndarray, values: int, random: Generator) -> Matrices:
    """Of the top left corners that fit, the one that holds the most energy."""
    from scipy.fft import dctn

    (count, width), mean = rows.shape, rows.mean(axis=0, keepdims=True)
    energy = (dctn(rows - mean, norm="ortho") ** 2).cumsum(axis=0).cumsum(axis=1)
    fits = np.outer(np.arange(1, count + 1), np.arange(1, width + 1)) <= max(1, values - width)
    down, across = np.unravel_index(np.argmax(energy * fits), energy.shape)
    return [mean, dctn(rows - mean, norm="forward")[: down + 1, : across + 1]]


def _draw_dct(matrices: Matrices, count: int, random: Generator) -> np.ndarray:
    from scipy.fft import idctn

    mean, corner = matrices
    return mean + _draw_rows([idctn(corner, s=(max(count, len(corner)), mean.size), norm="forward")], count, random)


BY_CLASS = {
    "raw": Method(1, lambda rows, values, random: [rows], _draw_rows),
    "random": Method(1, _fit_random, _draw_rows),
    "cg": Method(2, _fit_cg, _draw_cg),
    "ecg": Method(2, _fit_ecg, _draw_ecg),
    "md": Method(2, _fit_md, _draw_md),
    "pca": Method(3, _fit_pca, _draw_pca),
    "dct": Method(2, _fit_dct, _draw_dct),
}


def decode(decoder: Matrices, class_index: int, classes: int, count: int, random: Generator) -> np.ndarray:
    """Rows from a conditional VAE's decoder, whose first layer takes a latent and then a one-hot class."""
    first, second, (bias, noise, low, high) = decoder
    latent = first.shape[1] - classes
    hidden = random.standard_normal((count, latent)) @ first[:, :latent].T + first[:, latent + class_index]
    return random.normal(hidden.clip(0) @ second.T + bias, np.abs(noise)).clip(low, high)

"""A mode's spread: each feature's own sigma, and the few factors that move many features at once."""

import numpy as np

from driftlet.model.network import Network
from driftlet.train.quantise import quantise
from driftlet.train.sizes import Sizes

RANK = 8
_PRIOR_ROWS = 24
"""What a kindred mode's spread is worth, in rows of one's own."""
_OWN_SHARE = 0.1
"""At least this much of a feature's variance counts as its own."""


def _directions(scaled: np.ndarray, rank: int) -> tuple[np.ndarray, np.ndarray]:
    """The largest variances of `scaled.T @ scaled`, and their directions as rows."""
    if len(scaled) < scaled.shape[1]:
        _, roots, directions = np.linalg.svd(scaled, full_matrices=False)
        return roots[:rank] ** 2, directions[:rank]
    variances, columns = np.linalg.eigh(scaled.T @ scaled)
    return variances[::-1][:rank], columns.T[::-1][:rank]


def _shared_part(variances: np.ndarray, directions: np.ndarray) -> Network:
    """A linear network that gives what must be taken from a residual to bring each direction's variance to 1."""
    directions = np.pad(directions, ((0, 0), (0, -directions.shape[1] % 8)))
    sigmas = np.sqrt(np.maximum(variances, 1))
    reach = np.sqrt(sigmas)  # between one range for all, which blurs the weak factors, and one each, the weights
    layers = [
        (directions / reach[:, None], np.zeros(len(sigmas)), False),
        (directions.T * reach * (1 - 1 / sigmas), np.zeros(directions.shape[1]), False),
    ]
    far = np.rint(8 * (6 * sigmas[:, None] + 12) * directions).clip(-127, 127)
    return quantise(layers, np.vstack([far, -far]).astype(np.int8), 1 / 8, 0, output_range=(-128 / 8, 127 / 8))


def fit_spread(rows: np.ndarray, kindred: np.ndarray | None, sizes: Sizes) -> tuple[np.ndarray, float, Network]:
    """Factor analysis of `rows`, drawn toward that of `kindred` rows where there are few: sigma, noise and factors."""
    parts, worth = [rows - rows.mean(axis=0)], len(rows) - 1.0
    if kindred is not None:
        prior = min(_PRIOR_ROWS, len(kindred) - 1)
        parts.append((kindred - kindred.mean(axis=0)) * np.sqrt(prior / len(kindred)))
        worth += prior
    deviations = np.vstack(parts) / np.sqrt(max(worth, 1))
    deviations = np.vstack([deviations, np.full(rows.shape[1], sizes.level)])
    count, floor = len(deviations), sizes.floor
    rank = min(RANK, rows.shape[1] // 2, count // 6)
    variance = (deviations**2).sum(axis=0)
    sigma = np.sqrt(variance + floor**2)
    for _ in range(3):
        variances, directions = _directions(deviations / sigma, rank)
        shared = np.maximum(variances - 1, 0) @ directions**2 * sigma**2
        sigma = np.sqrt(np.maximum(variance - shared, _OWN_SHARE * variance) * count / (count - rank) + floor**2)
    variances, directions = _directions(deviations / sigma, max(rank, 1))
    return sigma, float(np.sqrt(variance.mean())), _shared_part(variances, directions)

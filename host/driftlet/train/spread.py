"""A mode's spread: each feature's own sigma, and the few factors that move many features at once."""

import numpy as np

from driftlet.model import Mode
from driftlet.model.network import Network
from driftlet.train.quantise import quantise
from driftlet.train.sizes import Sizes

RANK = 8
_PRIOR_ROWS = 24
"""What a kindred mode's spread is worth, in rows of one's own."""
_OWN_SHARE = 0.1
"""At least this much of a feature's variance counts as its own."""
_BLOCK = 16
_SLOW_WEIGHT = 4
"""Noise averages out of the running mean and slow wander does not, so wander counts this many times its size."""


def block_means(rows: np.ndarray, size: int) -> np.ndarray:
    """The means of consecutive, whole blocks of rows."""
    return rows[: len(rows) // size * size].reshape(-1, size, *rows.shape[1:]).mean(axis=1)


def _directions(scaled: np.ndarray, rank: int) -> tuple[np.ndarray, np.ndarray]:
    """The largest variances of `scaled.T @ scaled`, and their directions as rows."""
    if len(scaled) < scaled.shape[1]:
        _, roots, directions = np.linalg.svd(scaled, full_matrices=False)
        return roots[:rank] ** 2, directions[:rank]
    variances, columns = np.linalg.eigh(scaled.T @ scaled)
    return variances[::-1][:rank], columns.T[::-1][:rank]


def _whitened(scaled: np.ndarray, variances: np.ndarray, directions: np.ndarray, power: float = -0.5) -> np.ndarray:
    return scaled + (scaled @ directions.T * (np.maximum(variances, 1) ** power - 1)) @ directions


def _wander(scaled: np.ndarray, variances: np.ndarray, directions: np.ndarray) -> np.ndarray:
    """Rows whose outer products add up to the covariance of the slow movement that chance cannot explain."""
    white = _whitened(scaled - scaled.mean(axis=0), variances, directions)
    blocks = block_means(white, max(_BLOCK, len(white) // 64))
    if len(blocks) < 3:
        return scaled[:0]
    slow, ways = _directions(blocks / np.sqrt(len(blocks)), RANK // 2)
    # Marchenko and Pastur's edge: the most variance that noise alone gives any direction.
    chance = white.var(axis=0).mean() * len(blocks) / len(white) * (1 + np.sqrt(white.shape[1] / len(blocks))) ** 2
    real = slow > chance
    return _whitened(ways[real] * np.sqrt(slow[real] - chance)[:, None], variances, directions, 0.5)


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


def fit_spread(rows: np.ndarray, kindred: Mode | None, sizes: Sizes) -> tuple[np.ndarray, float, np.ndarray, Network]:
    """A mode's sigma, noise, wander and factors, from `rows` in time order; where they are few, from `kindred` too."""
    parts, worth = [rows - rows.mean(axis=0)], len(rows) - 1.0
    if kindred is not None:
        lent, prior = kindred.exemplars, min(_PRIOR_ROWS, len(kindred.exemplars) - 1)
        parts.append((lent - lent.mean(axis=0)) * np.sqrt(prior / len(lent)))
        worth += prior
    deviations = np.vstack(parts) / np.sqrt(max(worth, 1))
    count, width = deviations.shape
    rank = min(sizes.rank, width // 2, count // 6)
    variance = (deviations**2).sum(axis=0)
    sigma = np.sqrt(variance + sizes.floor**2)
    for _ in range(3):
        variances, directions = _directions(deviations / sigma, rank)
        shared = np.maximum(variances - 1, 0) @ directions**2 * sigma**2
        own = np.maximum(variance - shared, _OWN_SHARE * variance) * count / (count - rank)
        sigma = np.sqrt(own + sizes.floor**2)
    wander = sigma * _wander(rows / sigma, *_directions(deviations / sigma, rank))
    if kindred is not None:
        wander = np.vstack([kindred.wander[:RANK], wander])
    everything = np.vstack([deviations, np.full(width, sizes.level), _SLOW_WEIGHT * wander]) / sigma
    return sigma, float(np.sqrt(variance.mean())), wander, _shared_part(*_directions(everything, max(rank, 1)))

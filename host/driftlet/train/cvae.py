"""A conditional variational autoencoder, whose decoder is a summary. Import this late: it loads torch."""

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from driftlet.model import Recipe
from driftlet.train.fitting import Lesson, chain, descend, repeatable, to_arrays

_MOST_LATENT, _MOST_HIDDEN, _ENCODER_WIDTH = 20, 400, 64
_MOST_INDEPENDENT = 80
"""The columns of a wide row say much the same, and counting each in full would swamp the prior."""
_RECIPE = Recipe(steps=900, learning_rate=0.01)


def _shape(width: int, classes: int, values: int) -> tuple[int, int]:
    """The latent and hidden widths of the largest decoder within so many values."""
    for hidden in range(_MOST_HIDDEN, 1, -1):
        latent = min(_MOST_LATENT, width, hidden // 2)
        if hidden * (latent + classes + width) + 4 * width <= values:
            break
    return latent, hidden


def fit_decoder(rows: np.ndarray, classes: np.ndarray, values: int, seed: int) -> list[np.ndarray]:
    """The matrices that `driftlet.model.compact.methods.decode` takes."""
    count, width = int(classes.max()) + 1, rows.shape[1]
    latent, hidden = _shape(width, count, values)
    centre, scale = rows.mean(axis=0), max(float(np.sqrt(rows.var(axis=0).mean())), 1)
    inputs = ((rows - centre) / scale).astype(np.float32)
    low, high = torch.as_tensor(inputs.min(axis=0)), torch.as_tensor(inputs.max(axis=0))
    with repeatable(seed):
        encoder, decoder = chain([width + count, _ENCODER_WIDTH, 2 * latent]), chain([latent + count, hidden, width])

        def run(batch: Tensor, labels: Tensor) -> tuple[Tensor, Tensor, Tensor]:
            """The latents that were drawn, each column's mean squared error, and the divergence from the prior."""
            condition = functional.one_hot(labels, count)
            mean, spread = encoder(torch.cat([batch, condition], 1)).chunk(2, 1)
            spread = spread.clamp(-12, 4)
            drawn = mean + torch.randn_like(mean) * (spread / 2).exp()
            errors = decoder(torch.cat([drawn, condition], 1)) - batch
            clipped = torch.where(errors < 0, batch <= low, batch >= high)  # overshooting a bound costs nothing
            squares = (errors.masked_fill(clipped, 0) ** 2).mean(0)
            return drawn, squares, (mean**2 + spread.exp() - spread - 1).sum(1).mean() / 2

        def loss(batch: Tensor, labels: Tensor) -> Tensor:
            """The evidence lower bound, with the decoder's variance at its best value."""
            _, squares, divergence = run(batch, labels)
            return min(width, _MOST_INDEPENDENT) / 2 * (squares.mean() + 1e-3).log() + divergence

        lesson = Lesson(inputs, classes, 1 / np.bincount(classes)[classes], np.zeros_like(inputs))
        descend([encoder, decoder], loss, lesson, _RECIPE)
        codes, squares, _ = (part.detach().numpy() for part in run(torch.as_tensor(inputs), torch.as_tensor(classes)))
    (first, first_bias, _), (second, bias, _) = to_arrays(decoder)
    # The classes' latents never quite match the prior, so the first layer takes in where they really lie. Exactly one
    # class is on, so its weights can carry the bias too.
    means = np.array([codes[classes == index].mean(axis=0) for index in range(count)])
    _, sigmas, directions = np.linalg.svd((codes - means[classes]) / np.sqrt(len(codes)), full_matrices=False)
    weights = first[:, :latent]
    first = np.hstack([weights @ directions.T * sigmas, first[:, latent:] + first_bias[:, None] + weights @ means.T])
    columns = [centre + scale * bias, scale * np.sqrt(squares), rows.min(axis=0), rows.max(axis=0)]
    return [first, scale * second, np.array(columns)]

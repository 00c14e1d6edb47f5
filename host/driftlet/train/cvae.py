"""A conditional variational autoencoder, whose decoder is a summary. Import this late: it loads torch."""

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from driftlet.model import Recipe
from driftlet.train.fitting import Lesson, chain, descend, repeatable, to_arrays

_MOST_LATENT, _MOST_HIDDEN, _ENCODER_WIDTH = 20, 400, 64
_RECIPE = Recipe(steps=500, learning_rate=0.005)


def _shape(width: int, classes: int, values: int) -> tuple[int, int]:
    """The latent and hidden widths of the largest decoder within so many values."""
    for hidden in range(_MOST_HIDDEN, 1, -1):
        latent = min(_MOST_LATENT, width, hidden // 2)
        if hidden * (latent + classes + width) + 2 * width <= values:
            break
    return latent, hidden


def fit_decoder(rows: np.ndarray, classes: np.ndarray, values: int, seed: int) -> list[np.ndarray]:
    """The matrices that `driftlet.model.compact.methods.decode` takes."""
    count, width = int(classes.max()) + 1, rows.shape[1]
    latent, hidden = _shape(width, count, values)
    centre, scale = rows.mean(axis=0), max(float(np.sqrt(rows.var(axis=0).mean())), 1)
    inputs = ((rows - centre) / scale).astype(np.float32)
    with repeatable(seed):
        encoder, decoder = chain([width + count, _ENCODER_WIDTH, 2 * latent]), chain([latent + count, hidden, width])

        def errors(batch: Tensor, labels: Tensor) -> tuple[Tensor, Tensor]:
            """Each column's mean squared error, and the latent's divergence from its prior."""
            condition = functional.one_hot(labels, count)
            mean, spread = encoder(torch.cat([batch, condition], 1)).chunk(2, 1)
            spread = spread.clamp(-12, 4)
            drawn = mean + torch.randn_like(mean) * (spread / 2).exp()
            squares = (decoder(torch.cat([drawn, condition], 1)) - batch) ** 2
            return squares.mean(0), (mean**2 + spread.exp() - spread - 1).sum(1).mean() / 2

        def loss(batch: Tensor, labels: Tensor) -> Tensor:
            """The evidence lower bound, with the decoder's variance at its best value."""
            squares, divergence = errors(batch, labels)
            return width / 2 * (squares.mean() + 1e-3).log() + divergence

        lesson = Lesson(inputs, classes, 1 / np.bincount(classes)[classes], np.zeros_like(inputs))
        descend([encoder, decoder], loss, lesson, _RECIPE)
        noise = errors(torch.as_tensor(inputs), torch.as_tensor(classes))[0].sqrt().detach().numpy()
    (first, first_bias, _), (second, bias, _) = to_arrays(decoder)
    first[:, latent:] += first_bias[:, None]  # exactly one class is on, so its weights can carry the bias
    return [first, scale * second, np.array([centre + scale * bias, scale * noise])]

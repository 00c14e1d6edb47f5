"""The float networks, in PyTorch. Import this late: torch takes seconds to load."""

import atexit
import contextlib
import math
import threading
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional
from torch.optim.adam import adam

from driftlet.model import Recipe

FloatLayers = list[tuple[np.ndarray, np.ndarray, bool]]
"""Weights (out, in), bias, and whether a ReLU follows."""

_BATCH = 256
_MOST_STEPS = 3000
_IN_USE = threading.RLock()
"""Threads share torch's random state; and torch aborts the process if Python ends while a thread is inside it."""
atexit.register(_IN_USE.acquire)
_DECAY, _JOINT_DECAY = 1e-3, 1e-4
_ADVANCE_EVERY = 8


@dataclass(frozen=True)
class Lesson:
    """Rows to learn from."""

    inputs: np.ndarray
    classes: np.ndarray
    weights: np.ndarray
    """How often each row is drawn."""
    jitter: np.ndarray
    """The sigma of the noise that is added to each value, anew at each draw."""


@contextlib.contextmanager
def repeatable(seed: int) -> Iterator[None]:
    """Sums come out the same on one thread, which is also the fastest for networks this small."""
    with _IN_USE, torch.random.fork_rng(devices=[]):
        threads = torch.get_num_threads()
        torch.set_num_threads(1)
        try:
            torch.manual_seed(seed)
            yield
        finally:
            torch.set_num_threads(threads)


def chain(widths: Sequence[int]) -> nn.Sequential:
    layers = [module for pair in pairwise(widths) for module in (nn.Linear(*pair), nn.ReLU())]
    return nn.Sequential(*layers[:-1])


def to_arrays(network: nn.Sequential) -> FloatLayers:
    linear = [module for module in network if isinstance(module, nn.Linear)]
    return [(m.weight.detach().numpy(), m.bias.detach().numpy(), m is not linear[-1]) for m in linear]


def descend(
    modules: Sequence[nn.Module],
    loss: Callable[[Tensor, Tensor], Tensor],
    lesson: Lesson,
    recipe: Recipe,
    advance: Callable[[float], object] = lambda done: None,
) -> None:
    """Trains `modules`. Every few steps, `advance` is told what share of the training is done."""
    inputs, jitter = (torch.as_tensor(array, dtype=torch.float32) for array in (lesson.inputs, lesson.jitter))
    classes = torch.as_tensor(lesson.classes, dtype=torch.int64)
    steps = max(recipe.steps, min(_MOST_STEPS, recipe.steps * len(inputs) // 3000))
    draws = torch.multinomial(torch.as_tensor(lesson.weights), steps * _BATCH, replacement=True).view(steps, _BATCH)
    noise = torch.randn(4 * _BATCH, inputs.shape[1])
    parameters: list[Tensor] = [parameter for module in modules for parameter in module.parameters()]
    means, squares = ([torch.zeros_like(parameter) for parameter in parameters] for _ in range(2))
    counts = [torch.zeros(()) for _ in parameters]
    for step, rows in enumerate(draws):
        if step % _ADVANCE_EVERY == 0:
            with torch.no_grad():
                advance(step / steps)
        batch = torch.addcmul(inputs[rows], jitter[rows], noise[step % (3 * _BATCH) :][:_BATCH])
        gradients = list(torch.autograd.grad(loss(batch, classes[rows]), parameters))
        rate = recipe.learning_rate * (1 + math.cos(math.pi * step / steps)) / 2
        with torch.no_grad():  # the functional form: the optimiser classes import the compiler, which takes seconds
            adam(
                *(parameters, gradients, means, squares, [], counts),
                **{"amsgrad": False, "beta1": 0.9, "beta2": 0.99, "eps": 1e-8, "maximize": False},  # type: ignore[arg-type]
                lr=rate,
                weight_decay=_JOINT_DECAY if recipe.joint else _DECAY,
                fused=True,
            )


def unorthogonality(code: Tensor) -> Tensor:
    latent = code.shape[1]
    return ((code.T @ code / len(code) - torch.eye(latent)) ** 2).sum() / latent


def fit_encoder(lesson: Lesson, latent: int, recipe: Recipe, classes: int = 0) -> FloatLayers:
    """Trains an autoencoder and drops its decoder. With `classes`, the latent must also tell that many apart."""
    widths = [lesson.inputs.shape[1], *recipe.hidden, latent]
    encoder, decoder = chain(widths), chain(widths[::-1])
    log_variance, guide = chain(widths), chain([latent, *recipe.head, max(classes, 1)])
    variational = recipe.autoencoder == "beta-vae"

    def loss(batch: Tensor, targets: Tensor) -> Tensor:
        code = drawn = encoder(batch)
        penalty = torch.zeros(())
        if variational:
            spread = log_variance(batch).clamp(-12, 4)
            drawn = code + torch.randn_like(code) * (spread / 2).exp()
            penalty = (code**2 + spread.exp() - spread - 1).mean() / 2
        elif recipe.autoencoder == "orthogonal":
            penalty = unorthogonality(code)
        total = functional.mse_loss(decoder(drawn), batch) + recipe.penalty * penalty
        return total / 4 + functional.cross_entropy(guide(code), targets) if classes else total

    descend([encoder, decoder] + [log_variance] * variational + [guide] * bool(classes), loss, lesson, recipe)
    return to_arrays(encoder)


def fit_head(lesson: Lesson, classes: int, recipe: Recipe) -> FloatLayers:
    """Trains task layers on latents, which the encoder gave and no longer changes."""
    head = chain([lesson.inputs.shape[1], *recipe.head, classes])
    descend([head], lambda batch, targets: functional.cross_entropy(head(batch), targets), lesson, recipe)
    return to_arrays(head)


def fit_regression(lesson: Lesson, targets: np.ndarray, latent: int, recipe: Recipe) -> tuple[FloatLayers, FloatLayers]:
    """Trains an autoencoder together with a head that gives each row's standardised target."""
    widths = [lesson.inputs.shape[1], *recipe.hidden, latent]
    encoder, decoder, head = chain(widths), chain(widths[::-1]), chain([latent, *recipe.head, 1])
    wanted = torch.as_tensor(targets[:, None], dtype=torch.float32)

    def loss(batch: Tensor, rows: Tensor) -> Tensor:
        code = encoder(batch)
        kept = functional.mse_loss(decoder(code), batch) + recipe.penalty * unorthogonality(code)
        return kept / 4 + 8 * functional.mse_loss(head(code), wanted[rows])

    descend([encoder, decoder, head], loss, replace(lesson, classes=np.arange(len(targets))), recipe)
    return to_arrays(encoder), to_arrays(head)

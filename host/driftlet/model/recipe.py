"""How a model's networks are made. It stays with the model, so that retraining makes the same kind."""

from dataclasses import dataclass
from typing import Literal

from driftlet.errors import DriftletError


@dataclass(frozen=True)
class Recipe:
    autoencoder: Literal["orthogonal", "plain", "beta-vae"] = "orthogonal"
    hidden: tuple[int, ...] = ()
    """Widths of the encoder's hidden layers."""
    latent: int = 8
    """At most; never more than there are features, and more where there are many classes."""
    head: tuple[int, ...] = (16,)
    """Widths of the head's hidden layers."""
    penalty: float = 0.1
    """The weight of the orthogonality loss, or the beta-VAE's beta."""
    learning_rate: float = 0.01
    steps: int = 300
    """Of each stage, on a small data set. Large ones get more."""
    seed: int = 0
    rank: int = 8
    """Of each mode's whitening, at most."""
    joint: bool = False
    """Encoder and head are trained as one classifier, with just these widths. The fields below need this."""
    pruning: Literal["none", "structured", "magnitude"] = "none"
    """Structured pruning starts wider, and removes units. Magnitude pruning zeroes weights, and saves no flash."""
    sparsity: float = 0.75
    """The share of each layer's weights that magnitude pruning zeroes."""
    teacher: tuple[int, ...] = ()
    """Hidden widths of a larger network to learn from, besides the labels."""
    quantisation_aware: bool = False
    """Training ends with the rounding of int8 in place."""

    def __post_init__(self) -> None:
        if not all(1 <= width <= 1024 for width in (*self.hidden, self.latent, *self.head, *self.teacher, self.rank)):
            raise DriftletError("A layer must have 1 to 1,024 units.")
        if not 0 <= self.sparsity < 1:
            raise DriftletError(f"A sparsity of {self.sparsity} will not do; give a share from 0 to below 1.")
        if not self.joint and (self.pruning != "none" or self.teacher or self.quantisation_aware):
            raise DriftletError("Pruning, a teacher and quantisation-aware training need `joint=True`.")

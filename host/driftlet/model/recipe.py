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

    def __post_init__(self) -> None:
        if not all(1 <= width <= 1024 for width in (*self.hidden, self.latent, *self.head)):
            raise DriftletError("A layer must have 1 to 1,024 units.")
